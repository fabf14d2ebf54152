package checker

import (
	"fmt"
	"html"
	"io"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/zkhavoc/zkhavoc/history"
)

const (
	// viewCalls is about as many calls as a browser draws without delay.
	viewCalls  = 200
	viewBudget = DefaultBudget / 10
)

// ViewAround is View for a history of any length. It draws the stretch that
// leads to the given event, or the first calls if that is near the start. A
// model with no Unsure state is always drawn from the start. The calls must be
// in the order invoked.
func ViewAround[S, Op any](w io.Writer, model Model[S, Op], calls []Call[Op], event int) error {
	at, _ := slices.BinarySearchFunc(calls, event, func(c Call[Op], event int) int { return c.Invoke - event })
	end := min(len(calls), max(viewCalls, at+viewCalls/20))
	if end > viewCalls && model.Unsure != nil {
		last := Never - 1
		if end < len(calls) {
			last = calls[end].Invoke - 1
		}
		m, part, _ := stretch(model.complete(), calls, calls[end-viewCalls].Invoke, last)
		// Of a long run's many unknown outcomes, the latest have to do.
		return View(w, m, append(part[:1], part[max(1, len(part)-2*viewCalls):]...))
	}
	first := slices.Clone(calls[:min(len(calls), viewCalls)])
	for i := range first {
		if len(calls) > viewCalls && first[i].Return >= calls[viewCalls].Invoke {
			first[i].Return = Never
		}
	}
	return View(w, model, first)
}

// View writes Porcupine's page about the calls: a timeline with the longest
// valid orders. The page is self-contained, and descriptions stay text.
func View[S, Op any](w io.Writer, model Model[S, Op], calls []Call[Op]) error {
	model = model.complete()
	s := newSearch(model, calls, viewBudget)
	ops := s.operations()
	end := 0
	for _, c := range calls {
		end = max(end, c.Invoke+1)
		if c.Return != Never {
			end = max(end, c.Return+1)
		}
	}
	// A process gets a new row after a call that never returned, which would
	// otherwise be drawn over its later ones.
	rows, used := map[history.Process]int{}, 0
	for i, c := range calls {
		if _, ok := rows[c.Process]; !ok {
			rows[c.Process] = used
			used++
		}
		ops[i].ClientId, ops[i].Metadata = rows[c.Process], c.Process
		if c.Return == Never {
			ops[i].Return = int64(end)
			delete(rows, c.Process)
		}
	}
	_, info := porcupine.CheckOperationsVerbose(s.porcupineModel(), ops, 0)
	err := porcupine.Visualize(porcupine.Model{
		Init: func() any { return &position[S]{state: model.Init()} },
		// The orders are valid but for calls at the end that never happened.
		Step: func(state, input, _ any) (bool, any) {
			if next, ok := model.Step(state.(*position[S]).state, calls[input.(int)].Op); ok {
				return true, &position[S]{state: next}
			}
			return true, state
		},
		// The page sets operations as text, but states and metadata as HTML.
		DescribeOperation: func(input, _ any) string { return model.Describe(calls[input.(int)].Op) },
		DescribeState: func(state any) string {
			return html.EscapeString(model.DescribeState(state.(*position[S]).state))
		},
		DescribeOperationMetadata: func(process any) string { return fmt.Sprint("process ", process) },
	}, info, w)
	if err != nil {
		return fmt.Errorf("write Porcupine's view: %w", err)
	}
	return nil
}
