package harness

import (
	"cmp"
	"slices"
	"time"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
)

// This file has the ways in which a plan is made smaller.

// cutAfterViolation drops all that comes too late to matter.
func (k *shrinking) cutAfterViolation() {
	cut := k.best.Clone()
	slices.SortStableFunc(cut.Faults, func(a, b nemesis.Fault) int { return cmp.Compare(a.At, b.At) })
	cut.Faults = slices.DeleteFunc(cut.Faults, func(f nemesis.Fault) bool { return f.At.D() > k.violation.To })
	cut = fitted(cut)
	for _, end := range []history.Duration{cut.Options.Duration, max(cut.Options.Duration, roundUp(k.violation.To))} {
		if cut.Options.Duration = end; end < k.best.Options.Duration && k.try(cut) {
			return
		}
	}
}

// isolateFault tries no fault, and then each of the likeliest alone, at the
// start of a short run. Of those that suffice it takes the surest.
func (k *shrinking) isolateFault() {
	plan := k.best.Clone()
	faults := plan.Faults[max(0, len(plan.Faults)-40):]
	if plan.Faults = nil; len(faults) == 0 || k.try(plan) {
		k.cutAfterViolation()
		return
	}
	for _, f := range slices.Backward(faults) {
		f.At = leadIn
		plan.Faults = []nemesis.Fault{f}
		if k.adopt(fitted(plan), min(k.score+1, k.Trials)) && k.score == k.Trials {
			return
		}
	}
}

// removeFaults removes ever smaller stretches of faults, until none can go.
func (k *shrinking) removeFaults() {
	for size := max(len(k.best.Faults)/2, 1); size > 0; {
		removed := false
		for end := len(k.best.Faults); end > 0; end -= size {
			candidate := k.best.Clone()
			candidate.Faults = slices.Delete(candidate.Faults, max(0, end-size), end)
			removed = k.try(candidate) || removed
		}
		if size > 1 || !removed {
			size /= 2
		}
	}
}

// closeGaps removes the idle time before each fault, and after the last.
func (k *shrinking) closeGaps() {
	var busyUntil history.Duration
	for i := 0; i < len(k.best.Faults); i++ {
		gap := k.best.Faults[i].At - busyUntil - leadIn
		for gap > leadIn/2 && !k.try(shifted(k.best, i, -gap)) {
			gap = history.Duration((gap.D() / 2).Truncate(time.Millisecond))
		}
		busyUntil = max(busyUntil, roundUp(k.best.Faults[i].End()))
	}
	if short := fitted(k.best); short.Options.Duration < k.best.Options.Duration {
		k.try(short)
	}
}

// with returns the best plan with one fault changed, and time enough for it.
func (k *shrinking) with(i int, change func(*nemesis.Fault)) nemesis.Plan {
	plan := k.best.Clone()
	change(&plan.Faults[i])
	plan.Options.Duration = max(plan.Options.Duration, roundUp(plan.Faults[i].End()))
	return plan
}

// aimBetter replaces luck with aim: a fault that happened to hit the holder, or a
// create, or to last just long enough, is made to.
func (k *shrinking) aimBetter() {
	timeout := k.best.Options.SessionTimeout
	changes := []func(*nemesis.Fault){
		func(f *nemesis.Fault) { f.Client, f.When = nemesis.Holder, "" },
		func(f *nemesis.Fault) { f.Client, f.When, f.Busy = nemesis.Holder, "", true },
		func(f *nemesis.Fault) { f.Client, f.When, f.Busy = nemesis.Waiter, "", false },
	}
	for _, when := range []string{"after-create", "before-delete", "after-delete", "before-create", "after-list", "after-set", "after-read"} {
		changes = append(changes, func(f *nemesis.Fault) { f.Client, f.When, f.Busy = nemesis.Any, when, false })
	}
	changes = append(changes, func(f *nemesis.Fault) {
		if f.For > 0 {
			f.For = max(f.For, 2*timeout)
		}
	})
	// Many a fault does its harm by breaking a connection at just the wrong time.
	for _, precise := range []nemesis.Fault{
		{Kind: nemesis.LostReply, When: "after-create"}, {Kind: nemesis.LostReply, When: "after-delete"},
		{Kind: nemesis.LostReply, When: "after-set"}, {Kind: nemesis.LostRequest, When: "before-delete"},
		{Kind: nemesis.LostReply, When: "after-create", For: timeout / 2},
	} {
		changes = append(changes, func(f *nemesis.Fault) {
			precise.At = f.At
			*f = precise
		})
	}
	for i := range min(len(k.best.Faults), 4) {
		for _, change := range changes {
			if candidate := k.with(i, change); k.score < k.Trials && candidate.Faults[i] != k.best.Faults[i] {
				k.adopt(candidate, min(k.score+2, k.Trials))
			}
		}
	}
}

// avoidPauses replaces a pause with a broken connection where that fails as
// surely. A pause ends in a race among the client's goroutines, which the
// simulator always settles one way and a real machine may not.
func (k *shrinking) avoidPauses() {
	for i := range k.best.Faults {
		for _, when := range []string{"after-create", "after-watch"} {
			if k.best.Faults[i].Kind == nemesis.Pause && k.score > 0 {
				k.adopt(k.with(i, func(f *nemesis.Fault) {
					*f = nemesis.Fault{At: f.At, Kind: nemesis.Reset, When: when, Mode: nemesis.Silent, For: 2 * k.best.Options.SessionTimeout}
				}), k.score)
			}
		}
	}
}

// simplify takes out clients, and what each fault can do without.
func (k *shrinking) simplify() {
	for clients := 1; clients < k.best.Options.Clients; clients += 1 + clients/4 {
		fewer := k.best.Clone()
		fewer.Options.Clients = clients
		for i, f := range fewer.Faults {
			if f.Client.Number() > clients {
				fewer.Faults[i].Client = nemesis.Numbered(clients)
			}
		}
		k.try(fewer)
	}
	for i := range k.best.Faults {
		if k.best.Faults[i].Busy {
			k.try(k.with(i, func(f *nemesis.Fault) { f.Busy = false }))
		}
		if k.best.Faults[i].For > 0 && !k.try(k.with(i, func(f *nemesis.Fault) { f.For, f.Mode = 0, "" })) {
			k.shorten(i)
		}
	}
}

// shorten leaves a fault a quarter longer than it must be, since real servers
// are less punctual than simulated ones.
func (k *shrinking) shorten(i int) {
	long, shortest := k.best, k.best.Faults[i].For
	lasting := func(d history.Duration) nemesis.Plan { return k.with(i, func(f *nemesis.Fault) { f.For = d }) }
	for _, part := range []history.Duration{2, 4, 8} {
		for next := roundUp((shortest - shortest/part).D()); next < shortest && k.try(lasting(next)); next = roundUp((shortest - shortest/part).D()) {
			shortest = next
		}
	}
	if safe := min(roundUp(shortest.D()*5/4), long.Faults[i].For); safe > shortest {
		k.try(lasting(safe))
	}
}
