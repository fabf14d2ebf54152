package lock

import (
	"fmt"
	"io"
	"slices"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// leaseOp is the beginning or the end of an exclusive hold.
type leaseOp struct {
	hold    *hold
	release bool
}

// leaseModel is a lock whose state is its holder. The lease lapses only if the
// holder's session had ended by the time the next grant was made.
//
// Acquires that failed or never returned are left out, since nobody was told
// that they held the lock.
func (r *run) leaseModel() checker.Model[*hold, leaseOp] {
	name := func(h *hold) string {
		e := &r.h.Events[h.Grant]
		return fmt.Sprintf("%s, token %s", checker.Who(e), e.Value)
	}
	return checker.Model[*hold, leaseOp]{
		Step: func(holder *hold, op leaseOp) (*hold, bool) {
			switch {
			case !op.release:
				return op.hold, holder == nil || holder.lapsed(r.frontier[op.hold.Grant])
			case holder == op.hold:
				return nil, true
			}
			return holder, true
		},
		Unsure: func() *hold { return nil },
		Describe: func(op leaseOp) string {
			if op.release {
				return "release"
			}
			return fmt.Sprint("acquire → ", r.h.Events[op.hold.Grant].Value)
		},
		DescribeState: func(holder *hold) string {
			if holder == nil {
				return "free"
			}
			return "held by " + name(holder)
		},
	}
}

// leaseCalls returns the calls on each key. A release is
// placed at its invocation, whatever came of it: that is when the holder stops.
func (r *run) leaseCalls() (locks [][]checker.Call[leaseOp]) {
	keys := map[string]int{}
	for i := range r.holds {
		h := &r.holds[i]
		if h.Shared || !r.observed(h.Grant) {
			continue
		}
		grant := &r.h.Events[h.Grant]
		at, known := keys[grant.Key]
		if !known {
			at, keys[grant.Key], locks = len(locks), len(locks), append(locks, make([]checker.Call[leaseOp], 0, 2*(len(r.holds)-i)))
		}
		locks[at] = append(locks[at], checker.Call[leaseOp]{Op: leaseOp{hold: h}, Process: grant.Process, Invoke: h.Invoke, Return: h.Grant})
		if h.End < len(r.h.Events) && r.h.Events[h.End].Process.IsClient() {
			locks[at] = append(locks[at], checker.Call[leaseOp]{Op: leaseOp{h, true}, Process: grant.Process, Invoke: h.End, Return: h.End})
		}
	}
	return locks
}

func sortedBy(calls []checker.Call[leaseOp], event func(checker.Call[leaseOp]) int) []checker.Call[leaseOp] {
	slices.SortFunc(calls, func(a, b checker.Call[leaseOp]) int { return event(a) - event(b) })
	return calls
}

func invoked(c checker.Call[leaseOp]) int { return c.Invoke }

func returned(c checker.Call[leaseOp]) int { return c.Return }

func (r *run) checkLinearizable(f *checker.Findings) {
	model := r.leaseModel()
	for _, calls := range r.leaseCalls() {
		// The order of the returns is nearly always a valid one, and needs no search.
		var holder *hold
		if !f.Effort.PorcupineAlone && !slices.ContainsFunc(sortedBy(calls, returned), func(c checker.Call[leaseOp]) bool {
			next, ok := model.Step(holder, c.Op)
			holder = next
			return !ok
		}) {
			continue
		}
		switch out := checker.Consult(f.Effort, model, sortedBy(calls, invoked)); out.Verdict {
		case history.Unknown:
			f.Doubt(history.Linearizable, "the search for an order of the grants ran out of budget: use fewer clients")
		case history.Failed:
			stuck := calls[out.Stuck].Op.hold
			f.Violate(r.h, history.Linearizable, "granted-while-held", func() string {
				return checker.Sentence(r.tellGrant(stuck) + ", but in no order of the calls was it free, or its holder's session ended, by then")
			}, stuck.Invoke, stuck.Grant)
		}
	}
}

// View writes Porcupine's page for the part of a history around the first
// violation.
func (c Checker) View(w io.Writer, h *history.History, violations []history.Violation) error {
	r, event := c.read(h), 0
	if len(violations) > 0 && len(violations[0].Events) > 0 {
		event = violations[0].Events[len(violations[0].Events)-1]
	}
	var calls []checker.Call[leaseOp]
	if locks := r.leaseCalls(); len(locks) > 0 {
		calls = sortedBy(locks[0], invoked)
	}
	return checker.ViewAround(w, r.leaseModel(), calls, event)
}
