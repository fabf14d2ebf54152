package ensemble

import (
	"time"

	"github.com/zkhavoc/zkhavoc/internal/wire"
	"github.com/zkhavoc/zkhavoc/sim/internal/znode"
)

// reapInterval is how often a leader looks for containers and TTL nodes to delete.
const reapInterval = time.Minute

type waitingSync struct {
	after   int64
	from    *learner
	request *request
}

// submit takes a request from a follower, or with nil from the leader's own client.
func (l *leader) submit(r *request, from *learner) {
	if r.Op == wire.OpSync {
		// No quorum is asked, which is why a deposed leader's answer is stale.
		l.syncs = append(l.syncs, waitingSync{l.server.lastLogged(), from, r})
		l.answerSyncs()
		return
	}
	p := l.begin(r.session.id, r.Op)
	p.origin = r
	switch r.Op {
	case wire.OpCreateSession:
		p.Timeout = r.client.timeout
		l.leases.grant(touch{p.Session, p.Timeout}, r.client.server)
	case wire.OpCloseSession:
		l.leases.end(p)
	default:
		if p.Code = l.leases.check(p.Session, r.client.server); p.Code == wire.OK {
			l.draft.Write(&p.Txn, &r.Request, r.who)
		}
	}
	l.propose(p)
}

func (l *leader) begin(session int64, op wire.Op) *proposal {
	l.proposed++
	return &proposal{
		Txn:      znode.Txn{Zxid: l.proposed, Session: session, Time: l.server.world.UnixMilli(), Op: op},
		previous: l.server.lastLogged(),
	}
}

func (l *leader) propose(p *proposal) {
	s := l.server
	s.log = append(s.log, p)
	for _, f := range l.learners {
		if f.stage >= toldHistory {
			f.line.send(message{kind: propose, proposal: p})
			if f.timed <= f.acked {
				f.timed, f.timedSince = p.Zxid, s.world.Now()
			}
		}
	}
	if len(s.ensemble.servers) == 1 {
		s.after(s.fsync(), func() { l.commitThrough(p.Zxid) })
	}
}

func (l *leader) commitAcked() {
	if l.stage != active {
		return
	}
	reached := l.committed
	for _, f := range l.learners {
		if f.acked > reached && l.hasQuorum(func(other *learner) bool { return other.acked >= f.acked }) {
			reached = f.acked
		}
	}
	if reached > l.committed {
		l.commitThrough(reached)
	}
}

func (l *leader) commitThrough(zxid int64) {
	s := l.server
	if zxid <= l.committed {
		return
	}
	behind := s.tree.Zxid < l.committed
	l.committed = zxid
	for _, f := range l.learners {
		if f.stage >= toldHistory {
			f.line.out.Send(message{kind: commit, n: zxid}, f.line.far.server.lag())
		}
	}
	for i := 0; i < len(s.log) && s.log[i].Zxid <= zxid; i++ {
		s.ensemble.ledger.commit(s.log[i])
	}
	l.answerSyncs()
	// A real leader applies on another thread, and now and then a follower is
	// quicker. A read here is then stale, even after a sync.
	if d := s.throw().Fork(1); d.OneIn(64) && !behind {
		s.after(d.Between(200*time.Microsecond, 2*time.Millisecond), func() { s.applyThrough(l.committed) })
	} else if !behind {
		s.applyThrough(zxid)
	}
}

// lag returns how long a follower takes to get to a commit. Now and then it is
// longer than a client's round trip, and then a read there is stale.
func (s *server) lag() time.Duration {
	if d := s.throw().Fork(0); d.OneIn(5) {
		return d.Between(200*time.Microsecond, 2*time.Millisecond)
	}
	return 0
}

func (l *leader) answerSyncs() {
	for len(l.syncs) > 0 && l.syncs[0].after <= l.committed {
		l.syncs[0].from.line.send(message{kind: synced, request: l.syncs[0].request})
		l.syncs = l.syncs[1:]
	}
}

func (l *leader) reap() {
	s := l.server
	for _, path := range s.tree.Lapsed(s.world.UnixMilli()) {
		p := l.begin(0, wire.OpDeleteContainer)
		l.draft.Reap(&p.Txn, path)
		l.propose(p)
	}
	s.after(reapInterval, l.reap)
}
