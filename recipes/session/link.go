package session

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"
)

// errWrongSession is how a link refuses a request made for an earlier session.
var errWrongSession = errors.New("the request was queued in a session that has expired")

// link is one connection to a server. It stands between the client and the
// network to mend three things: the client tells of a failure only after its
// goroutines have wound down, it waits almost seven session timeouts for a
// silent server's handshake, and it sends queued requests on whichever session
// it has by then.
type link struct {
	net.Conn
	session *Session
	ctx     context.Context // ends with the connection
	cancel  context.CancelCauseFunc
	id      atomic.Int64 // the ZooKeeper session; 0 during the handshake
	// overflowed says that the client hung up on a reply too large for its buffer.
	overflowed atomic.Bool
	// caughtUp belongs to the goroutine that makes requests. See Conn.CatchUp.
	caughtUp bool
}

func (s *Session) dial(network, address string, timeout time.Duration) (net.Conn, error) {
	if s.ctx.Err() != nil {
		return nil, ErrClosed
	}
	conn, err := s.cfg.Dialer(network, address, timeout)
	s.mu.Lock()
	s.dialErr = err
	s.mu.Unlock()
	if err != nil {
		return nil, err
	}
	l := &link{Conn: conn, session: s}
	l.ctx, l.cancel = context.WithCancelCause(s.ctx)
	s.mu.Lock()
	s.dialed = l
	s.mu.Unlock()
	if s.ctx.Err() != nil {
		_ = l.Close()
		return nil, ErrClosed
	}
	return l, nil
}

// hangUp closes the newest connection. The client forgets to after an expiry.
func (s *Session) hangUp() {
	s.mu.Lock()
	l := s.dialed
	s.mu.Unlock()
	if l != nil {
		_ = l.Close()
	}
}

func (l *link) up() bool { return l != nil && l.ctx.Err() == nil }

func (l *link) Close() error {
	l.cancel(ErrDisconnected)
	return l.Conn.Close()
}

func (l *link) Read(p []byte) (int, error) {
	n, err := l.Conn.Read(p)
	if err != nil {
		l.cancel(ErrDisconnected)
	}
	return n, err
}

// Write relies on the client writing one whole frame at a time.
func (l *link) Write(frame []byte) (int, error) {
	id, wanted := l.id.Load(), l.session.sending.Load()
	if id != 0 && wanted != 0 && wanted != id && !housekeeping(frame) {
		return 0, errWrongSession
	}
	n, err := l.Conn.Write(frame)
	if err != nil {
		l.cancel(ErrDisconnected)
	}
	return n, err
}

// housekeeping reports whether a frame is one that the client sends unasked.
func housekeeping(frame []byte) bool {
	const ping, closeSession, auth, setWatches = 11, -11, 100, 101
	op := int32(binary.BigEndian.Uint32(frame[8:])) // after the length and the xid
	return op == ping || op == closeSession || op == auth || op == setWatches
}

func (l *link) SetReadDeadline(t time.Time) error {
	switch cfg := &l.session.cfg; {
	case t.IsZero():
	case l.id.Load() == 0:
		// Leave time to try other servers before the session expires.
		t = time.Now().Add(cfg.Timeout / time.Duration(min(len(cfg.Servers), 3)))
	default:
		// The client's deadline falls on its second ping; keep the two in order.
		t = t.Add(settle)
	}
	return l.Conn.SetReadDeadline(t)
}

// clientLog drops the client's log, but for the one failure that it reports in
// no other way and that no reconnecting will mend.
type clientLog struct{ session *Session }

func (c clientLog) Printf(format string, args ...any) {
	if strings.HasPrefix(format, "recv loop") && strings.Contains(fmt.Sprint(args...), "exceeds max buffer size") {
		c.session.mu.Lock()
		defer c.session.mu.Unlock()
		c.session.link.overflowed.Store(true)
	}
}
