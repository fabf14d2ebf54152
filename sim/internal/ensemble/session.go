package ensemble

import (
	"time"

	"github.com/zkhavoc/zkhavoc/internal/wire"
	"github.com/zkhavoc/zkhavoc/sim/internal/znode"
)

// session is what one server keeps for a session that has connected to it.
type session struct {
	id      int64
	timeout time.Duration
	client  *client
	touched bool
	// queue holds the unanswered requests. The first is with the leader; reads
	// wait their turn behind it, even if they come on a later connection.
	queue []*request
}

type request struct {
	wire.Request
	client  *client
	session *session
	// who is the client's credentials as they were when the request came.
	who znode.Credentials
	// done says that the leader's answer is here, in txn unless this is a sync.
	done bool
	txn  *znode.Txn
}

func (r *request) needsLeader() bool {
	switch r.Op {
	case wire.OpCreate, wire.OpCreate2, wire.OpCreateContainer, wire.OpCreateTTL, wire.OpDelete,
		wire.OpSetData, wire.OpSetACL, wire.OpMulti, wire.OpCloseSession:
		return true
	case wire.OpCreateSession:
		return !r.client.welcomed
	case wire.OpSync:
		return r.client.server.leader == nil
	default:
		return false
	}
}

func (se *session) enqueue(r *request) {
	se.queue = append(se.queue, r)
	switch s := r.client.server; {
	case !r.needsLeader():
		r.done = true
	case s.leader != nil:
		s.leader.submit(r, nil)
	default:
		s.follower.line.send(message{kind: forward, request: r})
	}
}

// complete takes the leader's answer, and replies to all that no longer wait.
func (r *request) complete(txn *znode.Txn) {
	r.done, r.txn = true, txn
	se, n := r.session, 0
	for ; n < len(se.queue) && se.queue[n].done; n++ {
		switch next := se.queue[n]; {
		case next.client.closed:
		case next.txn != nil:
			next.written()
		default:
			next.read()
		}
	}
	clear(se.queue[:n])
	if n == len(se.queue) {
		se.queue = se.queue[:0]
	} else {
		se.queue = se.queue[n:]
	}
}

// endSession hangs up on a session that has expired, or was closed on another
// connection. Its client learns why only when it comes back.
func (s *server) endSession(p *proposal) {
	se := s.sessions[p.Session]
	if se == nil {
		return
	}
	delete(s.sessions, p.Session)
	if se.client != nil && (p.origin == nil || p.origin.client != se.client) {
		se.client.close()
	}
}

// written replies to a request whose transaction has been applied.
func (r *request) written() {
	c, txn := r.client, r.txn
	switch {
	case r.Op == wire.OpCreateSession:
		c.welcome(true)
	case txn.Code == wire.SessionMoved:
		c.close()
	case r.Op == wire.OpCloseSession:
		c.send(c.reply(r.Xid, wire.OK))
		c.close()
	case r.Op == wire.OpMulti && txn.Code != wire.MarshallingError:
		c.send(multiResults(c.reply(r.Xid, wire.OK), r.Parts, txn))
	case txn.Code != wire.OK:
		c.send(c.reply(r.Xid, txn.Code))
	default:
		c.send(result(c.reply(r.Xid, wire.OK), r.Op, &txn.Changes[0]))
	}
}

func result(e wire.Encoder, op wire.Op, c *znode.Change) wire.Encoder {
	switch op {
	case wire.OpDelete:
		return e
	case wire.OpCreate:
		return e.Text(c.Path)
	case wire.OpSetData, wire.OpSetACL:
		return e.Stat(c.Node.Stat())
	default:
		return e.Text(c.Path).Stat(c.Node.Stat())
	}
}

func multiResults(e wire.Encoder, parts []wire.Request, txn *znode.Txn) wire.Encoder {
	changes := txn.Changes
	for i := range parts {
		switch op := parts[i].Op; {
		case txn.Code != wire.OK && i < txn.Failed:
			e = e.FailedPart(wire.OK)
		case txn.Code != wire.OK && i == txn.Failed:
			e = e.FailedPart(txn.Code)
		case txn.Code != wire.OK:
			e = e.FailedPart(wire.RuntimeInconsistency)
		case op == wire.OpCheck:
			e = e.Part(op)
		default:
			if changes[0].Event == wire.NodeCreated {
				if op = znode.CreateOp(&parts[i]); op != wire.OpCreate {
					op = wire.OpCreate2
				}
			}
			e, changes = result(e.Part(op), op, &changes[0]), changes[1:]
		}
	}
	return e.EndParts()
}
