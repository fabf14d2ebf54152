package suite

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
)

// shrinkTime bounds the shrinking of one failure. Under a budget, so does a
// quarter of what is left of that.
const shrinkTime = time.Minute

// shrink shrinks the first run of each unexpected kind of failure, in the
// simulator. A failure that does not show there, or that there is no time or disk
// for, stays as it was found: its verdict is in the journal already.
func (r *running) shrink(ctx context.Context, t *track) {
	for _, failure := range t.Unexpected() {
		name, limit := history.FailureName(failure.Violation), shrinkTime
		if r.Budget > 0 {
			limit = min(limit, r.left()/4)
		}
		if t.shrinkTried[name] || t.Shrunk[name] != nil || failure.First.Dir == "" || limit <= 0 || ctx.Err() != nil {
			continue
		}
		t.shrinkTried[name] = true
		if v := r.Simulator(&t.CaseSpec); v.Virtual {
			shrinkFailure(ctx, v, t.Case, &failure, limit)
			r.folder.findShrunk(t.Case)
		}
	}
}

func shrinkFailure(ctx context.Context, v Venue, c *history.Case, failure *history.Failure, limit time.Duration) {
	plan, err := nemesis.ReadFile(filepath.Join(failure.First.Dir, harness.PlanFile), nil)
	if err != nil {
		return
	}
	plan.Options.Driver = c.Options.Driver
	simulated := v.Run(ctx, harness.Job{Plan: plan})
	i := slices.IndexFunc(simulated.Violations, failure.Violation.SameKind)
	if i < 0 {
		return
	}
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	// Whatever stops it, the shrinker returns a plan that has failed.
	small, _ := harness.ThoroughShrinker(v, v.Parallel).Shrink(limited, plan, simulated.Violations[i])
	dir := shrunkDir(failure)
	if ctx.Err() != nil || os.RemoveAll(dir) != nil {
		return
	}
	result := v.Run(ctx, harness.Job{Plan: small, Dir: dir, Keep: harness.KeepAll, Reproduce: replayCommand(c, dir)})
	if !slices.ContainsFunc(result.Violations, failure.Violation.SameKind) {
		_ = os.RemoveAll(dir)
	}
}
