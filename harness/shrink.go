package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
)

// Shrinker looks for the smallest plan that fails in the same way.
//
// The very smallest often fails by luck of timing, and would not on real
// servers. So a plan is also tried with other seeds, and is made no smaller than
// it can be without failing less often.
type Shrinker struct {
	Runner   Runner
	Parallel int
	// Trials is the number of other seeds, and Retries the number of other
	// timings that a candidate gets before it is given up. Where runs are
	// slow, leave both 0.
	Trials, Retries int
	// Progress, if set, is told of each smaller plan.
	Progress func(nemesis.Plan)
}

// ThoroughShrinker returns the Shrinker for a runner whose runs are cheap.
func ThoroughShrinker(runner Runner, parallel int) Shrinker {
	return Shrinker{Runner: runner, Parallel: parallel, Trials: 16, Retries: 3}
}

// Shrink returns a plan with the same seed that breaks the same property in the
// same way as the violation, which the given plan must show. If ctx ends, it
// returns the smallest so far with ErrInterrupted.
func (s Shrinker) Shrink(ctx context.Context, plan nemesis.Plan, v history.Violation) (nemesis.Plan, error) {
	k := &shrinking{Shrinker: s, ctx: ctx, best: plan, violation: v}
	k.cutAfterViolation()
	k.isolateFault()
	k.removeFaults()
	k.closeGaps()
	if k.score < k.Trials {
		k.score = k.rate(k.best, 0)
	}
	k.aimBetter()
	k.avoidPauses()
	k.simplify()
	k.removeFaults()
	k.closeGaps()
	k.cutAfterViolation()
	if ctx.Err() != nil {
		return k.best, ErrInterrupted
	}
	return k.best, k.err
}

type shrinking struct {
	Shrinker
	ctx  context.Context
	best nemesis.Plan
	// violation is as best shows it.
	violation history.Violation
	// score is the number of trials in which best fails, once that is measured.
	score int
	// errorsInARow tells a broken backend from a candidate that broke a run.
	errorsInARow int
	err          error
}

// leadIn is the healthy time that a shrunk plan keeps before its first fault.
const leadIn = history.Duration(time.Second)

// run returns the violations of the wanted kind that the plans show. It gives up
// once so many plans have shown none that fewer than needed could.
func (k *shrinking) run(needed int, plans ...nemesis.Plan) (found []history.Violation) {
	jobs := func(yield func(Job) bool) {
		for _, plan := range plans {
			if k.err != nil || !yield(Job{Plan: plan}) {
				return
			}
		}
	}
	var possible atomic.Int32
	possible.Store(int32(len(plans)))
	// Runs under way are left to finish: abandoning one costs a worker its life.
	worthwhile := RunnerFunc(func(ctx context.Context, job Job) (r history.Result) {
		if int(possible.Load()) >= needed {
			r = k.Runner.Run(ctx, job)
		}
		if !slices.ContainsFunc(r.Violations, k.violation.SameKind) {
			possible.Add(-1)
		}
		return r
	})
	err := Sweep(k.ctx, worthwhile, k.Parallel, jobs, func(_ Job, r *history.Result) error {
		if r.Error != "" {
			if k.errorsInARow++; k.errorsInARow > 20 {
				return errors.New(r.Error)
			}
		} else if r.Verdict != "" {
			k.errorsInARow = 0
		}
		if i := slices.IndexFunc(r.Violations, k.violation.SameKind); i >= 0 {
			found = append(found, r.Violations[i])
		}
		return nil
	})
	if err != nil {
		k.err = fmt.Errorf("shrink: %w", err)
		return nil
	}
	return found
}

// rate counts the trials in which a plan fails. A count below needed may be too low.
func (k *shrinking) rate(plan nemesis.Plan, needed int) int {
	trials := make([]nemesis.Plan, k.Trials)
	for i := range trials {
		trials[i] = plan
		trials[i].Seed += uint64(i+1) * 0x9e3779b9
	}
	return len(k.run(needed, trials...))
}

// failing returns the candidate, or the same with its faults a little later, if
// that fails.
func (k *shrinking) failing(candidate nemesis.Plan) (nemesis.Plan, *history.Violation) {
	for retry := 0; retry <= k.Retries && candidate.Check() == nil; retry++ {
		if found := k.run(0, candidate); len(found) == 1 {
			return candidate, &found[0]
		}
		if len(candidate.Faults) == 0 {
			break
		}
		candidate = shifted(candidate, 0, history.Duration(37*time.Millisecond))
	}
	return candidate, nil
}

// adopt takes the candidate for the best if it fails, and in enough trials.
func (k *shrinking) adopt(candidate nemesis.Plan, needed int) bool {
	candidate, v := k.failing(candidate)
	if v == nil {
		return false
	}
	if needed > 0 {
		score := k.rate(candidate, needed)
		if score < needed {
			return false
		}
		k.score = score
	}
	if k.best, k.violation = candidate, *v; k.Progress != nil {
		k.Progress(candidate)
	}
	return true
}

// try adopts a candidate that fails as often as the best. A plan that fails by
// luck anyway is only made smaller.
func (k *shrinking) try(candidate nemesis.Plan) bool {
	if k.score <= k.Trials/2 {
		return k.adopt(candidate, 0)
	}
	return k.adopt(candidate, k.score)
}

// shifted moves the faults from the given one on, and the end, by so much.
func shifted(plan nemesis.Plan, from int, by history.Duration) nemesis.Plan {
	plan = plan.Clone()
	for i := from; i < len(plan.Faults); i++ {
		plan.Faults[i].At += by
	}
	plan.Options.Duration += by
	return plan
}

// fitted ends a plan a little after its last fault.
func fitted(plan nemesis.Plan) nemesis.Plan {
	plan.Options.Duration = leadIn
	for _, f := range plan.Faults {
		plan.Options.Duration = max(plan.Options.Duration, roundUp(f.End()+time.Second/2))
	}
	return plan
}

func roundUp(d time.Duration) history.Duration {
	const step = 100 * time.Millisecond
	return history.Duration((d + step - 1).Truncate(step))
}
