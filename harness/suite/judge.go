package suite

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/zkhavoc/zkhavoc/history"
)

// tally counts a run.
func tally(c *history.Case, run *history.SuiteRun) {
	c.Summary.Add(&run.Result)
	if surprising(c, &run.Result) {
		c.Surprises++
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %s", run.Run, run.Digest))
	c.Digest += binary.BigEndian.Uint64(sum[:])
	c.LatencyUS += int64(math.Round(run.LatencyS * 1e6))
}

func surprising(c *history.Case, r *history.Result) bool {
	return slices.ContainsFunc(r.Violations, func(v history.Violation) bool { return !c.Tolerates(v) })
}

// missing returns the expected violations that no run has shown.
func missing(c *history.Case) []history.Expectation {
	return slices.DeleteFunc(slices.Clone(c.Expect), func(e history.Expectation) bool {
		return slices.ContainsFunc(c.Summary.Failures, func(f history.Failure) bool { return e.Matches(f.Violation) })
	})
}

// confirmed says that a plan has failed as expected, and needs no more attempts.
func confirmed(c *history.Case) bool {
	return c.Plan != nil && len(c.Expect) > 0 && len(missing(c)) == 0
}

func due(c *history.Case, p portion) int {
	if confirmed(c) {
		return 0
	}
	return p.count - c.Summary.Runs
}

// judge sets all that follows from the tallies.
func judge(s *history.Suite) {
	for i, p := range portions(s.Cases, s.Shard) {
		judgeCase(&s.Cases[i], p)
	}
	night := s.Night()
	if s.Standing = history.Met; !s.Finished {
		s.Standing = history.Undecided
	}
	for _, worse := range []history.Standing{history.Undecided, history.Unmet, history.Errored} {
		if night.Cases[worse] > 0 {
			s.Standing = worse
		}
	}
	s.Conclusion, s.Changes = conclusion(s, night), changes(s)
}

func judgeCase(c *history.Case, p portion) {
	c.NotRun = due(c, p)
	c.Standing, c.Reason = standing(c, p)
	if s := &c.Summary; s.Unknown > 0 {
		c.Reason += "; " + counted(s.Unknown, "run") + " inconclusive"
	}
	if c.NotRun > 0 && c.Summary.Runs > 0 {
		c.Reason += "; " + counted(c.NotRun, "run") + " not made"
	}
}

func standing(c *history.Case, p portion) (history.Standing, string) {
	s, unit := &c.Summary, "run"
	if c.Plan != nil {
		unit = "attempt"
	}
	// A shard is asked for its share of the verdicts.
	verdicts, needed := s.Passed+s.Failed, max(1, int(math.Ceil(float64(c.MinRuns)/float64(c.Runs)*float64(p.count)-1e-6)))
	enough, runs, unseen := verdicts >= needed || confirmed(c), counted(verdicts, unit), joined(missing(c), " and ")
	var unexpected []string
	for _, f := range c.Unexpected() {
		unexpected = append(unexpected, history.FailureName(f.Violation))
	}
	surprise := sprintf("%s broke unexpectedly in %d of %s", strings.Join(unexpected, ", "), c.Surprises, runs)
	switch {
	case p.count == 0:
		return history.Elsewhere, "left to other shards"
	case s.Errors > 0 && c.Surprises > 0:
		return history.Errored, "the harness failed in " + counted(s.Errors, unit) + "; " + surprise
	case s.Errors > 0:
		return history.Errored, "the harness failed in " + counted(s.Errors, unit)
	case c.Surprises > 0:
		return history.Unmet, surprise
	case s.Runs == 0:
		return history.Undecided, "not run: " + counted(c.NotRun, unit) + " due"
	case unseen != "" && p.count < c.Runs:
		return history.Undecided, sprintf("%s held in this shard's %s; only the merged shards can tell", unseen, runs)
	case unseen != "" && verdicts > 0 && (enough || c.NotRun == 0):
		return history.Unmet, sprintf("%s was expected to break, but held in %s: the recipe has changed, or the harness has gone blind", unseen, runs)
	case unseen != "":
		return history.Undecided, sprintf("%s has yet to break, after %s", unseen, runs)
	case !enough:
		return history.Undecided, sprintf("only %d of the %d verdicts needed", verdicts, needed)
	case len(c.Expect) > 0:
		return history.Met, sprintf("broke %s as expected; %d of %s failed", joined(c.Expect, " and "), s.Failed, runs)
	case s.Failed > 0:
		return history.Met, sprintf("only what is allowed broke, in %d of %s", s.Failed, runs)
	}
	return history.Met, "every promise held in " + runs
}

func conclusion(s *history.Suite, n history.Night) string {
	scope := counted(len(s.Cases)-n.Cases[history.Elsewhere], "case") + " and " + counted(n.Runs, "run")
	text := "Every expectation was met, in " + scope + "."
	if s.Standing != history.Met {
		text = sprintf("In %s: %d met, %d not met, %d undecided, %d with a harness error.",
			scope, n.Cases[history.Met], n.Cases[history.Unmet], n.Cases[history.Undecided], n.Cases[history.Errored])
	}
	if !s.Finished {
		text += " The suite has not finished."
	}
	if n.NotRun > 0 {
		text += " Not made: " + counted(n.NotRun, "run") + "."
	}
	if s.Omitted > 0 {
		text += " Left out by flags: " + counted(s.Omitted, "case") + "."
	}
	if s.Shard.Partial() {
		text += sprintf(" This is shard %s alone; 'zkhavoc report' judges all together.", s.Shard)
	}
	return text
}

func sprintf(format string, args ...any) string {
	return message.NewPrinter(language.English).Sprintf(format, args...)
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return sprintf("%d %s", n, noun)
}

func joined(expectations []history.Expectation, separator string) string {
	names := make([]string, len(expectations))
	for i, e := range expectations {
		names[i] = string(e)
	}
	return strings.Join(names, separator)
}
