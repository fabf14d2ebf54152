// Package lock checks the histories of locks and elections.
//
// It sets what clients were told against what the ensemble committed. The two
// run on different clocks, and are tied together by the frontier: the highest
// zxid that anybody had seen by a given event. All up to the frontier had
// certainly been committed by then, and a correct client cannot have acted on
// anything later. No verdict depends on a wall clock.
package lock

import (
	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// Checker decides every property of a lock but progress.
type Checker struct {
	// Within is the path at or below which the lock's nodes lie; "" for anywhere.
	// Of those, the sequential ones are taken for a queue; if there are none,
	// the ephemeral ones for the lock itself.
	Within string
	// Leaseless says that the lock is not kept in ZooKeeper. Only mutual
	// exclusion, token order and lost updates are then decided.
	Leaseless bool
}

// Check is a checker.Func.
func (c Checker) Check(h *history.History, f *checker.Findings) {
	r := c.read(h)
	r.checkSales(f)
	r.checkTokens(f)
	r.checkExclusion(f, !c.Leaseless && !r.gap)
	r.countRareStates(f)
	switch {
	case c.Leaseless:
	case r.gap:
		for _, p := range []history.Property{history.LiveExclusion, history.Ownership, history.FIFO, history.NoOrphans, history.Linearizable} {
			f.Doubt(p, "the observer missed some of the ensemble's transactions: run the plan again")
		}
	default:
		r.checkOwnership(f)
		r.checkOrphans(f)
		r.checkLinearizable(f)
	}
}

// run is a history, worked up.
type run struct {
	h *history.History
	*ledger
	// frontier has, for each event, the highest zxid known to be committed.
	frontier []int64
	holds    []hold
	phases   history.Phases
}

func (c Checker) read(h *history.History) *run {
	r := &run{h: h, ledger: readLedger(h, c.Within), phases: h.Phases()}
	r.frontier = make([]int64, len(h.Events))
	var known int64
	for i := range h.Events {
		e := &h.Events[i]
		known = max(known, e.Zxid)
		if e.Is(history.Wire, history.FactNotice) {
			// A notice bears no zxid, but the deletion that it tells of has one.
			known = max(known, r.endAfter(e.Path, e.Zxid))
		}
		r.frontier[i] = known
	}
	r.readHolds()
	return r
}

// frontierAt is the frontier at an event, or at the end for one that never came.
func (r *run) frontierAt(event int) int64 { return r.frontier[min(event, len(r.frontier)-1)] }

// observed reports whether the observer's facts reach as far as an event's
// frontier, as they always do in a history that is whole.
func (r *run) observed(event int) bool { return r.phases.End >= 0 || r.frontierAt(event) <= r.lastZxid }
