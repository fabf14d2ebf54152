package history

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// Writer writes a history as JSON Lines.
type Writer struct {
	out io.Writer
	buf []byte
}

// NewWriter returns a Writer that has buffered the header, if there is one.
func NewWriter(out io.Writer, header *Header) (*Writer, error) {
	w := &Writer{out: out, buf: make([]byte, 0, flushAt+1024)}
	if header != nil {
		line, err := json.Marshal(header)
		if err != nil {
			return nil, fmt.Errorf("encode the history's header: %w", err)
		}
		w.buf = append(append(w.buf, line...), '\n')
	}
	return w, nil
}

const flushAt = 16 << 10

// Write buffers one event. Only whole lines ever reach the output.
func (w *Writer) Write(e *Event) error {
	w.buf = append(e.AppendJSON(w.buf), '\n')
	if len(w.buf) < flushAt {
		return nil
	}
	return w.Flush()
}

// Flush writes what is buffered.
func (w *Writer) Flush() error {
	_, err := w.out.Write(w.buf)
	w.buf = w.buf[:0]
	return err
}

// Write writes the whole history to out.
func (h *History) Write(out io.Writer) error {
	w, err := NewWriter(out, h.Header)
	if err != nil {
		return err
	}
	for i := range h.Events {
		if err := w.Write(&h.Events[i]); err != nil {
			return err
		}
	}
	return w.Flush()
}

// Digest is a hash of every event as it is stored.
func (h *History) Digest() string {
	sum := sha256.New()
	// Neither a hash nor a history without a header can fail to be written.
	_ = (&History{Events: h.Events}).Write(sum)
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

// AppendJSON appends e as one JSON object. Every simulated run hashes its
// history, and reflection would take longer than the run.
func (e *Event) AppendJSON(b []byte) []byte {
	b = append(b, `{"process":`...)
	if e.Process.IsClient() {
		b = strconv.AppendInt(b, int64(e.Process), 10)
	} else {
		b = appendString(b, e.Process.String())
	}
	b = append(append(append(b, `,"type":"`...), e.Type.String()...), `","f":`...)
	b = appendString(b, e.F)
	b = appendText(b, `,"key":`, e.Key)
	b = append(append(b, `,"value":`...), e.Value.String()...)
	b = strconv.AppendInt(append(b, `,"time":`...), int64(e.Time), 10)
	if e.HasVersion {
		b = strconv.AppendInt(append(b, `,"version":`...), e.Version, 10)
	}
	if Process(e.Client) != e.Process {
		b = appendNumber(b, `,"client":`, int64(e.Client))
	}
	if e.OnServers {
		b = append(b, `,"on_servers":true`...)
	}
	b = appendNumber(b, `,"session":`, e.Session)
	b = appendNumber(b, `,"zxid":`, e.Zxid)
	b = appendText(b, `,"path":`, e.Path)
	if e.Process.IsClient() {
		b = appendText(b, `,"error":`, e.Note)
	} else {
		b = appendText(b, `,"note":`, e.Note)
	}
	return append(b, '}')
}

func appendNumber(b []byte, field string, n int64) []byte {
	if n == 0 {
		return b
	}
	return strconv.AppendInt(append(b, field...), n, 10)
}

func appendText(b []byte, field, s string) []byte {
	if s == "" {
		return b
	}
	return appendString(append(b, field...), s)
}

func appendString(b []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			// Marshal would spell a stray byte in a way that does not survive reading.
			quoted, _ := json.Marshal(strings.ToValidUTF8(s, "\ufffd")) // A string always encodes.
			return append(b, quoted...)
		}
	}
	return append(append(append(b, '"'), s...), '"')
}
