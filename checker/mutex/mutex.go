// Package mutex checks that a history is that of a linearizable lock: it starts
// free, an acquire succeeds only while it is free, and a release only while it
// is held. As in Jepsen's model of the same name the lock has no owner, because
// a client goes on as a new process after an unknown outcome. Each key is a
// lock of its own. Leases, tokens and queues are checker/lock's concern.
package mutex

import (
	"container/heap"
	"fmt"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// A call's Op, like the state, is whether the lock is held afterwards.
type call = checker.Call[bool]

func model() checker.Model[bool, bool] {
	return checker.Model[bool, bool]{Step: func(held, acquire bool) (bool, bool) { return acquire, held != acquire }}
}

// Linearizable is the checker. Unless it is told to use Porcupine alone, it
// decides every history directly, and needs no budget.
func Linearizable(h *history.History, f *checker.Findings) {
	for _, ops := range checker.ByKey(h, history.OpAcquire, history.OpRelease) {
		calls := make([]call, len(ops))
		for i, op := range ops {
			e := &h.Events[op.Invoke]
			calls[i] = call{Op: e.F == history.OpAcquire, Process: e.Process, Invoke: op.Invoke, Return: op.Return}
		}
		check(h, f, calls)
	}
}

func check(h *history.History, f *checker.Findings, calls []call) {
	if !f.Effort.PorcupineAlone {
		order, stuck := alternate(calls)
		if stuck >= 0 {
			explain(h, f, calls, order, stuck)
			return
		}
		if checker.Verify(model(), calls, order, nil) {
			return
		}
	}
	switch out := checker.Consult(f.Effort, model(), calls); out.Verdict {
	case history.Failed:
		account, c := checker.Account{History: h}, calls[out.Stuck]
		account.Violate(f, history.Linearizable, "no-order",
			fmt.Sprintf("No order of the operations up to it explains the %s.", account.Mention(h.Events[c.Invoke].F, c.Invoke, c.Return)))
	case history.Unknown:
		f.Doubt(history.Linearizable, "Porcupine used up its budget; raise --budget, or leave out --engine porcupine")
	}
}

// alternate returns an order of the calls and -1, or the order so far and the
// call that cannot follow it. Acquires and releases must take turns, and those
// of a kind differ only in when they can happen. So it is best to place a call
// only when it is about to return, and, if the lock is then in the wrong state,
// to place before it the call of the other kind that will return soonest.
func alternate(calls []call) (order []int32, stuck int32) {
	order = make([]int32, 0, len(calls))
	// turn holds the unplaced calls that the lock's state allows, and other the rest.
	turn, other := &waiting{calls: calls}, &waiting{calls: calls}
	held := false
	place := func() {
		order = append(order, heap.Pop(turn).(int32))
		turn, other, held = other, turn, !held
	}
	for next := 0; next <= len(calls); next++ {
		now := checker.Never
		if next < len(calls) {
			now = calls[next].Invoke
		}
		for min(turn.deadline(), other.deadline()) < now {
			if turn.Len() == 0 {
				return order, other.indexes[0]
			}
			place()
		}
		switch {
		case next == len(calls):
		case calls[next].Op != held:
			heap.Push(turn, int32(next))
		default:
			heap.Push(other, int32(next))
		}
	}
	return order, -1
}

func explain(h *history.History, f *checker.Findings, calls []call, order []int32, stuck int32) {
	account := checker.Account{History: h}
	mention := func(i int32) string {
		return account.Mention(h.Events[calls[i].Invoke].F, calls[i].Invoke, calls[i].Return)
	}
	kind, text := "release-of-free-lock", ""
	switch {
	case len(order) == 0:
		text = fmt.Sprintf("The %s succeeded before any acquire that could have taken the lock began.", mention(stuck))
	case calls[stuck].Op:
		kind, text = "two-holders", fmt.Sprintf("The %s and the %s both took the lock, and no release can have come between them: "+
			"any that had begun by then is needed for an earlier acquire.", mention(order[len(order)-1]), mention(stuck))
	default:
		text = fmt.Sprintf("The %s and the %s both freed the lock, and no acquire can have come between them: "+
			"any that had begun by then is needed for an earlier release.", mention(order[len(order)-1]), mention(stuck))
	}
	account.Violate(f, history.Linearizable, kind, text)
}

// waiting is a heap of calls, with the one that returns soonest on top.
type waiting struct {
	calls   []call
	indexes []int32
}

func (w *waiting) deadline() int {
	if w.Len() == 0 {
		return checker.Never
	}
	return w.calls[w.indexes[0]].Return
}

func (w *waiting) Len() int { return len(w.indexes) }

func (w *waiting) Less(i, j int) bool {
	return w.calls[w.indexes[i]].Return < w.calls[w.indexes[j]].Return
}

func (w *waiting) Swap(i, j int) { w.indexes[i], w.indexes[j] = w.indexes[j], w.indexes[i] }

func (w *waiting) Push(index any) { w.indexes = append(w.indexes, index.(int32)) }

func (w *waiting) Pop() any {
	last := w.indexes[w.Len()-1]
	w.indexes = w.indexes[:w.Len()-1]
	return last
}
