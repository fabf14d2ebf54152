// Package register checks histories of reads, writes and compare-and-sets,
// against a linearizable register or against what ZooKeeper promises of a node.
// Each key is a register of its own.
//
// Most histories say in which order things happened: versions number the
// writes, and a value that only one write can have supplied ties a read to that
// write. From those the checker finds either a few operations that contradict
// each other, or one whole order, which it then verifies against the model.
// Only what is left goes to Porcupine.
package register

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// The operations, as the F of events. All others are ignored.
const (
	// Read and SyncRead have the value read on their OK; null means empty.
	Read     = "read"
	SyncRead = "sync-read"
	// Write has the value on its invocation.
	Write = "write"
	// CAS has the list [expected, new] on its invocation. One that failed says
	// nothing about the register, since it may have failed for any reason.
	CAS = "cas"
)

// Operations returns the names of the operations that the checkers know.
func Operations() []string { return []string{Read, Write, CAS, SyncRead} }

// Options describe the register. The zero Options suit one that starts empty.
//
// The Version of an OK, if it has one, is the version after the write or the
// one read. It rises by one with each write.
type Options struct {
	// Initial is the value before any write.
	Initial history.Value
	// InitialVersion is the version before any write. If nil, it may be anything.
	InitialVersion *int64
}

// Linearizable returns the checker of a linearizable register.
func Linearizable(o Options) checker.Func {
	return func(h *history.History, f *checker.Findings) { o.check(h, f, false) }
}

// ZooKeeper returns the checker of a ZooKeeper node. Writes are linearizable. A
// read, even after a sync, may return any earlier state, but none older than
// its session has already read or written. The session is the OK's Session, or
// else its process.
func ZooKeeper(o Options) checker.Func {
	return func(h *history.History, f *checker.Findings) { o.check(h, f, true) }
}

func (o Options) check(h *history.History, f *checker.Findings, stale bool) {
	var undecided []string
	effort := f.Effort
	for _, ops := range checker.ByKey(h, Operations()...) {
		r, err := newRegister(h, ops, o, stale)
		if err != nil {
			f.Doubt(history.Linearizable, err.Error())
			continue
		}
		r.effort = effort
		switch c, stuck := r.decide(); {
		case c != nil:
			c.account.Violate(f, history.Linearizable, c.kind, c.explanation)
		case stuck != none:
			undecided = append(undecided, r.doubt(stuck))
			// The verdict can no longer be a pass. Later keys may still show a
			// violation, but a thousand hard ones must not take an hour.
			effort.Budget = max(r.budget()/2, min(r.budget(), checker.DefaultBudget/100))
		}
	}
	if len(undecided) > 1 {
		undecided[0] += fmt.Sprintf(" In all, %d keys were left undecided.", len(undecided))
	}
	if len(undecided) > 0 {
		f.Doubt(history.Linearizable, undecided[0])
	}
}

func (r *register) budget() checker.Budget { return cmp.Or(r.effort.Budget, checker.DefaultBudget) }

// decide returns what is wrong with the register, or else the call at which the
// budget ran out, which is none if all is well.
func (r *register) decide() (*conflict, int32) {
	if !r.effort.PorcupineAlone {
		if c, decided := r.directly(); decided {
			return c, none
		}
		r.prune()
	}
	if r.stale {
		return r.searchStale()
	}
	model := r.model()
	return conclude(r, model, checker.Consult(r.effort, model, r.calls))
}

// directly tries to decide without a search.
func (r *register) directly() (c *conflict, decided bool) {
	for _, attempt := range []func() ([]int32, *conflict){r.orderByVersions, r.orderByValues} {
		if order, c := attempt(); c != nil || r.verify(order) {
			return c, true
		}
	}
	return nil, false
}

// verify reports whether order is a whole and valid one.
func (r *register) verify(order []int32) bool {
	return checker.Verify(r.model(), r.calls, order, r.early) && r.againstSessions(r.positions(order)) == nil
}

// prune drops the calls of unknown outcome whose value nothing went on to see.
// Where there are versions, even those leave a trace.
func (r *register) prune() {
	if r.versioned {
		return
	}
	lastSeen := make([]int, len(r.values))
	for _, c := range r.calls {
		if c.Op.from != anything {
			lastSeen[c.Op.from] = max(lastSeen[c.Op.from], c.Return)
		}
	}
	r.calls = slices.DeleteFunc(r.calls, func(c call) bool {
		return c.Return == checker.Never && (lastSeen[c.Op.to] < c.Invoke || c.Op.from == c.Op.to)
	})
}
