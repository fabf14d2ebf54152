package ensemble

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/wire"
	"github.com/zkhavoc/zkhavoc/sim/internal/simnet"
	"github.com/zkhavoc/zkhavoc/sim/internal/znode"
)

// The bounds on a session's timeout.
const (
	minTimeout = 2 * cluster.Tick
	maxTimeout = 24 * time.Hour
)

// client is a server's side of a client's connection.
type client struct {
	server *server
	socket *simnet.Socket
	who    znode.Credentials
	// session is set by the handshake, and welcomed when that has been answered.
	session       *session
	timeout       time.Duration
	welcomed      bool
	knowsReadOnly bool
	closed        bool
}

func (s *server) accept(socket *simnet.Socket) simnet.Receiver {
	if !s.running {
		return nil
	}
	c := &client{server: s, socket: socket, who: znode.Loopback()}
	s.clients = append(s.clients, c)
	return c
}

func (c *client) Hangup() { c.close() }

func (c *client) close() {
	if c.closed {
		return
	}
	s := c.server
	c.closed = true
	c.socket.Close()
	s.clients = slices.DeleteFunc(s.clients, func(other *client) bool { return other == c })
	s.watches.forget(c)
	if c.session != nil && c.session.client == c {
		c.session.client = nil
	}
}

// Receive takes one frame. Whatever is wrong with it costs this connection only.
func (c *client) Receive(data []byte) int {
	if len(data) < 4 || c.session != nil && !c.welcomed {
		return 0
	}
	size := binary.BigEndian.Uint32(data)
	if size > wire.MaxFrame {
		if c.session == nil {
			c.command(string(data[:4]))
		}
		c.close()
		return 0
	}
	end := 4 + int(size)
	if len(data) < end {
		return 0
	}
	c.server.traffic.received++
	if c.session == nil {
		c.handshake(data[4:end])
	} else {
		c.request(data[4:end])
	}
	return end
}

func (c *client) frame() wire.Encoder { return wire.NewFrame(c.server.ensemble.frame) }

func (c *client) reply(xid int32, code wire.Code) wire.Encoder {
	return c.frame().Reply(xid, c.server.zxid(), code)
}

func (c *client) send(e wire.Encoder) {
	c.server.ensemble.frame = e
	c.server.traffic.sent++
	c.socket.Send(e.Frame())
}

func (e *Ensemble) password(session int64) []byte {
	d := e.world.Dice().Fork(uint64(session))
	return wire.Encoder(nil).Int64(int64(d)).Int64(int64(d.Fork(0)))
}

func (c *client) handshake(body []byte) {
	s := c.server
	hello, err := wire.DecodeHello(body)
	if err != nil || !s.serving || hello.LastZxid > s.zxid() {
		c.close()
		return
	}
	c.knowsReadOnly = hello.KnowsReadOnly
	c.timeout = min(max(time.Duration(hello.Timeout)*time.Millisecond, minTimeout), maxTimeout)
	if hello.Session == 0 {
		s.sessionsMade++
		c.attach(int64(s.id)<<56 | s.sessionsMade)
		c.session.enqueue(&request{Request: wire.Request{Op: wire.OpCreateSession}, client: c, session: c.session})
		return
	}
	// ZooKeeper drops the session's old connection before it looks at the password.
	c.attach(hello.Session)
	switch r := (&request{client: c, session: c.session}); {
	case !bytes.Equal(hello.Password, s.ensemble.password(hello.Session)):
		c.welcome(false)
	case s.leader != nil:
		c.welcome(s.leader.leases.move(r))
	default:
		s.follower.line.send(message{kind: revalidate, request: r})
	}
}

func (c *client) attach(id int64) {
	s := c.server
	se := s.sessions[id]
	if se == nil {
		se = &session{id: id}
		s.sessions[id] = se
	}
	if se.client != nil {
		se.client.close()
	}
	c.session, se.client, se.timeout = se, c, c.timeout
}

// welcome answers the handshake; a session that does not live is reported as expired.
func (c *client) welcome(lives bool) {
	if c.closed {
		return
	}
	s, e := c.server, c.frame().Int32(0)
	if lives {
		e = e.Int32(int32(c.timeout.Milliseconds())).Int64(c.session.id).Bytes(s.ensemble.password(c.session.id))
	} else {
		e = e.Int32(0).Int64(0).Bytes(make([]byte, 16))
	}
	if c.knowsReadOnly {
		e = e.Bool(false)
	}
	c.send(e)
	if c.welcomed = lives; lives {
		s.after(0, c.socket.Resume)
		return
	}
	c.close()
	if s.tree.Timeout(c.session.id) == 0 && len(c.session.queue) == 0 {
		delete(s.sessions, c.session.id)
	}
}

func (c *client) request(body []byte) {
	s, se := c.server, c.session
	r := request{client: c, session: se, who: c.who}
	if r.Decode(body) != nil {
		c.close()
		return
	}
	if r.Op != wire.OpPing {
		s.world.Used()
	}
	if r.Op == wire.OpAuth {
		c.authenticate(&r.Request)
		return
	}
	if s.leader != nil {
		s.leader.leases.renew(touch{se.id, se.timeout}, 0)
	} else {
		s.follower.touch(se)
	}
	if len(se.queue) == 0 && !r.needsLeader() {
		r.read()
		return
	}
	queued := r
	se.enqueue(&queued)
}

// authenticate answers at once, ahead of any requests that wait.
func (c *client) authenticate(r *wire.Request) {
	var known bool
	if c.who, known = c.who.With(r.Path, r.Data); known {
		c.send(c.frame().Reply(r.Xid, 0, wire.OK))
		return
	}
	c.send(c.frame().Reply(r.Xid, 0, wire.AuthFailed))
	c.close()
}
