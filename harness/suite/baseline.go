package suite

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
)

const (
	// maxNights bounds the trend.
	maxNights = 90
	// savedAttempts is for plans that failed on real servers, where one pass says little.
	savedAttempts = 3
	// A case is slower at slowFactor times the baseline. Fewer than slowRuns runs
	// differ by that much through their seeds alone.
	slowFactor, slowRuns = 1.5, 10
)

// Earlier is what one night hands to the next: its figures, and the plans that
// failed unexpectedly.
type Earlier struct {
	baseline *history.Baseline
	failures []savedPlan
}

type savedPlan struct {
	// from is the title of the case in which the plan first failed.
	from, name string
	plan       nemesis.Plan
}

// ReadEarlier reads the folder of a whole, finished suite.
func ReadEarlier(dir string) (*Earlier, error) {
	f, err := Open(dir)
	if err != nil {
		return nil, err
	}
	s := f.Suite
	if s.Shard.Partial() {
		return nil, fmt.Errorf("%s is shard %s alone: merge all with 'zkhavoc report', and give that folder", dir, s.Shard)
	}
	e := &Earlier{baseline: &history.Baseline{Cases: briefs(s)}}
	if s.Baseline != nil {
		e.baseline.Nights = s.Baseline.Nights[max(0, len(s.Baseline.Nights)-maxNights+2):]
	}
	e.baseline.Nights = append(e.baseline.Nights, s.Night())
	for i := range s.Cases {
		if err := e.collect(&s.Cases[i]); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// collect saves a plan for each kind of failure. A saved plan is handed on until
// it has passed.
func (e *Earlier) collect(c *history.Case) error {
	if c.SavedFrom != "" && c.Standing != history.Met {
		plan, err := planOf(&c.CaseSpec, 0)
		e.failures = append(e.failures, savedPlan{c.SavedFrom, c.Name, plan})
		return err
	}
	if c.Plan != nil {
		return nil
	}
	for _, f := range c.Unexpected() {
		saved := savedPlan{from: c.Title(), name: c.Name + ", saved " + history.FailureName(f.Violation)}
		var err error
		if f.First.Dir != "" {
			saved.plan, err = nemesis.ReadFile(filepath.Join(f.First.Dir, harness.PlanFile), nil)
		} else {
			saved.plan, err = nemesis.Generate(c.Recipe, f.First.Seed, c.Options)
		}
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(e.failures, func(old savedPlan) bool {
			return old.from == saved.from && (old.name == saved.name || old.plan.Digest() == saved.plan.Digest())
		}) {
			e.failures = append(e.failures, saved)
		}
	}
	return nil
}

// Recall returns what a suite was handed when it began, so that it can be resumed
// without its baseline's folder.
func Recall(s *history.Suite) (*Earlier, error) {
	e := &Earlier{baseline: s.Baseline}
	for _, c := range s.Cases {
		if c.Standing = history.Undecided; c.SavedFrom != "" {
			if err := e.collect(&c); err != nil {
				return nil, err
			}
		}
	}
	return e, nil
}

// retries returns a case for each plan that failed in c. All else, and above all
// the driver, is c's: the folder that a plan came from may be anybody's.
func (e *Earlier) retries(c *history.CaseSpec) (cases []history.CaseSpec) {
	if e == nil {
		return nil
	}
	for _, saved := range e.failures {
		if saved.from != c.Title() {
			continue
		}
		again := *c
		again.Name, again.SavedFrom, again.Plan = saved.name, saved.from, planText(saved.plan, c)
		again.FirstSeed, again.Runs, again.Expect, again.Allow = saved.plan.Seed, 1, nil, slices.Concat(c.Expect, c.Allow)
		// Only real servers need flags.
		if len(c.Flags) > 0 || c.Options.Driver != "" {
			again.Runs = savedAttempts
		}
		again.MinRuns = again.Runs
		cases = append(cases, again)
	}
	return cases
}

// planOf returns the plan of a case's run.
func planOf(c *history.CaseSpec, run int) (nemesis.Plan, error) {
	if c.Plan != nil {
		return nemesis.Read(bytes.NewReader(c.Plan), c.Title(), nil)
	}
	return nemesis.Generate(c.Recipe, c.FirstSeed+uint64(run), c.Options)
}

// briefs sums up each case, with the failures of its saved plans as its own.
func briefs(s *history.Suite) (all []history.BaselineCase) {
	failures := map[string][]string{}
	for i := range s.Cases {
		c := &s.Cases[i]
		title := cmp.Or(c.SavedFrom, c.Title())
		for _, f := range c.Unexpected() {
			failures[title] = append(failures[title], history.FailureName(f.Violation))
		}
		if c.Standing == history.Unmet && c.Surprises == 0 {
			failures[title] = append(failures[title], joined(missing(c), " and ")+" not found")
		}
	}
	for i := range s.Cases {
		if c := &s.Cases[i]; c.SavedFrom == "" {
			runs := float64(max(1, c.Summary.Runs))
			all = append(all, history.BaselineCase{
				Title: c.Title(), Failures: slices.Compact(slices.Sorted(slices.Values(failures[c.Title()]))),
				Runs: c.Summary.Runs, WallS: c.Summary.WallS / runs, LatencyS: float64(c.LatencyUS) / 1e6 / runs,
			})
		}
	}
	return all
}

// changes compares a suite with its baseline. A failure is fixed only if its case
// is met, saved plans included: a run that was not made has fixed nothing.
func changes(s *history.Suite) (found []history.Change) {
	if s.Baseline == nil {
		return nil
	}
	before, open := map[string]history.BaselineCase{}, map[string]bool{}
	for _, c := range s.Baseline.Cases {
		before[c.Title] = c
	}
	for i := range s.Cases {
		if c := &s.Cases[i]; c.Standing != history.Met {
			open[cmp.Or(c.SavedFrom, c.Title())] = true
		}
	}
	for _, now := range briefs(s) {
		was := before[now.Title]
		note := func(what, detail string) {
			found = append(found, history.Change{What: what, Case: now.Title, Detail: detail})
		}
		for _, failure := range now.Failures {
			if slices.Contains(was.Failures, failure) {
				note("still failing", failure)
			} else {
				note("new", failure)
			}
		}
		for _, failure := range was.Failures {
			if !open[now.Title] && !s.Shard.Partial() {
				note("fixed", failure)
			}
		}
		slower := func(what string, was, now float64) {
			if was > 0 && now >= slowFactor*was {
				note("slower", fmt.Sprintf("%s took %.1f ms, against %.1f ms", what, now*1e3, was*1e3))
			}
		}
		if min(was.Runs, now.Runs) >= slowRuns {
			slower("an operation", was.LatencyS, now.LatencyS)
			slower("a run", was.WallS, now.WallS)
		}
	}
	order := []string{"new", "still failing", "fixed", "slower"}
	slices.SortStableFunc(found, func(a, b history.Change) int { return slices.Index(order, a.What) - slices.Index(order, b.What) })
	return found
}

// CompareWith sets the baseline of a suite that has already run, and saves it.
func (f *Folder) CompareWith(e *Earlier) error {
	f.Suite.Baseline = e.baseline
	judge(f.Suite)
	return f.Save()
}
