package checker

import (
	"iter"

	"github.com/zkhavoc/zkhavoc/history"
)

// Steps yields the index of every event in turn, with the operation that it
// begins or ends. For a fact, that is the zero Operation. A checker can so make
// one pass, and know at each invocation how it will turn out.
func Steps(h *history.History) iter.Seq2[int, Operation] {
	return func(yield func(int, Operation) bool) {
		ops, open := Operations(h), map[history.Process]Operation{}
		for i := range h.Events {
			var op Operation
			if e := &h.Events[i]; e.Process.IsClient() {
				var begun bool
				if e.Type == history.Invoke {
					op, ops = ops[0], ops[1:]
					open[e.Process] = op
				} else if op, begun = open[e.Process]; begun {
					delete(open, e.Process)
				} else {
					continue
				}
			}
			if !yield(i, op) {
				return
			}
		}
	}
}
