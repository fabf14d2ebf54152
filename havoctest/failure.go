package havoctest

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
)

// report shrinks a failure, saves it, and returns the account of it.
func (s *search) report(ctx context.Context, found *broken) error {
	var text strings.Builder
	small := s.shrink(ctx, found)
	fmt.Fprintf(&text, "%s\nSeed %d failed.", tell(small.result), found.plan.Seed)
	if small != found {
		fmt.Fprintf(&text, " Its plan was shrunk from %s.", size(found.plan))
	}
	fmt.Fprintf(&text, " The plan has %s%s\n", size(small.plan), faults(small.plan))
	if path, err := s.save(small); err != nil {
		fmt.Fprintf(&text, "It could not be saved: %v\nRun the seed again with:\n    %s",
			err, s.call.command(seedsVariable, fmt.Sprint(found.plan.Seed)))
	} else {
		fmt.Fprintf(&text, "It is saved as %s, and runs first from now on: commit it.\nRun it alone with:\n    %s",
			brief(path), s.call.command(planVariable, brief(path)))
	}
	s.examine(ctx, small.plan)
	return errors.New(text.String())
}

// shrink returns the smallest plan that was seen to fail in the same way.
func (s *search) shrink(ctx context.Context, found *broken) *broken {
	shrinker := harness.Shrinker{Runner: s.runner, Parallel: s.parallel}
	if s.virtual {
		shrinker = harness.ThoroughShrinker(s.runner, s.parallel)
	}
	limited, cancel := context.WithTimeout(ctx, s.shrinkTime)
	defer cancel()
	v := found.result.Violations[0]
	small, err := shrinker.Shrink(limited, found.plan, v)
	if errors.Is(err, harness.ErrInterrupted) {
		s.note("Shrinking ran out of time; a longer Options.ShrinkTime may find a smaller plan.")
	} else if err != nil {
		s.note("Shrinking stopped early: %v", err)
	}
	for attempt := 0; attempt < s.attempts() && ctx.Err() == nil && small.Digest() != found.plan.Digest(); attempt++ {
		if r := s.runner.Run(ctx, harness.Job{Plan: small}); slices.ContainsFunc(r.Violations, v.SameKind) {
			return &broken{small, &r}
		}
	}
	return found
}

// examine looks whether a failing plan repeats, and keeps a run of it for
// go test -artifacts.
func (s *search) examine(ctx context.Context, plan nemesis.Plan) {
	if s.virtual && !s.erratic {
		if difference := s.diverge(ctx, plan, 3); difference != "" {
			s.warnErratic(plan, difference)
		}
	}
	if wanted := flag.Lookup("test.artifacts"); wanted == nil || wanted.Value.String() != "true" {
		return
	}
	for attempt := 1; attempt <= s.attempts() && ctx.Err() == nil; attempt++ {
		dir := filepath.Join(s.call.t.ArtifactDir(), fmt.Sprintf("run-%d-%d", s.call.number, attempt))
		if r := s.runner.Run(ctx, harness.Job{Plan: plan, Dir: dir, Keep: harness.KeepFailures}); r.Verdict == history.Failed {
			s.note("The history of a failing run is in %s.", r.Dir)
			return
		}
	}
}
