// Package wire reads and writes ZooKeeper's protocol: length-prefixed frames of
// big-endian records. Decoding never panics, and allocates only in proportion to
// the frame that it was given.
package wire

import (
	"encoding/binary"
	"errors"
)

// ErrMalformed reports a record that is cut short or has an impossible length.
var ErrMalformed = errors.New("malformed ZooKeeper record")

// Decoder reads fields from a frame's body. After the first error every read
// returns zero, so that callers check Err once.
type Decoder struct {
	rest []byte
	err  error
}

// NewDecoder returns a Decoder over body, which it does not copy.
func NewDecoder(body []byte) Decoder { return Decoder{rest: body} }

// Err returns ErrMalformed if any read failed.
func (d *Decoder) Err() error { return d.err }

// Len returns the number of bytes left.
func (d *Decoder) Len() int { return len(d.rest) }

func (d *Decoder) fail() { d.rest, d.err = nil, ErrMalformed }

func (d *Decoder) take(n int) []byte {
	if n < 0 || n > len(d.rest) {
		d.fail()
		return nil
	}
	b := d.rest[:n:n]
	d.rest = d.rest[n:]
	return b
}

// Bool reads one byte.
func (d *Decoder) Bool() bool {
	b := d.take(1)
	return len(b) == 1 && b[0] != 0
}

// Int32 reads four bytes.
func (d *Decoder) Int32() int32 {
	if b := d.take(4); len(b) == 4 {
		return int32(binary.BigEndian.Uint32(b))
	}
	return 0
}

// Int64 reads eight bytes.
func (d *Decoder) Int64() int64 {
	if b := d.take(8); len(b) == 8 {
		return int64(binary.BigEndian.Uint64(b))
	}
	return 0
}

// Bytes reads a buffer, which shares the frame's memory. A null buffer is nil.
func (d *Decoder) Bytes() []byte {
	n := d.Int32()
	if n == -1 {
		return nil
	}
	return d.take(int(n))
}

// Text reads a string.
func (d *Decoder) Text() string { return string(d.Bytes()) }

// Encoder appends fields to a frame.
type Encoder []byte

// NewFrame starts a frame in buf's memory, leaving room for its length.
func NewFrame(buf []byte) Encoder { return append(buf[:0], 0, 0, 0, 0) }

// Frame fills in the length of a frame begun with NewFrame, and returns it.
func (e Encoder) Frame() []byte {
	binary.BigEndian.PutUint32(e, uint32(len(e)-4))
	return e
}

// Bool appends one byte.
func (e Encoder) Bool(v bool) Encoder {
	if v {
		return append(e, 1)
	}
	return append(e, 0)
}

// Int32 appends four bytes.
func (e Encoder) Int32(v int32) Encoder { return binary.BigEndian.AppendUint32(e, uint32(v)) }

// Int64 appends eight bytes.
func (e Encoder) Int64(v int64) Encoder { return binary.BigEndian.AppendUint64(e, uint64(v)) }

// Bytes appends a buffer, or the null buffer for nil.
func (e Encoder) Bytes(v []byte) Encoder {
	if v == nil {
		return e.Int32(-1)
	}
	return append(e.Int32(int32(len(v))), v...)
}

// Text appends a string.
func (e Encoder) Text(v string) Encoder { return append(e.Int32(int32(len(v))), v...) }
