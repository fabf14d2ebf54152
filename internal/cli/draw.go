package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/harness/suite"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/reports"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// drawRun draws the page of a run that was saved in r.Dir, there or into the
// folder given.
func drawRun(r *history.Result, into string) error {
	run := reports.Run{Result: r}
	h, err := history.ReadFile(filepath.Join(r.Dir, harness.HistoryFile))
	// A run that went wrong may have stopped before its first event.
	if err != nil && r.Error == "" {
		return err
	}
	if err == nil {
		run.History = h
		if w, err := workloads.Builtin().Find(r.Recipe); err == nil && w.View != nil && r.Error == "" {
			run.Porcupine = func(out io.Writer) error { return w.View(out, h, r.Violations) }
		}
	}
	if err := reports.WriteRun(cmp.Or(into, r.Dir), run); err != nil {
		return fmt.Errorf("draw the report of %s: %w", r.Dir, err)
	}
	return nil
}

// examplesOf returns the first run of each kind of failure, and the first with no
// verdict, if they were kept.
func examplesOf(s *history.Summary) (examples []*history.Result) {
	for i := range s.Failures {
		examples = append(examples, &s.Failures[i].First)
	}
	return slices.DeleteFunc(append(examples, s.Trouble), func(r *history.Result) bool { return r == nil || r.Dir == "" })
}

func drawExamples(s *history.Summary) error { return drawRuns(examplesOf(s)) }

// drawRuns draws each run once, in its own folder.
func drawRuns(runs []*history.Result) error {
	var drawing errgroup.Group
	drawing.SetLimit(runtime.GOMAXPROCS(0))
	drawn := map[string]bool{}
	for _, r := range runs {
		if !drawn[r.Dir] {
			drawn[r.Dir] = true
			drawing.Go(func() error { return drawRun(r, "") })
		}
	}
	return drawing.Wait()
}

// drawSuite draws the examples of a suite's cases, and then its own outputs. A run
// that cannot be drawn does not keep the verdict from being written.
func drawSuite(f *suite.Folder) error {
	var runs []*history.Result
	for i := range f.Suite.Cases {
		c := &f.Suite.Cases[i]
		runs = slices.AppendSeq(append(runs, examplesOf(&c.Summary)...), maps.Values(c.Shrunk))
	}
	return errors.Join(drawRuns(runs), reports.WriteSuite(f.Dir, f.Suite))
}
