package checker

import "github.com/zkhavoc/zkhavoc/history"

// stretchState is a model's state in a stretch of history, once that has begun.
type stretchState[S any] struct {
	state S
	begun bool
}

// stretchOp is a model's operation, or the mark at which the stretch begins.
type stretchOp[Op any] struct {
	op   Op
	mark bool
}

// stretch returns the part of a history between two events as a problem of its
// own, which is linearizable if the whole is. It starts in the Unsure state. A
// call that is under way at from may go before a mark placed there, where it has
// no effect; one still under way at to need not happen. Members holds each
// call's index in the whole.
func stretch[S, Op any](m Model[S, Op], calls []Call[Op], from, to int) (model Model[stretchState[S], stretchOp[Op]], part []Call[stretchOp[Op]], members []int) {
	model = Model[stretchState[S], stretchOp[Op]]{
		Init: func() stretchState[S] { return stretchState[S]{state: m.Unsure()} },
		Step: func(s stretchState[S], op stretchOp[Op]) (stretchState[S], bool) {
			if !s.begun {
				return stretchState[S]{s.state, op.mark}, true
			}
			next, ok := m.Step(s.state, op.op)
			return stretchState[S]{next, true}, ok
		},
		Equal:    func(a, b stretchState[S]) bool { return a.begun == b.begun && m.Equal(a.state, b.state) },
		Hash:     func(s stretchState[S]) uint64 { return m.Hash(s.state) },
		ReadOnly: func(op stretchOp[Op]) bool { return !op.mark && m.ReadOnly != nil && m.ReadOnly(op.op) },
		Describe: func(op stretchOp[Op]) string {
			if op.mark {
				return "earlier history left out"
			}
			return m.Describe(op.op)
		},
		DescribeState: func(s stretchState[S]) string { return m.DescribeState(s.state) },
	}
	part = []Call[stretchOp[Op]]{{Op: stretchOp[Op]{mark: true}, Process: history.Harness, Invoke: from - 1, Return: from - 1}}
	members = []int{-1}
	for i, c := range calls {
		if c.Invoke > to {
			break
		}
		if c.Return < from {
			continue
		}
		if c.Return > to {
			c.Return = Never
		}
		part = append(part, Call[stretchOp[Op]]{stretchOp[Op]{op: c.Op}, c.Process, c.Invoke, c.Return})
		members = append(members, i)
	}
	return model, part, members
}
