package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fatih/color"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/reports"
)

// console shows results. With --json they alone go to standard output, and all
// words to standard error.
type console struct {
	// records is nil without --json.
	records     *json.Encoder
	words, side io.Writer
	bar         *progressbar.ProgressBar
}

func newConsole(cmd *cobra.Command, asJSON bool) *console {
	c := &console{words: cmd.OutOrStdout(), side: cmd.ErrOrStderr()}
	if asJSON {
		c.records, c.words = json.NewEncoder(cmd.OutOrStdout()), c.side
		c.records.SetEscapeHTML(false)
	}
	return c
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// begin shows the progress of so many steps, on a terminal. One step, or an
// unknown number, gets a spinner.
func (c *console) begin(label string, steps int) {
	if c.end(); !isTerminal(c.side) {
		return
	}
	if steps <= 1 {
		steps = -1
	}
	c.bar = progressbar.NewOptions(steps, progressbar.OptionSetWriter(c.side), progressbar.OptionSetDescription(label),
		progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetElapsedTime(true), progressbar.OptionSetRenderBlankState(true))
}

func (c *console) step() {
	if c.bar != nil {
		_ = c.bar.Add(1)
	}
}

func (c *console) end() {
	if c.bar != nil {
		_ = c.bar.Finish()
		c.bar = nil
	}
}

func (c *console) say(format string, args ...any) {
	if c.bar != nil {
		_ = c.bar.Clear()
	}
	_, _ = fmt.Fprintf(c.words, format+"\n", args...)
}

// record prints a line of --json.
func record[T any](c *console, value T) error {
	if c.records == nil {
		return nil
	}
	return c.records.Encode(value)
}

func (c *console) badge(code exitCode) string {
	paint := color.New(color.Bold, [...]color.Attribute{color.FgGreen, color.FgRed, color.FgMagenta, color.FgYellow}[code])
	if paint.DisableColor(); isTerminal(c.words) && os.Getenv("NO_COLOR") == "" {
		paint.EnableColor()
	}
	return paint.Sprintf("%-7s", [...]string{"pass", "FAIL", "ERROR", "UNKNOWN"}[code])
}

func exitOf(r *history.Result) exitCode {
	if r.Error != "" {
		return exitError
	}
	return exitFor(r.Verdict)
}

const indent = "        "

// headline is a run in one line.
func (c *console) headline(r *history.Result) {
	line := fmt.Sprintf("%s %s, seed %d, on %s", c.badge(exitOf(r)), r.Recipe, r.Seed, r.Backend)
	if r.Error == "" {
		line += fmt.Sprintf(": %d ok, %d failed, %d of unknown outcome; %s; %.1f s run in %.2f s",
			r.Ops.OK, r.Ops.Fail, r.Ops.Info, counted(r.Faults, "fault"), r.DurationS, r.WallS)
	}
	c.say("%s", line)
}

// result tells all about one run.
func (c *console) result(r *history.Result) {
	c.headline(r)
	c.findings(r)
	c.pointers(r, indent, exitOf(r) != exitOK)
}

// findings tells what was broken, or why there is no verdict.
func (c *console) findings(r *history.Result) {
	for _, v := range r.Violations {
		c.say(indent+"%s: %s", violationName(v), v.Explanation)
	}
	if why := r.Error + r.Reason; why != "" {
		c.say(indent+"%s", why)
	}
	var measured []string
	for _, v := range r.Measured {
		measured = append(measured, fmt.Sprintf("%s %d×", violationName(v), v.Count))
	}
	if len(measured) > 0 {
		c.say(indent+"broken, but not promised: %s", strings.Join(measured, ", "))
	}
}

func (c *console) pointers(r *history.Result, margin string, reproduce bool) {
	if reproduce && r.Reproduce != "" {
		c.say(margin+"reproduce: %s", r.Reproduce)
	}
	if r.Dir == "" {
		return
	}
	if page := filepath.Join(r.Dir, reports.PageName); exists(page) {
		c.say(margin+"report:    %s", page)
	} else {
		c.say(margin+"saved in:  %s", r.Dir)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func violationName(v history.Violation) string {
	if v.Kind == "" {
		return string(v.Property)
	}
	return fmt.Sprintf("%s (%s)", v.Property, v.Kind)
}

func exitOfSummary(s *history.Summary) exitCode {
	switch {
	case s.Errors > 0:
		return exitError
	case s.Failed > 0:
		return exitViolation
	case s.Unknown > 0:
		return exitInconclusive
	}
	return exitOK
}

// summary tells of a sweep, with its failures grouped by kind.
func (c *console) summary(s *history.Summary) {
	c.say("%s %s on %s: %s; %d passed, %d failed, %d unknown, %s; %s at %.0f× real time", c.badge(exitOfSummary(s)), s.Recipe, s.Backend,
		counted(s.Runs, "run"), s.Passed, s.Failed, s.Unknown, counted(s.Errors, "error"),
		time.Duration(s.DurationS)*time.Second, s.DurationS/max(s.WallS, 1e-9))
	for i := range s.Failures {
		f := &s.Failures[i]
		c.say(indent+"%s in %s, first with seed %d", violationName(f.Violation), counted(f.Runs, "run"), f.First.Seed)
		c.say(indent+"  %s", f.Violation.Explanation)
		c.pointers(&f.First, indent+"  ", true)
	}
	if r := s.Trouble; r != nil {
		c.say(indent+"no verdict for seed %d: %s", r.Seed, r.Error+r.Reason)
		c.pointers(r, indent+"  ", true)
	}
	if len(s.Measured) > 0 {
		c.say(indent+"runs that broke what is not promised: %s", listCounts(s.Measured))
	}
	if len(s.Reached) > 0 {
		c.say(indent+"runs that reached rare states: %s", listCounts(s.Reached))
	}
}

func listCounts[K ~string](counts map[K]int) string {
	var items []string
	for _, key := range slices.Sorted(maps.Keys(counts)) {
		items = append(items, fmt.Sprintf("%s %d", key, counts[key]))
	}
	return strings.Join(items, ", ")
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
