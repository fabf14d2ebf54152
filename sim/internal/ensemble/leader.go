package ensemble

import (
	"slices"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/sim/internal/znode"
)

// stage is how far a follower has come in joining a leader, or a leader in
// gathering a quorum. A leader moves on when a quorum has.
type stage uint8

const (
	introduced stage = iota // has said which epoch it last accepted
	toldEpoch
	promised // has accepted the new epoch
	toldHistory
	caughtUp // has logged the leader's history
	active
)

// leader is the state of a server that has been chosen to lead. It cannot know
// that it has been deposed until it has missed its followers for syncLimit.
type leader struct {
	server   *server
	stage    stage
	epoch    int64
	learners []*learner

	draft *znode.Draft
	// proposed and committed are zxids. The tree may be a little behind the second.
	proposed, committed int64
	// syncs holds the followers' sync requests that wait for a commit.
	syncs  []waitingSync
	leases leases
	// since is when it was established, from which its heartbeats count.
	since time.Duration
}

// learner is what a leader knows of a follower.
type learner struct {
	line          *line
	stage         stage
	acceptedEpoch int64
	// repeated says that it had accepted this epoch before, perhaps from a rival,
	// so that its promise does not count.
	repeated bool
	acked    int64
	// timed is a proposal whose ack is being timed, and timedSince when it left.
	timed      int64
	timedSince time.Duration
}

func (s *server) lead() {
	l := &leader{server: s, draft: znode.NewDraft(s.tree)}
	s.leader = l
	s.after(initLimit, func() {
		if l.stage != active {
			s.resign()
		}
	})
	l.advance()
}

func (l *leader) admit(line *line, acceptedEpoch int64) {
	s := l.server
	if l.stage > introduced && acceptedEpoch > l.epoch {
		// It could never follow this epoch; the next will be above its own.
		line.close()
		s.acceptedEpoch = acceptedEpoch
		s.resign()
		return
	}
	if i := slices.IndexFunc(l.learners, func(f *learner) bool { return f.line.far.server == line.far.server }); i >= 0 {
		l.drop(l.learners[i])
	}
	f := &learner{line: line, acceptedEpoch: acceptedEpoch}
	line.receive = func(m message) { l.receive(f, m) }
	l.learners = append(l.learners, f)
	l.advance()
}

func (l *leader) drop(f *learner) {
	f.line.close()
	l.learners = slices.DeleteFunc(l.learners, func(other *learner) bool { return other == f })
}

// hasQuorum reports whether the leader and the learners that pass a test are a majority.
func (l *leader) hasQuorum(test func(*learner) bool) bool {
	n := 1
	for _, f := range l.learners {
		if test(f) {
			n++
		}
	}
	return n >= l.server.ensemble.quorum()
}

// advance takes the leader, and then each learner, as far as it can go.
func (l *leader) advance() {
	s := l.server
	if l.stage == introduced && l.hasQuorum(func(*learner) bool { return true }) {
		for _, f := range l.learners {
			s.acceptedEpoch = max(s.acceptedEpoch, f.acceptedEpoch)
		}
		s.acceptedEpoch++
		l.stage, l.epoch = toldEpoch, s.acceptedEpoch
	}
	if l.stage == toldEpoch && l.hasQuorum(func(f *learner) bool { return f.stage == promised && !f.repeated }) {
		l.stage, s.currentEpoch = toldHistory, l.epoch
	}
	if l.stage == toldHistory && l.hasQuorum(func(f *learner) bool { return f.stage == caughtUp }) {
		l.establish()
	}
	for _, f := range l.learners {
		switch {
		case f.stage == introduced && l.stage >= toldEpoch:
			f.line.send(message{kind: leaderInfo, n: l.epoch})
		case f.stage == promised && l.stage >= toldHistory:
			f.line.send(message{kind: newLeader, bulk: &bulk{tree: s.tree.Clone(), log: slices.Clone(s.log)}})
			f.line.send(message{kind: commit, n: l.committed})
		case f.stage == caughtUp && l.stage == active:
			f.line.send(message{kind: upToDate})
		default:
			continue
		}
		f.stage++
	}
}

// establish commits all that the leader had logged, and opens its epoch.
func (l *leader) establish() {
	s, e := l.server, l.server.ensemble
	l.commitThrough(s.lastLogged())
	s.applyThrough(l.committed)
	l.stage, l.proposed, l.since, s.serving = active, l.epoch<<32, s.world.Now(), true
	if e.newest == nil || e.newest.epoch < l.epoch {
		e.newest = l
		e.ledger.tell(cluster.Fact{Kind: cluster.Elected, Zxid: l.proposed, Server: s.id})
	}
	l.leases.start(l)
	s.after(heartbeat, l.beat)
	s.after(reapInterval, l.reap)
}

func (l *leader) receive(f *learner, m message) {
	switch m.kind {
	case hangup:
		l.drop(f)
	case ackEpoch:
		if l.stage < toldHistory && m.bulk.history.compareHistory(l.server.candidacy()) > 0 {
			l.server.resign()
			return
		}
		f.stage, f.repeated = promised, m.n == 0
		l.advance()
	case ack:
		if f.acked = m.n; f.stage == toldHistory {
			f.stage = caughtUp
			l.advance()
		}
		l.commitAcked()
	case forward:
		l.submit(m.request, f)
	case revalidate:
		f.line.send(message{kind: revalidated, request: m.request, n: flag(l.leases.move(m.request))})
	case pong:
		l.renew(m.bulk)
	}
}

func (l *leader) renew(b *bulk) {
	if b != nil {
		for _, t := range b.touches {
			l.leases.renew(t, 0)
		}
	}
}
