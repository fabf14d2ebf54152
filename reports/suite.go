package reports

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/zkhavoc/zkhavoc/history"
)

// The files of a suite's report, beside its page.
const (
	JUnitName    = "junit.xml"
	MarkdownName = "summary.md"
)

type suitePage struct {
	frame
	Suite *history.Suite
	// Cases have the worst first.
	Cases []suiteCase
	Trend *figure
}

type suiteCase struct {
	*history.Case
	Verdict  history.Verdict
	Expected string
	Bar      []barPart
	// Examples have the unexpected first.
	Examples []example
}

// A barPart is some of a case's runs.
type barPart struct {
	Class, Meaning string
	Runs           int
}

// An example is a run that stands for a kind of failure, or for those with no verdict.
type example struct {
	Heading, Explanation, Reproduce, Link string
	Runs                                  int
	Seed                                  uint64
	Tolerated, Unexpected                 bool
	// Shrunk may be nil.
	Shrunk     *history.Result
	ShrunkLink string
}

// WriteSuite writes a suite's page, its trend if it has a baseline, its JUnit XML
// and its Markdown summary to dir. It links to the pages of runs below dir, so
// write those first.
func WriteSuite(dir string, s *history.Suite) error {
	page := &suitePage{Suite: s, frame: frame{Title: "Suite " + s.Name, Subtitle: s.Date, Verdict: verdictOf(s.Standing)}}
	if s.Shard.Partial() {
		page.Title += ", shard " + s.Shard.String()
	} else if s.Shard.Of > 1 {
		page.Subtitle += ", merged from " + plural(s.Shard.Of, "shard")
	}
	for i := range s.Cases {
		if c := &s.Cases[i]; c.Standing != history.Elsewhere {
			page.Cases = append(page.Cases, newSuiteCase(dir, c))
		}
	}
	order := []history.Standing{history.Unmet, history.Errored, history.Undecided, history.Met}
	slices.SortStableFunc(page.Cases, func(a, b suiteCase) int { return slices.Index(order, a.Standing) - slices.Index(order, b.Standing) })
	if s.Baseline != nil && !s.Shard.Partial() {
		page.Trend = trendFigure(append(slices.Clip(s.Baseline.Nights), s.Night()))
	}
	if err := writePage(dir, "suite.html", page, page.Trend); err != nil {
		return err
	}
	return errors.Join(writeJUnit(dir, page), writeMarkdown(dir, page))
}

func verdictOf(s history.Standing) history.Verdict {
	return cmp.Or(map[history.Standing]history.Verdict{history.Met: history.Passed, history.Unmet: history.Failed}[s], history.Unknown)
}

func newSuiteCase(dir string, c *history.Case) suiteCase {
	s, view := &c.Summary, suiteCase{Case: c, Verdict: verdictOf(c.Standing)}
	var expected []string
	for _, e := range c.Expect {
		expected = append(expected, string(e))
	}
	view.Expected = cmp.Or(strings.Join(expected, ", "), "pass")
	view.Bar = slices.DeleteFunc([]barPart{
		{"unexpected", "failed unexpectedly", c.Surprises}, {"tolerated", "failed as expected or allowed", s.Failed - c.Surprises},
		{"passed", "passed", s.Passed}, {"doubtful", "without a verdict", s.Unknown + s.Errors}, {"unmade", "not made", c.NotRun},
	}, func(part barPart) bool { return part.Runs == 0 })

	add := func(e example, r *history.Result) {
		e.Seed, e.Reproduce, e.Link = r.Seed, r.Reproduce, linkToRun(dir, r.Dir)
		view.Examples = append(view.Examples, e)
	}
	for _, f := range c.Unexpected() {
		e := example{Heading: violationName(f.Violation), Explanation: f.Violation.Explanation, Runs: f.Runs, Unexpected: true}
		if e.Shrunk = c.Shrunk[history.FailureName(f.Violation)]; e.Shrunk != nil {
			e.ShrunkLink = linkToRun(dir, e.Shrunk.Dir)
		}
		add(e, &f.First)
	}
	if r := s.Trouble; r != nil && r.Error != "" {
		add(example{Heading: "the harness failed", Explanation: r.Error, Runs: s.Errors}, r)
	} else if r != nil {
		add(example{Heading: "inconclusive", Explanation: r.Reason, Runs: s.Unknown}, r)
	}
	for _, f := range s.Failures {
		if c.Tolerates(f.Violation) {
			add(example{Heading: violationName(f.Violation), Explanation: f.Violation.Explanation, Runs: f.Runs, Tolerated: true}, &f.First)
		}
	}
	return view
}

// Troubles returns the examples that were neither expected nor allowed.
func (c suiteCase) Troubles() []example {
	return slices.DeleteFunc(slices.Clone(c.Examples), func(e example) bool { return e.Tolerated })
}

// Commands returns what to type to see the example again.
func (e example) Commands() (commands []string) {
	if e.Reproduce != "" {
		commands = append(commands, e.Reproduce)
	}
	if e.Shrunk != nil {
		commands = append(commands, e.Shrunk.Reproduce+"  # shrunk to "+plural(e.Shrunk.Faults, "fault"))
	}
	return commands
}
