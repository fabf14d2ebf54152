package havoctest

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// search is the work of one call of Run. Its errors are what the test reports.
type search struct {
	call       call
	workload   *workloads.Workload
	options    history.Options
	seeds      harness.Seeds
	dir        string
	shrinkTime time.Duration

	runner   harness.Runner
	parallel int
	// virtual says that runs are cheap, and repeat if the code is deterministic.
	virtual bool

	// erratic says that the code has been caught not being deterministic.
	erratic bool
	notes   []string
}

func (s *search) note(format string, args ...any) {
	s.notes = append(s.notes, fmt.Sprintf(format, args...))
}

func (s *search) run(ctx context.Context) (err error) {
	if path := os.Getenv(planVariable); path != "" {
		if err = s.replay(ctx, path); err == nil {
			s.note("%s passed; no seeds were tried, since %s is set.", path, planVariable)
		}
		return err
	}
	if text := os.Getenv(seedsVariable); text == "" {
		err = s.replaySaved(ctx)
	} else if s.seeds, err = harness.ParseSeeds(text); err != nil {
		err = fmt.Errorf("%s: %w", seedsVariable, err)
	}
	if err != nil {
		return err
	}
	return s.sweep(ctx)
}

// broken stops a sweep at a run that broke a promise.
type broken struct {
	plan   nemesis.Plan
	result *history.Result
}

func (b *broken) Error() string { return tell(b.result) }

func (s *search) plan(seed uint64) nemesis.Plan {
	plan, _ := nemesis.Generate(s.workload.Name, seed, s.options) // The options have been checked.
	return plan
}

// twiceEvery is how often a seed is run twice, to see whether it repeats.
const twiceEvery = 16

func (s *search) sweep(ctx context.Context) error {
	jobs := func(yield func(harness.Job) bool) {
		for seed := range s.seeds.All() {
			job := harness.Job{Plan: s.plan(seed)}
			n := seed - s.seeds.First
			if twice := s.virtual && (n < 3 || n%twiceEvery == 0); !yield(job) || twice && !yield(job) {
				return
			}
		}
	}
	var (
		last, undecided *history.Result
		unsteady        *nemesis.Plan
		t               tally
	)
	err := harness.Sweep(ctx, s.runner, s.parallel, jobs, func(job harness.Job, r *history.Result) error {
		again := last != nil && last.Seed == r.Seed
		switch {
		case r.Error != "":
			return s.trouble(r, seedsVariable, strconv.FormatUint(r.Seed, 10))
		case r.Verdict == history.Failed:
			return &broken{job.Plan, r}
		case r.Verdict == history.Unknown && undecided == nil:
			// A later seed may show outright what is wrong.
			undecided = r
		}
		if !again {
			t.add(r)
		} else if last.Digest != r.Digest && unsteady == nil {
			unsteady = &job.Plan
		}
		last = r
		return nil
	})
	if unsteady != nil {
		s.nameDivergence(ctx, *unsteady)
	}
	switch b, isBroken := err.(*broken); { //nolint:errorlint // Sweep returns it as it is.
	case isBroken:
		return s.report(ctx, b)
	case err != nil:
		return err
	case undecided != nil:
		return s.trouble(undecided, seedsVariable, strconv.FormatUint(undecided.Seed, 10))
	}
	s.note("%s", t.passed(s.seeds, last))
	return nil
}

// trouble is the report of a run that has no verdict.
func (s *search) trouble(r *history.Result, variable, value string) error {
	what := "the run could not be made: " + r.Error
	if r.Error == "" {
		what = fmt.Sprintf("inconclusive, with seed %d: %s", r.Seed, r.Reason)
	}
	more := ""
	if r.Error != "" && s.virtual {
		more = fmt.Sprintf("\nAdd %s=1 to see the code's output, or to use a debugger.", inProcessVariable)
	}
	return fmt.Errorf("%s\nRun it again with:\n    %s%s", what, s.call.command(variable, value), more)
}
