package history

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Suite is suite.json: what a suite was to run, and what came of it.
type Suite struct {
	Format      int    `json:"zkhavoc"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	// Source is the suite's file, or the name of a built-in suite.
	Source string `json:"source"`
	// Date is the day, such as 2027-01-04, that rolling seeds come from.
	Date  string `json:"date"`
	Build string `json:"build"`
	// Fingerprint is the same for all shards of a suite, and for no other's.
	Fingerprint string `json:"fingerprint"`
	Shard       Shard  `json:"shard"`
	// Only and Backend are the flags that chose among the file's cases, and Omitted
	// counts those that they left out.
	Only    []string `json:"only,omitempty"`
	Backend string   `json:"backend,omitempty"`
	Omitted int      `json:"omitted,omitempty"`
	// Finished is false while the suite runs, and if it was stopped.
	Finished bool     `json:"finished"`
	Standing Standing `json:"standing"`
	// Conclusion explains the standing in a few sentences.
	Conclusion string `json:"conclusion"`
	Cases      []Case `json:"cases"`

	// Baseline is the night with which this one is compared, if any.
	Baseline *Baseline `json:"baseline,omitempty"`
	Changes  []Change  `json:"changes,omitempty"`
}

// Shard is one of several parts of a suite, counted from 1. Index 0 stands for
// all of them, merged.
type Shard struct {
	Index int `json:"index"`
	Of    int `json:"of"`
}

// Partial reports whether there are other parts.
func (s Shard) Partial() bool { return s.Index > 0 && s.Of > 1 }

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Of) }

// Standing is the judgement on an expectation, or on all of a suite's.
type Standing string

// The standings. Only Met is a success.
const (
	Met Standing = "met"
	// Unmet is a promise broken unexpectedly, or an expected violation not found.
	Unmet Standing = "unmet"
	// Undecided is too few verdicts to tell.
	Undecided Standing = "undecided"
	// Errored is a failure of the harness in some run.
	Errored Standing = "error"
	// Elsewhere is a case whose runs all belong to other shards.
	Elsewhere Standing = "elsewhere"
)

// Expectation names violations: a property such as "progress", one kind of it
// such as "progress/stuck-waiting", or several of these joined by " or ".
type Expectation string

// AnyViolation is the Expectation that names every violation.
const AnyViolation Expectation = "any"

// Matches reports whether v is one of the violations named.
func (e Expectation) Matches(v Violation) bool {
	names := strings.Split(string(e), " or ")
	return e == AnyViolation || slices.Contains(names, string(v.Property)) || slices.Contains(names, string(v.Property)+"/"+v.Kind)
}

// CaseSpec is one cell of a suite's matrix: what to run, and what to expect.
type CaseSpec struct {
	// Name is unique in its suite, among the cases on one backend.
	Name    string  `json:"name"`
	Recipe  string  `json:"recipe"`
	Backend string  `json:"backend"`
	Options Options `json:"options"`
	// Flags choose the backend on a command line.
	Flags []string `json:"flags,omitempty"`
	// Runs counts the seeds from FirstSeed on, or the attempts at Plan.
	Runs      int             `json:"runs"`
	FirstSeed uint64          `json:"first_seed"`
	Plan      json.RawMessage `json:"plan,omitempty"`
	// MinRuns is how many runs must reach a verdict.
	MinRuns int `json:"min_runs"`
	// Each of Expect must be found in some run. Allow may be found, and nothing else.
	Expect []Expectation `json:"expect,omitempty"`
	Allow  []Expectation `json:"allow,omitempty"`
	// SavedFrom names the case in which Plan failed on an earlier night.
	SavedFrom string `json:"saved_from,omitempty"`
}

// Title is unique in a suite.
func (c *CaseSpec) Title() string { return c.Name + " on " + c.Backend }

// Tolerates reports whether v was expected or allowed.
func (c *CaseSpec) Tolerates(v Violation) bool {
	matches := func(e Expectation) bool { return e.Matches(v) }
	return slices.ContainsFunc(c.Expect, matches) || slices.ContainsFunc(c.Allow, matches)
}

// Case is a CaseSpec with what came of it.
type Case struct {
	CaseSpec
	Standing Standing `json:"standing"`
	// Reason explains the standing in a line.
	Reason string `json:"reason"`
	Tally
}

// Tally is what a case's runs add up to, in whatever order they came.
type Tally struct {
	Summary Summary `json:"summary"`
	// Surprises counts the runs with a violation that was not tolerated.
	Surprises int `json:"surprises"`
	// NotRun counts the runs that were due and were not made.
	NotRun int `json:"not_run"`
	// Digest is a hash of the runs' digests.
	Digest uint64 `json:"digest,string"`
	// LatencyUS is the sum of the runs' median latencies, in microseconds.
	LatencyUS int64 `json:"latency_us"`
	// Shrunk has the runs of shrunk plans, by the FailureName of what they keep.
	Shrunk map[string]*Result `json:"shrunk,omitempty"`
}

// FailureName is the narrowest Expectation that v matches.
func FailureName(v Violation) string {
	return strings.TrimSuffix(string(v.Property)+"/"+v.Kind, "/")
}

// Unexpected returns the kinds of failure that the case does not tolerate.
func (c *Case) Unexpected() []Failure {
	return slices.DeleteFunc(slices.Clone(c.Summary.Failures), func(f Failure) bool { return c.Tolerates(f.Violation) })
}

// SuiteRun is a line of a suite's results.jsonl, and of its --json output.
type SuiteRun struct {
	Result
	// Case is the case's name, and Run counts its runs from 0.
	Case string `json:"case"`
	Run  int    `json:"run"`
}

// Baseline is what a suite remembers of earlier nights.
type Baseline struct {
	// Nights are in order; the last is the baseline's own.
	Nights []Night        `json:"nights"`
	Cases  []BaselineCase `json:"cases"`
}

// BaselineCase is how one case did on the baseline's night.
type BaselineCase struct {
	Title string `json:"title"`
	// Failures name what was unexpected, and what was expected and not found.
	Failures []string `json:"failures,omitempty"`
	Runs     int      `json:"runs"`
	// WallS and LatencyS are means over the runs.
	WallS    float64 `json:"wall_s"`
	LatencyS float64 `json:"latency_s"`
}

// Night sums up one run of a suite: a point of the trend.
type Night struct {
	Date string `json:"date"`
	// Cases counts the cases by standing.
	Cases  map[Standing]int `json:"cases"`
	Runs   int              `json:"runs"`
	NotRun int              `json:"not_run"`
	// DurationS and WallS are sums over the runs.
	DurationS float64 `json:"duration_s"`
	WallS     float64 `json:"wall_s"`
}

// Night sums up the suite.
func (s *Suite) Night() Night {
	n := Night{Date: s.Date, Cases: map[Standing]int{}}
	for i := range s.Cases {
		c := &s.Cases[i]
		n.Cases[c.Standing]++
		n.Runs, n.NotRun = n.Runs+c.Summary.Runs, n.NotRun+c.NotRun
		n.DurationS, n.WallS = n.DurationS+c.Summary.DurationS, n.WallS+c.Summary.WallS
	}
	return n
}

// Change is a difference from the baseline.
type Change struct {
	// What is "new", "fixed", "still failing" or "slower".
	What   string `json:"what"`
	Case   string `json:"case"`
	Detail string `json:"detail"`
}
