// Package ensemble is a replicated ZooKeeper that runs inside a simnet.World:
// servers that elect a leader, agree on transactions and serve clients, by
// messages alone. What a client can see of the real thing, from a stale read to
// a write that vanishes with its leader, arises from those messages.
//
// Everything here is called from inside the World, so nothing is locked.
package ensemble

import (
	"errors"
	"fmt"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/wire"
	"github.com/zkhavoc/zkhavoc/sim/internal/simnet"
)

// Ensemble is the servers, and a view of them that none of them has.
type Ensemble struct {
	world   *simnet.World
	servers []*server
	ledger  ledger
	// newest is the leader of the latest epoch to be established.
	newest *leader

	// faults counts those in force on servers and on the links between them.
	faults int
	// calm says that every server follows newest and no fault is in force. Until
	// the next fault no heartbeat could go missing, so none is sent.
	calm bool
	// frame is scratch memory for replies.
	frame []byte
}

// New starts the servers, and steps the World until they are all serving.
func New(w *simnet.World, cfg cluster.Config) *Ensemble {
	e := &Ensemble{world: w, ledger: ledger{world: w, observe: cfg.Observe}}
	for id := 1; id <= cfg.Servers; id++ {
		e.servers = append(e.servers, newServer(e, id))
	}
	for _, s := range e.servers {
		for _, to := range e.servers {
			s.ballots = append(s.ballots, simnet.NewPipe(w, s.linkTo(to), to.receiveBallot))
		}
		s.boot()
	}
	for !e.calm && w.Step() { //nolint:revive // the stepping is the work
	}
	return e
}

// Err reports a breach of the protocol's guarantees, which is a bug in this package.
func (e *Ensemble) Err() error { return e.ledger.err }

func (e *Ensemble) quorum() int { return len(e.servers)/2 + 1 }

// Leader returns the number of the running leader of the newest epoch, or 0.
func (e *Ensemble) Leader() int {
	if s := e.newest.server; s.leader == e.newest && s.freezes == 0 {
		return s.id
	}
	return 0
}

// Disturb counts n more faults between servers; a negative n takes them back.
func (e *Ensemble) Disturb(n int) {
	e.faults += n
	if !e.calm {
		return
	}
	e.calm = false
	e.newest.resumeHeartbeats()
}

// Kill adds n reasons for a server to be dead; it restarts when none is left.
func (e *Ensemble) Kill(id, n int) {
	e.Disturb(n)
	s := e.servers[id-1]
	if s.kills += n; s.kills == 0 {
		s.boot()
	} else {
		s.stop()
		s.running = false
	}
}

// Freeze adds n reasons for a server to be frozen; it thaws when none is left.
func (e *Ensemble) Freeze(id, n int) {
	e.Disturb(n)
	s := e.servers[id-1]
	e.world.Freeze(cluster.Server(id), n)
	if s.freezes += n; s.freezes == 0 {
		s.thaw()
	}
}

// Reset breaks the connections between two servers.
func (e *Ensemble) Reset(a, b int) {
	e.Disturb(0)
	for _, pair := range [...][2]int{{a, b}, {b, a}} {
		s, other := e.servers[pair[0]-1], e.servers[pair[1]-1]
		s.ballots[other.id-1].Clear()
		if s.follower != nil && s.follower.leader == other {
			s.follower.line.sever()
		}
		if s.leader != nil {
			for _, l := range s.leader.learners {
				if l.line.far.server == other {
					l.line.sever()
				}
			}
		}
	}
}

// settleLimit is far longer than any recovery with no fault in force.
const settleLimit = time.Minute

// Settle calls done once every server serves under one leader, and has applied
// all that was committed by then.
func (e *Ensemble) Settle(done func(error)) {
	deadline, target := e.world.Now()+settleLimit, int64(-1)
	var check func()
	check = func() {
		if e.calm && target < 0 {
			target = e.ledger.zxid
		}
		settled := e.calm
		for _, s := range e.servers {
			settled = settled && s.tree.Zxid >= target
		}
		switch {
		case settled:
			done(nil)
		case e.world.Now() > deadline:
			done(fmt.Errorf("the simulated servers were not all serving after %v, with %d faults in force", settleLimit, e.faults))
		default:
			e.world.After(10*time.Millisecond, check)
		}
	}
	check()
}

// SetSequence moves a node's sequence counter, and calls done when every server has.
func (e *Ensemble) SetSequence(path string, next int32, done func(error)) {
	if !e.calm {
		done(errors.New("a sequence counter can be preset only while the ensemble is healthy"))
		return
	}
	l := e.newest
	p := l.begin(0, wire.OpError)
	l.draft.Preset(&p.Txn, path, next)
	l.propose(p)
	if p.Code != wire.OK {
		done(fmt.Errorf("preset the sequence counter of %s: there is no such node", path))
		return
	}
	var check func()
	check = func() {
		if p.committed || l.server.leader != l {
			e.Settle(done)
		} else {
			e.world.After(time.Millisecond, check)
		}
	}
	check()
}
