package checker

import (
	"fmt"

	"github.com/zkhavoc/zkhavoc/history"
)

// Model is the sequential specification of an object with states S. An Op is
// one operation together with its result. The functions must be pure.
type Model[S, Op any] struct {
	// Init returns the first state. If it is nil, that is the zero S.
	Init func() S
	// Step returns the state after op, and whether op with that result is
	// possible in s. An operation that never returned needs no special care:
	// the search also tries leaving it out.
	Step func(s S, op Op) (S, bool)
	// Equal is needed when S cannot be compared with ==.
	Equal func(a, b S) bool
	// Hash, if set, gives equal states the same number. It speeds the search when
	// the same operations lead to many states, depending on their order.
	Hash func(s S) uint64
	// Unsure, if set, returns a state that stands for every state: it accepts
	// each sequence of operations that any state accepts. Decide can then refute
	// a long history from a short stretch of it.
	Unsure func() S
	// ReadOnly, if set, tells the operations that can be taken out of any valid
	// order, leaving it valid. Decide places those as soon as it can, which
	// spares it most of the search when there are many clients.
	ReadOnly func(op Op) bool
	// Describe and DescribeState label the page that View writes.
	Describe      func(op Op) string
	DescribeState func(s S) string
}

// Call is an operation with its place in the history.
type Call[Op any] struct {
	Op      Op
	Process history.Process
	// Invoke and Return are indexes of events. Return may be Never.
	Invoke, Return int
}

// complete returns m with defaults for what was left out.
func (m Model[S, Op]) complete() Model[S, Op] {
	if m.Init == nil {
		m.Init = func() (zero S) { return zero }
	}
	if m.Equal == nil {
		m.Equal = func(a, b S) bool { return any(a) == any(b) }
	}
	if m.Hash == nil {
		m.Hash = func(S) uint64 { return 0 }
	}
	if m.Describe == nil {
		m.Describe = func(op Op) string { return fmt.Sprint(op) }
	}
	if m.DescribeState == nil {
		m.DescribeState = func(s S) string { return fmt.Sprint(s) }
	}
	return m
}
