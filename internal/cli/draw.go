package cli

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/zkhavoc/zkhavoc/harness"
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

// drawExamples draws the first run of each kind of failure, if it was kept.
func drawExamples(s *history.Summary) error {
	examples := map[string]*history.Result{}
	for i := range s.Failures {
		examples[s.Failures[i].First.Dir] = &s.Failures[i].First
	}
	if s.Trouble != nil {
		examples[s.Trouble.Dir] = s.Trouble
	}
	delete(examples, "")
	var drawing errgroup.Group
	drawing.SetLimit(runtime.GOMAXPROCS(0))
	for _, r := range examples {
		drawing.Go(func() error { return drawRun(r, "") })
	}
	return drawing.Wait()
}
