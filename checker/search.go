package checker

import (
	"cmp"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/zkhavoc/zkhavoc/history"
)

// Budget bounds a search, in steps of the model rather than in time, so that
// every machine gives the same verdict. Whatever the search remembers is
// charged too, a step for every 16 bytes, and so is looking through it. Zero
// means DefaultBudget.
type Budget int64

// DefaultBudget is a few seconds and at most 320 MB.
const DefaultBudget Budget = 20_000_000

const (
	bytesPerStep = 16
	// cacheEntryBytes is what Porcupine keeps for a position, its bit set aside.
	cacheEntryBytes = 192
	// missesPerStep is how many comparisons of unequal states cost a step.
	missesPerStep = 16
)

// positionCost is the charge for a position that Porcupine remembers.
func positionCost(calls int) Budget { return Budget(calls/8+cacheEntryBytes) / bytesPerStep }

// Outcome is the result of a search.
type Outcome struct {
	// Verdict is Unknown when the budget ran out.
	Verdict history.Verdict
	// Stuck is, unless the verdict is Passed, the index of the call whose return
	// the search could not get past.
	Stuck int
	// Steps is how much of the budget was used.
	Steps Budget
}

// Search asks Porcupine whether the calls are linearizable, all in one piece.
// Its memory is quadratic in their number: prefer Decide.
func Search[S, Op any](model Model[S, Op], calls []Call[Op], budget Budget) Outcome {
	return newSearch(model.complete(), calls, budget).run()
}

// search follows Porcupine's progress from inside the model, to charge the
// budget and to learn how far it got.
type search[S, Op any] struct {
	model        Model[S, Op]
	calls        []Call[Op]
	budget, used Budget
	positionCost Budget
	misses       int
	// due lists the calls that returned, in the order that they did.
	due []int
	// path is the order being tried, and placed tells which calls are in it.
	path   []int
	placed []bool
	// furthest is the position that has explained the most returns.
	furthest *position[S]
	// guide is nil if Porcupine is to try every order.
	guide *guide
}

// position is the state that Porcupine is given.
type position[S any] struct {
	state S
	// depth calls have been placed, among them the first explained of due.
	depth, explained int

	// The rest serves the guide. If the last call placed never returned, without
	// is the state before it.
	without *S
	// reader is, once surveyed, a read-only call that can go next, or -1.
	reader   int
	surveyed bool
}

func newSearch[S, Op any](model Model[S, Op], calls []Call[Op], budget Budget) *search[S, Op] {
	s := &search[S, Op]{
		model: model, calls: calls, budget: cmp.Or(budget, DefaultBudget),
		positionCost: positionCost(len(calls)),
		due:          make([]int, 0, len(calls)),
		placed:       make([]bool, len(calls)),
		furthest:     &position[S]{state: model.Init()},
	}
	for i := range calls {
		if calls[i].Return != Never {
			s.due = append(s.due, i)
		}
	}
	slices.SortFunc(s.due, func(a, b int) int { return cmp.Compare(calls[a].Return, calls[b].Return) })
	return s
}

func (s *search[S, Op]) run() Outcome {
	porcupine.CheckOperations(s.porcupineModel(), s.operations())
	if s.furthest.explained == len(s.due) {
		return Outcome{Verdict: history.Passed, Steps: s.used}
	}
	out := Outcome{Verdict: history.Failed, Stuck: s.due[s.furthest.explained], Steps: s.used}
	if s.used > s.budget {
		out.Verdict = history.Unknown
	}
	return out
}

func (s *search[S, Op]) operations() []porcupine.Operation {
	ops := make([]porcupine.Operation, len(s.calls))
	for i, c := range s.calls {
		ops[i] = porcupine.Operation{Input: i, Call: int64(c.Invoke), Return: int64(c.Return)}
	}
	if s.guide != nil {
		s.guide.prioritize(ops)
	}
	return ops
}

func (s *search[S, Op]) porcupineModel() porcupine.Model {
	start := s.furthest
	return porcupine.Model{
		Init: func() any { return start },
		Step: func(state, input, _ any) (bool, any) {
			next := s.step(state.(*position[S]), input.(int))
			return next != nil, next
		},
		Equal: func(a, b any) bool { return s.lookUp(a.(*position[S]), b.(*position[S])) },
		Hash:  func(at any) uint64 { return s.model.Hash(at.(*position[S]).state) },
	}
}

// lookUp compares a position with one in Porcupine's cache, which is all that
// Porcupine compares them for. One that is found there takes no more memory.
func (s *search[S, Op]) lookUp(at, cached *position[S]) (found bool) {
	if !s.same(at, cached) {
		if s.misses++; s.misses%missesPerStep == 0 {
			s.used++
		}
		return false
	}
	if s.used <= s.budget {
		s.used -= s.positionCost
	}
	return true
}

func (s *search[S, Op]) same(a, b *position[S]) bool {
	if a.without == nil || b.without == nil {
		return a.without == b.without && s.model.Equal(a.state, b.state)
	}
	return s.model.Equal(a.state, b.state) && s.model.Equal(*a.without, *b.without)
}

// step places a call after at, or returns nil if it cannot go there.
func (s *search[S, Op]) step(at *position[S], call int) *position[S] {
	if at.explained == len(s.due) {
		return at // What is left never returned, and need not have happened.
	}
	for _, undone := range s.path[at.depth:] {
		s.placed[undone] = false
	}
	if s.path = s.path[:at.depth]; !s.open(at, call) {
		return nil
	}
	// Refusing every step makes Porcupine unwind at once.
	if s.used++; s.used > s.budget || s.guide != nil && !s.allows(at, call) {
		return nil
	}
	state, ok := s.model.Step(at.state, s.calls[call].Op)
	if !ok || s.calls[call].Return == Never && s.model.Equal(state, at.state) || s.needless(at, call, state) {
		return nil
	}
	s.used += s.positionCost
	s.path, s.placed[call] = append(s.path, call), true
	next := &position[S]{state: state, depth: at.depth + 1, explained: at.explained}
	if s.guide != nil && s.calls[call].Return == Never {
		next.without = &at.state
	}
	for next.explained < len(s.due) && s.placed[s.due[next.explained]] {
		next.explained++
	}
	if next.explained > s.furthest.explained {
		s.furthest = next
	}
	return next
}
