// Package counter checks that a counter which starts at 0 and only goes up by one
// is linearizable. The values give the order, so nothing has to be searched, and
// increments of unknown outcome, which are all alike, need only be counted.
package counter

import (
	"fmt"
	"slices"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// The operations. Each has the counter's value after it on its OK.
const (
	Increment = "increment"
	Count     = "count"
)

type result struct {
	op    checker.Operation
	value int64
}

// Check is a checker.Func for linearizable.
func Check(h *history.History, f *checker.Findings) {
	sums, ok := acknowledged(h, f)
	if !ok {
		f.Doubt(history.Linearizable, "an increment or a count returned something other than an integer")
		return
	}
	var highest result
	floors, unknown := map[history.Process]result{}, 0
	lastSum, counted := -1, false
	for i, op := range checker.Steps(h) {
		e := &h.Events[i]
		switch {
		case e.F != Increment && e.F != Count:
		case e.Type == history.Invoke:
			if floors[e.Process] = highest; e.F == Increment && op.Outcome == history.Info {
				unknown++
			}
		case e.Type == history.OK:
			value, _ := e.Value.Int()
			floor := floors[e.Process]
			below, _ := slices.BinarySearch(sums, value+1)
			switch unexplained := value - int64(below); {
			case floor.value == 0 && (value < 0 || value == 0 && e.F == Increment):
				violate(h, f, "went-back", "The %s is too low for a counter that started at 0.", op)
			case value < floor.value || value == floor.value && e.F == Increment:
				violate(h, f, "went-back", "The %s began after the %s had returned.", op, floor.op)
			case unexplained > int64(unknown):
				violate(h, f, "too-high", fmt.Sprintf("The %%s is too high: %d increments were acknowledged with values up to it, "+
					"and only %d more had begun whose outcome is unknown.", below, unknown), op)
			case unexplained > 0 && value > highest.value && e.F == Count:
				f.Reach("count that includes an increment of unknown outcome")
			}
			if value > highest.value {
				highest = result{op, value}
			}
			if e.F == Increment {
				lastSum, counted = i, false
			} else if op.Invoke > lastSum {
				counted = true
			}
		}
	}
	if !counted {
		f.Doubt(history.Linearizable, "the counter was not read after its last increment")
	}
}

// acknowledged returns the increments' distinct results in order, and whether all
// results are integers.
func acknowledged(h *history.History, f *checker.Findings) (sums []int64, ok bool) {
	first := map[int64]checker.Operation{}
	for _, op := range checker.Operations(h) {
		if op.Outcome != history.OK {
			continue
		}
		e := &h.Events[op.Return]
		value, isInt := e.Value.Int()
		switch earlier, doubled := first[value]; {
		case e.F != Increment && e.F != Count:
		case !isInt:
			return nil, false
		case e.F == Count:
		case doubled:
			violate(h, f, "lost-increment", "The %s and the %s got the same value, so one of them was lost.", earlier, op)
		default:
			first[value], sums = op, append(sums, value)
		}
	}
	slices.Sort(sums)
	return sums, true
}

func violate(h *history.History, f *checker.Findings, kind, format string, ops ...checker.Operation) {
	checker.Accuse(h, f, history.Linearizable, kind, format, func(op checker.Operation) string {
		e := &h.Events[op.Return]
		return e.F + " that gave " + e.Value.String()
	}, ops...)
}
