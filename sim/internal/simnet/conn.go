package simnet

import (
	"context"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
)

// A connection's pipes carry counts of the bytes that have come through, which
// themselves wait in its buffers, and these signals.
const (
	opened = -iota - 1
	finished
	broken
	deadlinePassed
)

// stream is one direction's bytes, of which the first ready have arrived.
type stream struct {
	fifo[byte]
	ready int
}

func (s *stream) write(p []byte)  { s.items = append(s.items, p...) }
func (s *stream) arrived() []byte { return s.all()[:s.ready] }

func (s *stream) consume(n int) {
	s.ready -= n
	s.drop(n)
}

// conn is the outside's end of a connection. The World's mutex guards it.
type conn struct {
	world    *World
	route    cluster.Link
	born     time.Duration
	socket   Socket
	up       *Pipe[int]
	sent     stream
	received stream

	changed sync.Cond
	// end is what Read returns after the last byte.
	end                         error
	closed, halfClosed          bool
	readDeadline, writeDeadline time.Duration
	// check is when the read deadline is next looked at. Clients move it with
	// each message, so it is not followed until then.
	check time.Duration
}

// Dial connects from outside to a node that listens. As through a proxy it
// succeeds whatever the state of the link and the node.
func (w *World) Dial(ctx context.Context, from, to cluster.Node) (net.Conn, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	c := &conn{world: w, route: cluster.Link{From: from, To: to}, readDeadline: never, writeDeadline: never, check: never}
	c.changed.L, c.socket.conn = &w.mu, c
	w.mu.Lock()
	c.up = NewPipe(w, c.route, c.socket.arrive)
	c.socket.down = NewPipe(w, cluster.Link{From: to, To: from}, c.socket.depart)
	w.mu.Unlock()

	time.Sleep(c.up.dice.Between(100*time.Microsecond, 400*time.Microsecond))

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return nil, ErrOver
	}
	c.born = w.outsideNow()
	w.conns = append(w.conns, c)
	c.send(opened)
	return c, nil
}

// Reset breaks the outside's connections between the ends of a link, held or not.
func (w *World) Reset(l cluster.Link) {
	for _, c := range w.conns {
		if c.born <= w.now && (c.route == l || c.route == cluster.Link{From: l.To, To: l.From}) {
			w.After(c.up.dice.At(w.now).Between(0, 20*time.Microsecond), c.socket.reset)
		}
	}
}

func (w *World) forget(c *conn) {
	if i := slices.Index(w.conns, c); i >= 0 {
		w.conns = slices.Delete(w.conns, i, i+1)
	}
}

func (c *conn) send(n int) {
	if w := c.world; !w.closed {
		now := w.outsideNow()
		c.up.sendAt(now, n, 0)
		w.setAlarm(now)
	}
}

func (c *conn) arrive(n int) {
	switch {
	case c.end != nil:
	case n == finished:
		c.end = io.EOF
	case n == broken:
		c.end = c.failure("read", syscall.ECONNRESET)
	case n > 0:
		c.received.ready += n
	}
	c.changed.Broadcast()
}

func (c *conn) failure(op string, err error) error {
	return &net.OpError{Op: op, Net: "sim", Source: c.LocalAddr(), Addr: c.RemoteAddr(), Err: err}
}

func (c *conn) Read(p []byte) (int, error) {
	w := c.world
	w.mu.Lock()
	defer w.mu.Unlock()
	for {
		switch {
		case c.closed:
			return 0, c.failure("read", net.ErrClosed)
		case c.readDeadline != never && c.readDeadline <= w.outsideNow():
			return 0, c.failure("read", os.ErrDeadlineExceeded)
		case c.received.ready > 0 || len(p) == 0:
			n := copy(p, c.received.arrived())
			c.received.consume(n)
			return n, nil
		case c.end != nil:
			return 0, c.end
		}
		c.changed.Wait()
	}
}

// Write never waits. What is written to a peer that has gone is lost, and it is
// the reader that learns so.
func (c *conn) Write(p []byte) (int, error) {
	w := c.world
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case c.closed || c.halfClosed:
		return 0, c.failure("write", net.ErrClosed)
	case c.writeDeadline != never && c.writeDeadline <= w.outsideNow():
		return 0, c.failure("write", os.ErrDeadlineExceeded)
	case c.end != nil:
		return 0, c.failure("write", syscall.EPIPE)
	case len(p) > 0 && !c.socket.closed:
		c.sent.write(p)
		c.send(len(p))
	}
	return len(p), nil
}

// CloseWrite ends what the client sends, and lets it go on reading.
func (c *conn) CloseWrite() error {
	c.world.mu.Lock()
	defer c.world.mu.Unlock()
	if !c.halfClosed {
		c.halfClosed = true
		c.send(finished)
	}
	return nil
}

func (c *conn) Close() error {
	_ = c.CloseWrite()
	c.world.mu.Lock()
	defer c.world.mu.Unlock()
	c.closed, c.readDeadline = true, never
	c.changed.Broadcast()
	return nil
}

func (c *conn) SetDeadline(t time.Time) error {
	_ = c.SetWriteDeadline(t)
	return c.SetReadDeadline(t)
}

func (w *World) deadline(t time.Time) time.Duration {
	if t.IsZero() {
		return never
	}
	return t.Sub(w.origin)
}

func (c *conn) SetWriteDeadline(t time.Time) error {
	c.world.mu.Lock()
	defer c.world.mu.Unlock()
	c.writeDeadline = c.world.deadline(t)
	return nil
}

func (c *conn) SetReadDeadline(t time.Time) error {
	w := c.world
	w.mu.Lock()
	defer w.mu.Unlock()
	if c.readDeadline = w.deadline(t); c.readDeadline == never || w.closed {
		return nil
	}
	if now := w.outsideNow(); c.readDeadline <= now {
		c.changed.Broadcast()
	} else if at := max(c.readDeadline-transit, now); at < c.check {
		c.checkAt(at)
		w.setAlarm(now)
	}
	return nil
}

func (c *conn) checkAt(t time.Duration) {
	c.check = t
	c.world.events.add(t, c)
}

// fire looks at the read deadline. A timeout arrives as a message does, so that
// it too has an instant to itself.
func (c *conn) fire() {
	w := c.world
	switch {
	case c.check != w.now:
	case c.readDeadline == never:
		c.check = never
	case c.readDeadline-transit > w.now:
		c.checkAt(c.readDeadline - transit)
	default:
		c.check = never
		w.leave(arrival{to: c, n: deadlinePassed})
	}
}

type address struct{ cluster.Node }

func (address) Network() string { return "sim" }

func (c *conn) LocalAddr() net.Addr  { return address{c.route.From} }
func (c *conn) RemoteAddr() net.Addr { return address{c.route.To} }
