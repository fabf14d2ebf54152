package havoctest

import (
	"context"
	"fmt"
	"reflect"
	"runtime/debug"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/stacks"
)

// Call is an operation that happened, or may have. Those that certainly did not
// are left out.
type Call[In, Out any] struct {
	// Client counts from 1, and is 0 for the Last operations.
	Client int
	In     In
	// Out is the zero value if the outcome is Unknown.
	Out     Out
	Unknown bool
	// Invoke and Return order the calls: a ended before b began if a.Return <
	// b.Invoke. An Unknown call never ends.
	Invoke, Return int
}

func (o Operations[In, Out]) modelled() bool {
	return o.Model.Step != nil || o.Model.StepContext != nil
}

func (o Operations[In, Out]) check(h *history.History, f *checker.Findings) {
	var calls []Call[In, Out]
	for _, op := range slices.Concat(checker.ByKey(h, opDo)...) {
		e := &h.Events[op.Invoke]
		c := Call[In, Out]{Client: int(e.Client), In: decode[In](e.Value), Unknown: op.Outcome != history.OK, Invoke: op.Invoke, Return: op.Return}
		if !c.Unknown {
			c.Out = decode[Out](h.Events[op.Return].Value)
		}
		calls = append(calls, c)
	}
	if o.modelled() {
		o.checkModel(h, f, calls)
	}
	if o.Invariant != nil {
		defer doubtOnPanic(f, Invariant, "")
		if err := o.Invariant(calls); err != nil {
			f.Violate(h, Invariant, "false", err.Error)
		}
	}
}

func doubtOnPanic(f *checker.Findings, p history.Property, advice string) {
	if cause := recover(); cause != nil {
		f.Doubt(p, fmt.Sprintf("the test's own check panicked at %s: %v%s", stacks.PanicSite(string(debug.Stack())), cause, advice))
	}
}

func (o Operations[In, Out]) checkModel(h *history.History, f *checker.Findings, calls []Call[In, Out]) {
	all := make([]porcupine.Operation, len(calls))
	for i, c := range calls {
		all[i] = porcupine.Operation{ClientId: c.Client, Input: c.In, Call: int64(c.Invoke), Return: int64(c.Return)}
		if !c.Unknown {
			all[i].Output = c.Out
		}
	}
	parts := [][]porcupine.Operation{all}
	if o.Model.Partition != nil {
		parts = o.Model.Partition(all)
	}
	for _, part := range parts {
		consult(h, f, o.Model, part)
	}
}

// consult decides one part, within a budget that is the same on every machine.
func consult(h *history.History, f *checker.Findings, m porcupine.Model, part []porcupine.Operation) {
	calls := make([]checker.Call[*porcupine.Operation], len(part))
	for i := range part {
		op := &part[i]
		calls[i] = checker.Call[*porcupine.Operation]{Op: op, Process: history.Process(op.ClientId), Invoke: int(op.Call), Return: int(op.Return)}
	}
	slices.SortFunc(calls, func(a, b checker.Call[*porcupine.Operation]) int { return a.Invoke - b.Invoke })
	var panicked checker.Findings
	model := checker.Model[any, *porcupine.Operation]{Init: m.Init, Hash: m.Hash, Step: func(state any, op *porcupine.Operation) (next any, ok bool) {
		if panicked.Doubts != nil {
			return nil, false
		}
		// Porcupine calls this on a goroutine of its own.
		defer doubtOnPanic(&panicked, history.Linearizable, "; note that a Model's output is nil when the outcome is unknown")
		if m.StepContext != nil {
			ok, next = m.StepContext(context.Background(), state, op.Input, op.Output)
		} else {
			ok, next = m.Step(state, op.Input, op.Output)
		}
		return next, ok
	}}
	if model.Equal = m.Equal; m.Equal == nil {
		model.Equal = reflect.DeepEqual // Porcupine's == would panic on a slice or a map.
	}
	out := checker.Consult(f.Effort, model, calls)
	if f.Doubts = append(f.Doubts, panicked.Doubts...); panicked.Doubts != nil {
		return
	}
	switch out.Verdict {
	case history.Unknown:
		f.Doubt(history.Linearizable, "the search ran out of budget: mark the errors that are certain with ErrNotApplied, give the Model a Partition or a Hash, or use fewer clients")
	case history.Failed:
		explain(h, f, calls, out.Stuck)
	}
}

// explain names the call that no order accounts for, with the few before it.
func explain(h *history.History, f *checker.Findings, calls []checker.Call[*porcupine.Operation], stuck int) {
	const most = 3
	account := checker.Account{History: h}
	mention := func(c checker.Call[*porcupine.Operation]) string {
		what := h.Events[c.Invoke].Value.Brief()
		if c.Return != checker.Never {
			what += " giving " + h.Events[c.Return].Value.Brief()
		}
		return account.Mention(what, c.Invoke, c.Return)
	}
	text := "No order of the operations that the model allows accounts for " + mention(calls[stuck]) + "."
	var near []string
	for i := len(calls) - 1; i >= 0 && len(near) < most; i-- {
		if i != stuck && calls[i].Invoke < calls[stuck].Return {
			near = slices.Insert(near, 0, mention(calls[i]))
		}
	}
	if len(near) > 0 {
		text += " The last to begin before it returned: " + checker.Enumerate(near) + "."
	}
	account.Violate(f, history.Linearizable, "no-order", text)
}
