package havoctest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/nemesis"
)

// nameDivergence tells where two runs of a plan part, which they were seen to.
func (s *search) nameDivergence(ctx context.Context, plan nemesis.Plan) {
	difference := s.diverge(ctx, plan, s.attempts())
	if difference == "" {
		difference = "Further runs agreed with each other, so the cause may be state that the first run of a process sets up."
	}
	s.warnErratic(plan, difference)
}

func (s *search) warnErratic(plan nemesis.Plan, difference string) {
	s.erratic = true
	s.note("The code under test is not deterministic: two runs of one plan, with seed %d, differed. %s\n"+
		"Look for math/rand, the order of a map, state that outlives a run, or goroutines that share a connection.\n"+
		"Failures are real all the same, and a saved plan is tried %d times.", plan.Seed, difference, s.attempts())
}

// diverge runs a plan up to so many times, and describes the first event at which
// a history differs from the first, if any does.
func (s *search) diverge(ctx context.Context, plan nemesis.Plan, runs int) string {
	root := s.call.t.TempDir()
	defer os.RemoveAll(root)
	var first []string
	for i := range runs {
		r := s.runner.Run(ctx, harness.Job{Plan: plan, Dir: filepath.Join(root, strconv.Itoa(i)), Keep: harness.KeepAll})
		if r.Error != "" {
			break
		}
		text, err := os.ReadFile(filepath.Join(r.Dir, harness.HistoryFile))
		if err != nil {
			break
		}
		// The last is empty, which sets a shorter history apart from a longer.
		lines := strings.Split(string(text), "\n")
		if first == nil {
			first = lines
		}
		for n := range min(len(first), len(lines)) {
			if first[n] != lines[n] {
				return fmt.Sprintf("The first difference is event %d:\n    %s\n    %s", n, first[n], lines[n])
			}
		}
	}
	return ""
}
