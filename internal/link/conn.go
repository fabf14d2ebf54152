package link

import (
	"net"
	"slices"
	"sync"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
)

// protocol understands the messages on one connection.
type protocol interface {
	// size returns the length of the first message in b, or 0 if more is needed.
	size(b []byte) int
	// request looks at a message that is about to leave.
	request(message []byte) cluster.Ops
	// reply returns the kind of request that a message reports as done.
	reply(message []byte) cluster.Ops
	// deliver notes that the message last shown to reply reaches the client.
	deliver(message []byte)
}

// frameGap is longer than the steps that a session takes to settle.
const frameGap = 701 * time.Nanosecond

// conn is a filtered connection. One goroutine may read while another writes.
type conn struct {
	net.Conn
	filter   *Filter
	protocol protocol

	// buf holds what has arrived from start on; its first ready bytes have been
	// let through.
	buf          []byte
	start, ready int
	delivered    time.Time

	writing sync.Mutex
	partial []byte
	// held is what the client wrote while paused. Writes never wait at the gate:
	// a sender that woke with both a ping and a request due would pick at random.
	held      []byte
	heldClose bool
	// doomed makes the next write fail.
	doomed bool

	broken chan struct{}
	once   sync.Once
}

func (c *conn) Read(p []byte) (int, error) {
	if c.ready == 0 {
		if err := c.next(); err != nil {
			return 0, err
		}
	}
	n := copy(p, c.buf[c.start:c.start+c.ready])
	c.start, c.ready = c.start+n, c.ready-n
	return n, nil
}

// next waits for a whole message, and decides its fate.
func (c *conn) next() error {
	message, err := c.receive()
	// What piled up during a pause is there at once. The client gets to act on
	// each message before it meets the next, or the end of the connection.
	if time.Now().Equal(c.delivered) {
		time.Sleep(frameGap)
	}
	if err != nil {
		c.filter.gate.pass(ioLag)
		return err
	}
	blow := cluster.Spare
	if ops := c.protocol.reply(message); ops != 0 {
		blow = c.filter.reach(cluster.Moment{Ops: ops, After: true})
	}
	switch blow {
	case cluster.Drop:
		c.cut()
	case cluster.BreakAfter:
		c.awaitBreak()
	}
	c.filter.gate.pass(ioLag)
	if blow != cluster.BreakAfter && c.isBroken() {
		return net.ErrClosed
	}
	c.protocol.deliver(message)
	c.ready, c.delivered = len(message), time.Now()
	return nil
}

func (c *conn) receive() ([]byte, error) {
	for !c.isBroken() {
		if n := c.protocol.size(c.buf[c.start:]); n > 0 {
			return c.buf[c.start : c.start+n], nil
		}
		c.buf, c.start = slices.Grow(append(c.buf[:0], c.buf[c.start:]...), 2048), 0
		n, err := c.Conn.Read(c.buf[len(c.buf):cap(c.buf)])
		c.buf = c.buf[:len(c.buf)+n]
		if n == 0 && err != nil {
			return nil, err
		}
	}
	return nil, net.ErrClosed
}

// awaitBreak keeps a reply back until the client's sender has met the broken
// connection, with its next ping. The request that the reply prompts then
// always waits for a new connection, instead of racing with the news.
func (c *conn) awaitBreak() {
	if _, pings := c.protocol.(*zookeeper); pings {
		c.writing.Lock()
		c.doomed = true
		c.writing.Unlock()
		<-c.broken
		time.Sleep(ioLag)
	}
	c.cut()
}

func (c *conn) Write(p []byte) (int, error) {
	rest := p
	if len(c.partial) > 0 {
		c.partial = append(c.partial, p...)
		rest = c.partial
	}
	for n := c.protocol.size(rest); n > 0; n = c.protocol.size(rest) {
		if c.isBroken() {
			return 0, net.ErrClosed
		}
		blow := cluster.Spare
		if ops := c.protocol.request(rest[:n]); ops != 0 {
			blow = c.filter.reach(cluster.Moment{Ops: ops})
		}
		if blow != cluster.Drop {
			if err := c.send(rest[:n]); err != nil {
				return 0, err
			}
		}
		if blow != cluster.Spare {
			c.cut()
		}
		rest = rest[n:]
	}
	c.partial = append(c.partial[:0], rest...)
	return len(p), nil
}

func (c *conn) send(message []byte) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	switch {
	case c.doomed:
		c.cut()
		return net.ErrClosed
	case c.filter.Paused() || len(c.held) > 0:
		c.held = append(c.held, message...)
		return nil
	}
	_, err := c.Conn.Write(message)
	return err
}

// flush sends what was held during a pause.
func (c *conn) flush() {
	c.writing.Lock()
	defer c.writing.Unlock()
	if len(c.held) > 0 {
		_ = c.SetWriteDeadline(time.Time{})
		// The reader will meet the same failure, and report it.
		_, _ = c.Conn.Write(c.held)
	}
	if c.held = nil; c.heldClose {
		c.cut()
	}
}

func (c *conn) Close() error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if c.heldClose = c.filter.Paused(); !c.heldClose {
		c.cut()
	}
	return nil
}

func (c *conn) cut() {
	c.once.Do(func() {
		close(c.broken)
		_ = c.Conn.Close()
		c.filter.forget(c)
	})
}

func (c *conn) isBroken() bool {
	select {
	case <-c.broken:
		return true
	default:
		return false
	}
}
