package cli

import (
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/harness/suite"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/reports"
)

// briefSuite is the most cases for which an expected failure is worth explaining.
const briefSuite = 10

func oneBackend(s *history.Suite) bool {
	return !slices.ContainsFunc(s.Cases, func(c history.Case) bool { return c.Backend != s.Cases[0].Backend })
}

// caseLabels pads the cases' names to one width, with their backends if they differ.
func caseLabels(s *history.Suite) func(*history.Case) string {
	label, width := func(c *history.Case) string { return c.Name }, 0
	if !oneBackend(s) {
		label = func(c *history.Case) string { return c.Title() }
	}
	for i := range s.Cases {
		width = max(width, min(44, len(label(&s.Cases[i]))))
	}
	return func(c *history.Case) string { return fmt.Sprintf("%-*s", width, label(c)) }
}

// cases lists what a suite would run.
func (c *console) cases(s *history.Suite) error {
	label := caseLabels(s)
	for i := range s.Cases {
		k := &s.Cases[i]
		if k.Standing == history.Elsewhere {
			continue
		}
		runs, expected := counted(k.NotRun, "attempt"), "a pass"
		if k.Plan == nil {
			runs = fmt.Sprintf("%s of seeds %v", counted(k.NotRun, "run"), harness.Seeds{First: k.FirstSeed, Last: k.FirstSeed + uint64(k.Runs-1)})
		}
		if len(k.Expect) > 0 {
			expected = fmt.Sprint(k.Expect)
		}
		c.say("%s  %s on %s; expects %s", label(k), runs, k.Backend, expected)
		if err := record(c, &k.CaseSpec); err != nil {
			return err
		}
	}
	return nil
}

// follow shows a suite as it runs.
func (c *console) follow(s *history.Suite, how *suite.Execution) {
	night, label := s.Night(), caseLabels(s)
	heading := fmt.Sprintf("Suite %s: %s, %s", s.Name, counted(len(s.Cases)-night.Cases[history.Elsewhere], "case"), counted(night.NotRun, "run"))
	if night.Runs > 0 {
		heading += fmt.Sprintf(" to make, after %d made earlier", night.Runs)
	}
	if oneBackend(s) {
		heading += ", on " + s.Cases[0].Backend
	}
	if s.Shard.Partial() {
		heading += ", in shard " + s.Shard.String()
	}
	c.say("%s\n", heading)
	c.begin(s.Name, night.NotRun)
	how.Ran = func(run *history.SuiteRun) error {
		c.step()
		return record(c, run)
	}
	how.Ended = func(k *history.Case) { c.standing(k, label) }
}

func (c *console) standing(k *history.Case, label func(*history.Case) string) {
	c.say("%s %s  %s", c.badge(exitOfStanding(k.Standing)), label(k), k.Reason)
}

// suite tells what the lines of the cases leave out. Took may be 0.
func (c *console) suite(f *suite.Folder, took time.Duration) {
	s := f.Suite
	for i := range s.Cases {
		c.examples(&s.Cases[i], len(s.Cases) <= briefSuite)
	}
	if s.Baseline != nil {
		c.say("\nSince the baseline:")
		for _, change := range s.Changes {
			c.say(indent+"%s in %s: %s", change.What, change.Case, change.Detail)
		}
		if len(s.Changes) == 0 {
			c.say(indent + "nothing is new, fixed or slower")
		}
	}
	c.say("\n%s %s", c.badge(exitOfStanding(s.Standing)), s.Conclusion)
	if took > 0 {
		c.say(indent+"The runs lasted %v by their own clocks; this took %v.", time.Duration(s.Night().DurationS)*time.Second, took.Round(100*time.Millisecond))
	}
	c.say("report: %s", filepath.Join(f.Dir, reports.PageName))
}

func (c *console) examples(k *history.Case, expectedToo bool) {
	unexpected := k.Unexpected()
	for _, f := range unexpected {
		c.say("\n%s: %s was not expected, and broke in %s, first with seed %d", k.Title(), history.FailureName(f.Violation), counted(f.Runs, "run"), f.First.Seed)
		c.say(indent+"%s", f.Violation.Explanation)
		c.pointers(&f.First, indent, true)
		if small := k.Shrunk[history.FailureName(f.Violation)]; small != nil {
			c.say(indent+"shrunk to %s: %s", counted(small.Faults, "fault"), small.Reproduce)
		}
	}
	if len(unexpected) > 0 && len(k.Expect) > 0 {
		c.say(indent + "If that follows from what the entry expects, list it under 'allow'.")
	}
	if r := k.Summary.Trouble; r != nil {
		c.say("\n%s: no verdict with seed %d", k.Title(), r.Seed)
		c.say(indent+"%s", r.Error+r.Reason)
		c.pointers(r, indent, true)
	}
	if !expectedToo || len(k.Expect) == 0 || len(unexpected) > 0 {
		return
	}
	for _, f := range k.Summary.Failures {
		if k.Expect[0].Matches(f.Violation) {
			c.say("\nHow %s broke %s, as expected:", k.Name, f.Violation.Property)
			c.say(indent+"%s", f.Violation.Explanation)
			c.pointers(&f.First, indent, true)
			return
		}
	}
}
