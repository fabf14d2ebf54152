package ensemble

import (
	"math"
	"slices"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/wire"
)

// touch is a session's sign of life.
type touch struct {
	session int64
	timeout time.Duration
}

type lease struct {
	expiry time.Duration
	// owner is the server through which the session may write, once known.
	owner *server
}

// leases is a leader's account of when each session expires. It dies with the
// leader: the next gives every session a whole timeout afresh.
type leases struct {
	leader *leader
	live   map[int64]*lease
	// alarm is when they are next looked at.
	alarm time.Duration
}

func (ls *leases) start(l *leader) {
	*ls = leases{leader: l, live: map[int64]*lease{}, alarm: math.MaxInt64}
	for _, id := range l.server.tree.Sessions() {
		ls.grant(touch{id, l.server.tree.Timeout(id)}, nil)
	}
}

func (ls *leases) grant(t touch, owner *server) {
	ls.live[t.session] = &lease{owner: owner}
	ls.renew(t, 0)
}

// end prepares the closing of a session, whether asked for or not.
func (ls *leases) end(p *proposal) {
	p.ends = ls.live[p.Session] != nil
	delete(ls.live, p.Session)
	ls.leader.draft.CloseSession(&p.Txn)
}

// renew counts a touch that the leader hears of after a wait. It returns nil if
// the session is over. Expiry is rounded up to a tick.
func (ls *leases) renew(t touch, wait time.Duration) *lease {
	le := ls.live[t.session]
	if le != nil {
		le.expiry = ((ls.leader.server.world.Now()+wait+t.timeout)/cluster.Tick + 1) * cluster.Tick
		ls.wakeBy(le.expiry)
	}
	return le
}

// move hands a session to the server that a handshake came to, if it still lives.
func (ls *leases) move(handshake *request) bool {
	le := ls.renew(touch{handshake.session.id, handshake.client.timeout}, 0)
	if le != nil {
		le.owner = handshake.client.server
	}
	return le != nil
}

func (ls *leases) check(session int64, through *server) wire.Code {
	switch le := ls.live[session]; {
	case le == nil:
		return wire.SessionExpired
	case le.owner != nil && le.owner != through:
		return wire.SessionMoved
	default:
		le.owner = through
		return wire.OK
	}
}

func (ls *leases) wakeBy(t time.Duration) {
	if t >= ls.alarm {
		return
	}
	ls.alarm = t
	s := ls.leader.server
	s.after(t-s.world.Now(), func() {
		if ls.alarm == t {
			ls.expire()
		}
	})
}

func (ls *leases) expire() {
	l := ls.leader
	var expired []int64
	next := time.Duration(math.MaxInt64)
	for id, le := range ls.live {
		if le.expiry <= l.server.world.Now() {
			expired = append(expired, id)
		} else {
			next = min(next, le.expiry)
		}
	}
	slices.Sort(expired)
	for _, id := range expired {
		p := l.begin(id, wire.OpCloseSession)
		ls.end(p)
		l.propose(p)
	}
	ls.alarm = math.MaxInt64
	ls.wakeBy(next)
}
