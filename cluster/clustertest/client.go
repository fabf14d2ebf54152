package clustertest

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/zkhavoc/zkhavoc/internal/wire"
)

// The flags of a create.
const (
	persistent int32 = 0
	ephemeral  int32 = 1
	sequential int32 = 2
)

// refusal is the error code of a reply.
type refusal int32

const (
	noNode     refusal = -101
	nodeExists refusal = -110
)

func (r refusal) Error() string { return fmt.Sprint("ZooKeeper error ", int32(r)) }

// client speaks ZooKeeper's protocol on one connection. Unlike a real client it
// never pings, reconnects or retries, so that nothing hides what a fault did.
type client struct {
	conn    net.Conn
	session int64
	// sent and answered number the requests.
	sent, answered int32
}

// request is the type and the body of a request.
type request struct {
	op   wire.Op
	body wire.Encoder
}

func fields() wire.Encoder { return nil }

func create(path, data string, flags int32) request {
	const allPermissions = 31
	return request{wire.OpCreate, fields().Text(path).Text(data).Int32(1).Int32(allPermissions).Text("world").Text("anyone").Int32(flags)}
}

func set(path, data string) request {
	return request{wire.OpSetData, fields().Text(path).Text(data).Int32(-1)}
}
func remove(path string) request { return request{wire.OpDelete, fields().Text(path).Int32(-1)} }
func get(path string) request    { return request{wire.OpGetData, fields().Text(path).Bool(false)} }
func list(path string) request   { return request{wire.OpGetChildren, fields().Text(path).Bool(false)} }
func catchUp() request           { return request{wire.OpSync, fields().Text("/")} }
func closeSession() request      { return request{op: wire.OpCloseSession} }

func multi(parts ...request) request {
	body := fields()
	for _, part := range parts {
		body = append(body.Int32(int32(part.op)).Bool(false).Int32(-1), part.body...)
	}
	return request{wire.OpMulti, body.Int32(-1).Bool(true).Int32(-1)}
}

func (c *client) handshake(timeout, within time.Duration) error {
	hello := wire.NewFrame(nil).Int32(0).Int64(0).Int32(int32(timeout.Milliseconds())).Int64(0).Bytes(make([]byte, 16))
	if _, err := c.conn.Write(hello.Frame()); err != nil {
		return err
	}
	answer, err := c.frame(within)
	_, _, c.session = answer.Int32(), answer.Int32(), answer.Int64()
	return err
}

func (c *client) send(r request) error {
	c.sent++
	_, err := c.conn.Write(append(wire.NewFrame(nil).Int32(c.sent).Int32(int32(r.op)), r.body...).Frame())
	return err
}

// receive returns the body of the reply to the oldest request without one.
func (c *client) receive(within time.Duration) (wire.Decoder, error) {
	reply, err := c.frame(within)
	if err != nil {
		return reply, err
	}
	c.answered++
	switch xid, _, code := reply.Int32(), reply.Int64(), refusal(reply.Int32()); {
	case xid != c.answered:
		return reply, fmt.Errorf("got the reply to request %d in place of %d", xid, c.answered)
	case code != 0:
		return reply, code
	}
	return reply, reply.Err()
}

func (c *client) call(r request) (wire.Decoder, error) {
	if err := c.send(r); err != nil {
		return wire.Decoder{}, err
	}
	return c.receive(patience)
}

func (c *client) frame(within time.Duration) (wire.Decoder, error) {
	_ = c.conn.SetReadDeadline(time.Now().Add(within))
	var length [4]byte
	if _, err := io.ReadFull(c.conn, length[:]); err != nil {
		return wire.Decoder{}, err
	}
	body := make([]byte, min(binary.BigEndian.Uint32(length[:]), 1<<20))
	_, err := io.ReadFull(c.conn, body)
	return wire.NewDecoder(body), err
}
