package checker

import (
	"math"
	"slices"

	"github.com/zkhavoc/zkhavoc/history"
)

// Never is the Return of an operation whose outcome is unknown. It may take
// effect at any time after its invocation, or not at all.
const Never = math.MaxInt

// Operation is an invocation with its completion, as indexes of events.
type Operation struct {
	Invoke int
	// Return is the OK or the Fail, or Never if the Outcome is Info.
	Return  int
	Outcome history.Type
}

// Operations pairs the clients' invocations with their completions, in the
// order invoked. One that never completed has the outcome Info.
func Operations(h *history.History) []Operation {
	n := h.Count()
	ops := make([]Operation, 0, max(0, n.OK+n.Fail+n.Info))
	open := map[history.Process]int{}
	for i := range h.Events {
		e := &h.Events[i]
		if !e.Process.IsClient() {
			continue
		}
		if e.Type == history.Invoke {
			open[e.Process] = len(ops)
			ops = append(ops, Operation{Invoke: i, Return: Never, Outcome: history.Info})
		} else if at, ok := open[e.Process]; ok {
			delete(open, e.Process)
			if e.Type != history.Info {
				ops[at].Return, ops[at].Outcome = i, e.Type
			}
		}
	}
	return ops
}

// ByKey returns the operations that may have happened and whose F is one of
// names: a list for each key, in the order that the keys first appear.
func ByKey(h *history.History, names ...string) [][]Operation {
	ops := slices.DeleteFunc(Operations(h), func(op Operation) bool {
		return op.Outcome == history.Fail || !slices.Contains(names, h.Events[op.Invoke].F)
	})
	if len(ops) == 0 {
		return nil
	}
	first := h.Events[ops[0].Invoke].Key
	if !slices.ContainsFunc(ops, func(op Operation) bool { return h.Events[op.Invoke].Key != first }) {
		return [][]Operation{ops}
	}
	var lists [][]Operation
	listOf := map[string]int{}
	for _, op := range ops {
		key := h.Events[op.Invoke].Key
		at, ok := listOf[key]
		if !ok {
			at, listOf[key], lists = len(lists), len(lists), append(lists, nil)
		}
		lists[at] = append(lists[at], op)
	}
	return lists
}
