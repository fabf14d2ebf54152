package registertest

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/zkhavoc/zkhavoc/history"
)

// operation is the last event of one.
type operation struct {
	history.Event
	expected history.Value
	// needs counts the operations of its process that must come before it.
	needs int
}

type state struct {
	value     history.Value
	version   int64
	versioned bool
}

// apply is the register's specification.
func (s state) apply(op *operation) (state, bool) {
	if op.F != "write" && op.expected != s.value {
		// Had it been tried here it would have failed, which is one unknown outcome.
		return s, op.Type != history.OK
	}
	if s.value = op.Value; op.F != "read" && s.versioned {
		s.version++
	}
	if op.HasVersion && !s.versioned {
		s.version, s.versioned = op.Version, true
	}
	return s, !op.HasVersion || op.Version == s.version
}

// Linearizable judges a register that starts empty, with Porcupine used in the
// ordinary way. A timeout of 0 means none.
func Linearizable(h *history.History, timeout time.Duration) history.Verdict {
	return judge(operations(h), timeout, porcupine.Model{
		Init: func() any { return state{} },
		Step: func(s, op, _ any) (bool, any) {
			next, ok := s.(state).apply(op.(*operation))
			return ok, next
		},
	})
}

// ZooKeeper judges a small history of a register whose reads may be stale, and
// whose processes, at most 32, are its sessions. It asks for one order in which
// each process keeps its own, and in which a read may come before it was invoked.
func ZooKeeper(h *history.History) history.Verdict {
	type progress struct {
		state
		done [32]uint8
	}
	ops := operations(h)
	numbers := map[history.Process]history.Process{}
	for i := range ops {
		op := ops[i].Input.(*operation)
		if _, ok := numbers[op.Process]; !ok {
			numbers[op.Process] = history.Process(len(numbers))
		}
		if op.Process = numbers[op.Process]; op.F == "read" {
			ops[i].Call = -1
		}
	}
	return judge(ops, 0, porcupine.Model{
		Init: func() any { return progress{} },
		Step: func(s, input, _ any) (ok bool, _ any) {
			p, op := s.(progress), input.(*operation)
			if op.Type == history.OK {
				if int(p.done[op.Process]) != op.needs {
					return false, p
				}
				p.done[op.Process]++
			}
			p.state, ok = p.apply(op)
			return ok, p
		},
	})
}

func judge(ops []porcupine.Operation, timeout time.Duration, model porcupine.Model) history.Verdict {
	switch porcupine.CheckOperationsTimeout(model, ops, timeout) {
	case porcupine.Ok:
		return history.Passed
	case porcupine.Illegal:
		return history.Failed
	}
	return history.Unknown
}

func operations(h *history.History) []porcupine.Operation {
	var ops []porcupine.Operation
	invoked, succeeded := map[history.Process]int{}, map[history.Process]int{}
	add := func(e history.Event, i int) {
		defer delete(invoked, e.Process)
		if e.Type == history.Fail || e.Type != history.OK && e.F == "read" {
			return
		}
		op, end := &operation{Event: e, expected: e.Value, needs: succeeded[e.Process]}, int64(math.MaxInt64)
		if pair, _ := e.Value.List(); e.F == "cas" {
			op.expected, op.Value = pair[0], pair[1]
		}
		if e.Type == history.OK {
			end = int64(i)
			succeeded[e.Process]++
		}
		ops = append(ops, porcupine.Operation{Input: op, Call: int64(invoked[e.Process]), Return: end})
	}
	for i, e := range h.Events {
		if e.Type == history.Invoke {
			invoked[e.Process] = i
		} else {
			add(e, i)
		}
	}
	for _, i := range slices.Sorted(maps.Values(invoked)) {
		add(h.Events[i], i)
	}
	return ops
}
