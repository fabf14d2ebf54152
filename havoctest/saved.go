package havoctest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
)

// save stores a plan under a name that no other plan gets.
func (s *search) save(b *broken) (path string, err error) {
	path = filepath.Join(s.dir, fmt.Sprintf("%s-%.8s.json", b.result.Violations[0].Property, b.plan.Digest()))
	if err := os.MkdirAll(s.dir, 0o777); err != nil {
		return "", err
	}
	return path, os.WriteFile(path, b.plan.Text(), 0o666)
}

func (s *search) replaySaved(ctx context.Context) error {
	entries, err := os.ReadDir(s.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("read the saved plans: %w", err)
	}
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && strings.EqualFold(filepath.Ext(name), ".json") && !strings.HasPrefix(name, ".") {
			if err := s.replay(ctx, filepath.Join(s.dir, name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// attempts is how often a plan is run before it is believed to pass. Code can
// look deterministic for several runs in a row, so simulated ones never stop early.
func (s *search) attempts() int {
	if s.virtual {
		return 30
	}
	return 3
}

// lengthening is the calm added to a shrunk plan that is too short to judge
// code that no longer fails.
const lengthening = history.Duration(20 * time.Second)

func (s *search) replay(ctx context.Context, path string) error {
	plan, err := nemesis.ReadFile(path, nil)
	if err != nil {
		return err
	}
	// The test may have been renamed, and it is the test that says what is promised.
	plan.Recipe, plan.Options.Require = s.workload.Name, s.options.Require
	var r history.Result
	for attempt := 1; attempt <= s.attempts(); attempt++ {
		tried := plan
		if r = s.runner.Run(ctx, harness.Job{Plan: tried}); r.Verdict == history.Unknown && r.Error == "" {
			tried.Options.Duration += lengthening
			r = s.runner.Run(ctx, harness.Job{Plan: tried})
		}
		switch {
		case ctx.Err() != nil:
			return harness.ErrInterrupted
		case r.Verdict == history.Failed:
			s.examine(ctx, tried)
			return fmt.Errorf("%s\nThe saved plan %s failed, in attempt %d of %d. It has %s%s\nRun it alone with:\n    %s",
				tell(&r), brief(path), attempt, s.attempts(), size(plan), faults(plan), s.call.command(planVariable, brief(path)))
		case r.Verdict == history.Unknown:
			return fmt.Errorf("the saved plan %s (delete it if it no longer fits the code): %w", brief(path), s.trouble(&r, planVariable, brief(path)))
		}
	}
	return nil
}
