package checker

import (
	"cmp"
	"slices"

	"github.com/zkhavoc/zkhavoc/history"
)

const (
	pieceCalls   = 256
	carriedCalls = 256
	// refill is the steps that Decide earns back for each call it gets past, so
	// that a history is never undecided for its length alone.
	refill = 1000
)

// Decide is Search for long histories. It gives Porcupine a few hundred calls
// at a time, and goes on from the order found; when that leads nowhere it goes
// back, twice as far each time. A pass is therefore one whole valid order. A
// failure is shown from the very start, or from the model's Unsure state.
// The calls must be in the order invoked.
func Decide[S, Op any](model Model[S, Op], calls []Call[Op], budget Budget) Outcome {
	return decide(model.complete(), calls, cmp.Or(budget, DefaultBudget), pieceCalls)
}

// cut is a moment up to which an order has been found.
type cut[S any] struct {
	state S
	// next is the first call invoked after the cut, and open are the earlier
	// ones that the order leaves for later.
	next int
	open []int
}

type pieces[S, Op any] struct {
	model      Model[S, Op]
	calls      []Call[Op]
	left, used Budget
	// overlap is how many calls of each order the next piece may arrange anew.
	overlap int
}

func decide[S, Op any](model Model[S, Op], calls []Call[Op], budget Budget, size int) Outcome {
	p := &pieces[S, Op]{model: model, calls: calls, left: budget, overlap: size / 4}
	cuts := []cut[S]{{state: model.Init()}}
	for end := 0; end < len(calls); {
		end = min(end+size, len(calls))
		for back := 1; ; back *= 2 {
			from := cuts[len(cuts)-1]
			next, out := p.advance(from, end)
			if out.Verdict == history.Passed {
				cuts = append(cuts, next)
				break
			}
			// The first failure mostly means a wrong guess just before the cut.
			if len(cuts) > 1 && back > 1 || out.Verdict == history.Unknown {
				if stuck, refuted := p.refute(out.Stuck, end-from.next); refuted {
					return Outcome{Verdict: history.Failed, Stuck: stuck, Steps: p.used}
				}
			}
			if len(cuts) == 1 || out.Verdict == history.Unknown {
				out.Steps = p.used
				return out
			}
			cuts = cuts[:max(1, len(cuts)-back)]
		}
		p.left = min(budget, p.left+Budget(size)*refill)
	}
	return Outcome{Verdict: history.Passed, Steps: p.used}
}

// share returns a part of the budget that is left. It is never zero, which
// would mean the default.
func (p *pieces[S, Op]) share(quarters Budget) Budget { return max(1, p.left/4*quarters) }

func (p *pieces[S, Op]) charge(out Outcome) { p.left, p.used = p.left-out.Steps, p.used+out.Steps }

// advance looks for an order that leads from a cut to the invocation of call end.
func (p *pieces[S, Op]) advance(from cut[S], end int) (cut[S], Outcome) {
	members := slices.Grow(slices.Clone(from.open), end-from.next)
	for i := from.next; i < end; i++ {
		members = append(members, i)
	}
	piece := make([]Call[Op], len(members))
	for i, member := range members {
		piece[i] = p.calls[member]
		if end < len(p.calls) && piece[i].Return >= p.calls[end].Invoke {
			piece[i].Return = Never
		}
	}
	model := p.model
	model.Init = func() S { return from.state }
	s := newSearch(model, piece, p.share(3)).guided(func(i int) int { return p.calls[members[i]].Return })
	out := s.run()
	p.charge(out)
	if out.Verdict != history.Passed {
		out.Stuck = members[out.Stuck]
		return cut[S]{}, out
	}
	// The end of the order was chosen blind to what follows, so it is left open.
	next, kept := cut[S]{state: from.state, next: end}, max(0, len(s.path)-p.overlap)
	for _, i := range s.path[:kept] {
		next.state, _ = model.Step(next.state, piece[i].Op)
	}
	for _, i := range s.path[kept:] {
		s.placed[i] = false
	}
	for i, member := range members {
		if !s.placed[i] {
			next.open = append(next.open, member)
		}
	}
	next.open = p.thin(next.open)
	return next, out
}

// thin drops the oldest calls of unknown outcome, once there are too many to
// carry from piece to piece. No order needs to have them, and no failure is
// concluded from a cut.
func (p *pieces[S, Op]) thin(open []int) []int {
	excess := -carriedCalls
	for _, i := range open {
		if p.calls[i].Return == Never {
			excess++
		}
	}
	return slices.DeleteFunc(open, func(i int) bool {
		if p.calls[i].Return != Never {
			return false
		}
		excess--
		return excess >= 0
	})
}

// refute looks at ever longer stretches that end with the return of the stuck
// call, for one that is impossible whatever came before it.
func (p *pieces[S, Op]) refute(stuck, longest int) (int, bool) {
	for length := 2; p.model.Unsure != nil && length <= 2*longest; length *= 4 {
		model, calls, members := stretch(p.model, p.calls, p.calls[max(0, stuck-length)].Invoke, p.calls[stuck].Return)
		out := guidedSearch(model, calls, p.share(2))
		p.charge(out)
		if out.Verdict == history.Failed {
			return members[out.Stuck], true
		}
		if out.Verdict == history.Unknown {
			break
		}
	}
	return 0, false
}
