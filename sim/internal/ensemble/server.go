package ensemble

import (
	"slices"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/wire"
	"github.com/zkhavoc/zkhavoc/sim/internal/simnet"
	"github.com/zkhavoc/zkhavoc/sim/internal/znode"
)

const (
	syncLimit = cluster.SyncLimit * cluster.Tick
	// initLimit bounds the forming of a quorum, and a follower's joining one.
	initLimit = 10 * cluster.Tick
	heartbeat = cluster.Tick / 2
)

// server is one replica. At most one of election, leader and follower is set.
type server struct {
	ensemble *Ensemble
	world    *simnet.World
	id       int
	dice     simnet.Dice
	// ballots leads to each server's election port.
	ballots []*simnet.Pipe[ballot]

	// These are on disk. The tree holds only what the server knows to be
	// committed, and the log what it has accepted beyond that.
	tree                        *znode.Tree
	log                         []*proposal
	acceptedEpoch, currentEpoch int64
	sessionsMade                int64

	kills, freezes int
	running        bool
	// role counts changes of role, each of which cancels all timers.
	role    int
	overdue []func()

	vote     ballot
	election *election
	leader   *leader
	follower *follower

	serving  bool
	clients  []*client
	sessions map[int64]*session
	watches  watches
	traffic  traffic
}

func newServer(e *Ensemble, id int) *server {
	s := &server{
		ensemble: e, world: e.world, id: id, dice: e.world.Dice().Fork(1<<48 + uint64(id)),
		tree: znode.NewTree(), sessions: map[int64]*session{},
	}
	e.world.Listen(cluster.Server(id), s.accept)
	return s
}

func (s *server) linkTo(other *server) cluster.Link {
	return cluster.Link{From: cluster.Server(s.id), To: cluster.Server(other.id)}
}

func (s *server) throw() simnet.Dice { return s.dice.At(s.world.Now()) }

// after calls f when d has passed and the server is not frozen, unless its role
// has changed by then.
func (s *server) after(d time.Duration, f func()) {
	role := s.role
	s.world.After(d, func() {
		switch {
		case s.role != role:
		case s.freezes > 0:
			s.overdue = append(s.overdue, f)
		default:
			f()
		}
	})
}

// thaw lets the timers that fell due race with the messages that waited.
func (s *server) thaw() {
	for i, f := range s.overdue {
		s.after(s.throw().Fork(uint64(i)).Between(0, 3*time.Millisecond), f)
	}
	s.overdue = nil
}

func (s *server) boot() {
	s.after(s.throw().Between(450*time.Millisecond, time.Second), func() {
		s.running, s.vote, s.traffic = true, ballot{}, traffic{}
		s.look()
	})
}

// stop ends the server's present role, and hangs up on everybody.
func (s *server) stop() {
	s.role++
	if s.leader != nil {
		for _, l := range s.leader.learners {
			l.line.close()
		}
	}
	if s.follower != nil {
		s.follower.line.close()
	}
	s.election, s.leader, s.follower, s.overdue = nil, nil, nil, nil
	s.serving, s.watches = false, watches{}
	for len(s.clients) > 0 {
		s.clients[0].close()
	}
	clear(s.sessions)
}

// resign gives up leading or following, and soon looks for a leader.
func (s *server) resign() {
	s.stop()
	s.after(s.throw().Between(5*time.Millisecond, 50*time.Millisecond), s.look)
}

// lastLogged returns the zxid of the last transaction on disk.
func (s *server) lastLogged() int64 {
	if n := len(s.log); n > 0 {
		return s.log[n-1].Zxid
	}
	return s.tree.Zxid
}

// zxid is what replies bear. A leader's starts at its epoch, before any transaction.
func (s *server) zxid() int64 {
	if s.leader != nil {
		return max(s.tree.Zxid, s.leader.epoch<<32)
	}
	return s.tree.Zxid
}

// fsync returns the time that logging a proposal takes.
func (s *server) fsync() time.Duration {
	return s.throw().Between(250*time.Microsecond, 700*time.Microsecond)
}

func (s *server) applyThrough(zxid int64) {
	for len(s.log) > 0 && s.log[0].Zxid <= zxid {
		s.applyNext()
	}
}

// applyNext moves the first proposal of the log into the tree, and tells the
// clients whom it concerns: watchers first, then the one who asked.
func (s *server) applyNext() {
	p := s.log[0]
	if len(s.log) <= 16 {
		s.log = slices.Delete(s.log, 0, 1)
	} else {
		s.log[0], s.log = nil, s.log[1:]
	}
	if !s.ensemble.ledger.follows(p, s.tree.Zxid) {
		return
	}
	s.tree.Apply(&p.Txn)
	if s.leader != nil {
		s.leader.draft.Applied(&p.Txn, len(s.log) == 0)
	}
	if p.Op == wire.OpCloseSession {
		s.endSession(p)
	}
	for i := range p.Changes {
		s.watches.trigger(&p.Changes[i])
	}
	if p.origin != nil && p.origin.client.server == s {
		p.origin.complete(&p.Txn)
	}
}
