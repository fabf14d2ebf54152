package register

import (
	"fmt"
	"slices"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// conflict is a few calls that contradict each other.
type conflict struct {
	kind, explanation string
	account           checker.Account
}

// ref is the index of a call, as an argument of a conflict's format.
type ref int32

// conflict words a conflict. A ref or a value among the arguments is spelled
// out, and so is a list of refs.
func (r *register) conflict(kind, format string, args ...any) *conflict {
	c := &conflict{kind: kind, account: checker.Account{History: r.history}}
	mention := func(i ref) string {
		return c.account.Mention(r.describe(r.calls[i].Op), r.calls[i].Invoke, r.calls[i].Return)
	}
	words := slices.Clone(args)
	for i, arg := range args {
		switch arg := arg.(type) {
		case value:
			words[i] = r.name(arg)
		case ref:
			words[i] = mention(arg)
		case []ref:
			phrases := make([]string, len(arg))
			for j := range arg {
				phrases[j] = "the " + mention(arg[j])
			}
			words[i] = checker.Enumerate(phrases)
		}
	}
	c.explanation = fmt.Sprintf(format, words...)
	return c
}

func (r *register) name(v value) string { return r.values[v].Brief() }

func (r *register) describe(o op) string {
	text := "read of " + r.name(o.to)
	switch {
	case o.from == anything:
		text = "write of " + r.name(o.to)
	case o.writes:
		text = fmt.Sprintf("cas from %s to %s", r.name(o.from), r.name(o.to))
	}
	if o.versioned {
		text += fmt.Sprintf(" at version %d", o.version)
	}
	return text
}

// againstTime looks for two calls that cannot be in an order, because the
// second returned before the first began. The order must be the only possible
// one, but for reads of the same state, which must be in the order invoked.
// Reason says why it is.
func (r *register) againstTime(order []int32, reason string) *conflict {
	latest, began := none, -1
	for _, i := range order {
		if r.calls[i].Return < began {
			kind := "write-order"
			switch {
			case !r.calls[latest].Op.writes:
				kind = "stale-read"
			case !r.calls[i].Op.writes:
				kind = "future-read"
			}
			return r.conflict(kind, "The %s ended before the %s began, yet %s put them the other way round.", ref(i), ref(latest), reason)
		}
		if r.begins(i) > began {
			latest, began = i, r.begins(i)
		}
	}
	return nil
}

// conclude turns the outcome of a search into the result of decide.
func conclude[S any](r *register, model checker.Model[S, op], out checker.Outcome) (*conflict, int32) {
	switch out.Verdict {
	case history.Failed:
		return r.inexplicable(checker.Culprits(model, r.calls, out.Stuck)), none
	case history.Unknown:
		return nil, int32(out.Stuck)
	}
	return nil, none
}

func (r *register) inexplicable(culprits []int) *conflict {
	if len(culprits) == 1 {
		return r.conflict("no-order", "No order of the operations up to its end explains the %s.", ref(culprits[0]))
	}
	refs := make([]ref, len(culprits))
	for i, culprit := range culprits {
		refs[i] = ref(culprit)
	}
	return r.conflict("no-order", "No order of the operations explains %s together.", refs)
}

// doubt says where the budget ran out, and what would help.
func (r *register) doubt(stuck int32) string {
	help := ""
	switch {
	case r.effort.PorcupineAlone:
		help = ", or leave out --engine porcupine, which turns off every shortcut"
	case !r.versioned:
		help = ", or record a version on every ok, or write each value only once: either of those spares the search"
	case slices.ContainsFunc(r.calls, func(c call) bool { return returned(&c) && !c.Op.versioned }):
		help = ", or record a version on every ok, which spares the search"
	}
	return r.conflict("", "The search used up its budget at the %s. To get a verdict, raise --budget%s.", ref(stuck), help).explanation
}
