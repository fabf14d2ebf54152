package checker

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/anishathalye/porcupine"
)

// guide spares Porcupine the orders that differ from another only in ways that
// cannot matter. If there is a valid order, then among those that use the
// fewest calls of unknown outcome there is one that keeps all three rules:
//
//  1. A read-only call goes as soon as it can. Moving it there disturbs nothing.
//  2. Of two equal calls that can go, the one that returns first goes first.
//     The two can trade places.
//  3. A call of unknown outcome makes a difference to the call after it.
//     Otherwise it can be left out.
type guide struct {
	// readers are the read-only calls that returned, in the order that they did.
	readers []int
	// twin holds, for each call, the equal one that returns just before it, or -1.
	twin []int
	// urgency lists all calls in the order that they return.
	urgency []int
}

// guided makes s follow a guide. Returns holds each call's true return, which a
// piece of a history may have put off to Never.
func (s *search[S, Op]) guided(returns func(call int) int) *search[S, Op] {
	g := &guide{twin: make([]int, len(s.calls)), urgency: make([]int, len(s.calls))}
	for i := range g.urgency {
		g.urgency[i] = i
	}
	slices.SortStableFunc(g.urgency, func(a, b int) int { return cmp.Compare(returns(a), returns(b)) })
	latest := map[any]int{}
	for _, i := range g.urgency {
		op := s.calls[i].Op
		if s.calls[i].Return != Never && s.model.ReadOnly != nil && s.model.ReadOnly(op) {
			g.readers = append(g.readers, i)
		}
		g.twin[i] = -1
		if reflect.ValueOf(op).Comparable() {
			if twin, ok := latest[op]; ok {
				g.twin[i] = twin
			}
			latest[op] = i
		}
	}
	s.guide = g
	return s
}

// guidedSearch is Search with a guide. The model must be complete.
func guidedSearch[S, Op any](model Model[S, Op], calls []Call[Op], budget Budget) Outcome {
	return newSearch(model, calls, budget).guided(func(i int) int { return calls[i].Return }).run()
}

// prioritize has Porcupine try the most urgent call first, and those of unknown
// outcome last. It tries calls in the order invoked, so they are backdated, and
// it falls to open to hold them until their true invocations.
// Porcupine then looks at every call in every position, which is too dear for a
// long piece.
func (g *guide) prioritize(ops []porcupine.Operation) {
	if len(ops) > 4*pieceCalls {
		return
	}
	for rank, i := range g.urgency {
		ops[i].Call = int64(rank - len(ops) - 2)
	}
}

// open reports whether a call can go next, as far as time tells.
func (s *search[S, Op]) open(at *position[S], call int) bool {
	return !s.placed[call] && s.calls[call].Invoke <= s.calls[s.due[at.explained]].Return
}

// allows applies the first two rules.
func (s *search[S, Op]) allows(at *position[S], call int) bool {
	if !at.surveyed {
		at.surveyed, at.reader = true, -1
		for _, reader := range s.guide.readers {
			if !s.open(at, reader) {
				continue
			}
			if after, ok := s.model.Step(at.state, s.calls[reader].Op); ok && s.model.Equal(after, at.state) {
				at.reader = reader
				break
			}
		}
	}
	if at.reader >= 0 {
		return call == at.reader
	}
	deadline := s.calls[s.due[at.explained]].Return
	for twin := s.guide.twin[call]; twin >= 0 && s.calls[twin].Return >= deadline; twin = s.guide.twin[twin] {
		if s.open(at, twin) {
			return false
		}
	}
	return true
}

// needless applies the third rule: it reports whether a call would have led to
// the same state without the one before it.
func (s *search[S, Op]) needless(at *position[S], call int, state S) bool {
	if at.without == nil {
		return false
	}
	same, ok := s.model.Step(*at.without, s.calls[call].Op)
	return ok && s.model.Equal(same, state)
}
