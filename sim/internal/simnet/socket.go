package simnet

import "github.com/zkhavoc/zkhavoc/cluster"

// maxUnread bounds the memory that a client can tie up by asking and never reading.
const maxUnread = 256 << 20

// Receiver is a server's side of one connection.
type Receiver interface {
	// Receive is shown all that has arrived and is not yet consumed, and returns
	// how much of it is now. It is called again until it consumes nothing.
	Receive(data []byte) int
	// Hangup says that the connection has ended, and not by the Socket's Close.
	Hangup()
}

// Listen has accept called for each connection to a node. It returns nil to refuse.
func (w *World) Listen(node cluster.Node, accept func(*Socket) Receiver) {
	w.host(node).accept = accept
}

// Socket is the inside's end of a connection.
type Socket struct {
	conn     *conn
	down     *Pipe[int]
	receiver Receiver
	closed   bool
}

// Send sends a copy of p to the client.
func (s *Socket) Send(p []byte) {
	if s.closed {
		return
	}
	if s.conn.received.len() > maxUnread {
		s.conn.world.After(0, s.reset)
		s.closed = true
		return
	}
	s.conn.received.write(p)
	if l := s.down.link; s.down.queue.len() == 0 && l.holds == 0 && l.delay == 0 {
		s.depart(len(p))
	} else {
		s.down.enqueue(s.conn.world.now, len(p))
	}
}

// Close ends the connection after what was sent.
func (s *Socket) Close() {
	s.receiver = nil
	if !s.closed {
		s.closed = true
		s.down.Send(finished, 0)
	}
}

// Resume shows the Receiver again what it left unconsumed.
func (s *Socket) Resume() {
	for in := &s.conn.sent; !s.closed && in.ready > 0; {
		n := s.receiver.Receive(in.arrived())
		if n == 0 {
			return
		}
		in.consume(n)
	}
}

func (s *Socket) arrive(n int) {
	switch {
	case n == finished:
		s.hangup()
	case s.closed:
	case n == opened:
		if s.receiver = s.conn.up.link.to.accept(s); s.receiver == nil {
			s.Close()
		}
	default:
		s.conn.sent.ready += n
		s.Resume()
	}
}

func (s *Socket) hangup() {
	if s.receiver != nil {
		s.receiver.Hangup()
	}
	s.Close()
}

func (s *Socket) depart(n int) {
	w := s.conn.world
	w.leave(arrival{to: s.conn, n: n})
	if n < 0 {
		w.forget(s.conn)
	}
}

func (s *Socket) reset() {
	s.closed = true
	s.conn.up.Clear()
	s.down.Clear()
	s.depart(broken)
	s.hangup()
}
