// Package checker turns histories into verdicts. This package holds what all
// checkers share; each family of properties has a package below it. A checker
// is a pure function of the history: it reports a violation only when no
// outcome of the unknown operations could explain what was seen.
package checker

import (
	"fmt"
	"slices"
	"time"

	"github.com/zkhavoc/zkhavoc/history"
)

// Func checks a history, and adds what it finds to f.
type Func func(h *history.History, f *Findings)

// Findings is what checkers found in one history.
type Findings struct {
	// Effort is set by whoever asks, and binds the checkers that search.
	Effort Effort
	// Violations holds the first of each property and kind, with a count.
	Violations []history.Violation
	// Doubts are the properties that could not be decided.
	Doubts []Doubt
	// Reached counts the rare states that the run got into.
	Reached map[string]int
	// Sales is set by the checker of the ticket seller.
	Sales *history.Sales
}

// Reach notes that the run got into a rare state, named in a few words.
func (f *Findings) Reach(state string) {
	if f.Reached == nil {
		f.Reached = map[string]int{}
	}
	f.Reached[state]++
}

// Doubt says why a property could not be decided, and what would help.
type Doubt struct {
	Property history.Property
	Reason   string
}

// Violate notes a violation shown by the given events of h. Only the first of
// its kind is explained, so explain may take its time.
func (f *Findings) Violate(h *history.History, p history.Property, kind string, explain func() string, events ...int) {
	for i := range f.Violations {
		if v := &f.Violations[i]; v.Property == p && v.Kind == kind {
			v.Count++
			return
		}
	}
	v := history.Violation{Property: p, Kind: kind, Explanation: explain(), Count: 1}
	v.Events = slices.Compact(slices.Sorted(slices.Values(events)))
	if len(v.Events) > 0 {
		v.From, v.To = h.Events[v.Events[0]].Time, h.Events[v.Events[len(v.Events)-1]].Time
	}
	f.Violations = append(f.Violations, v)
}

// Doubt notes that p could not be decided.
func (f *Findings) Doubt(p history.Property, reason string) {
	f.Doubts = append(f.Doubts, Doubt{p, reason})
}

// Broke reports whether p was violated.
func (f *Findings) Broke(p history.Property) bool {
	return slices.ContainsFunc(f.Violations, func(v history.Violation) bool { return v.Property == p })
}

// Verdict judges on every property that was checked.
func (f *Findings) Verdict() history.Verdict {
	switch {
	case len(f.Violations) > 0:
		return history.Failed
	case len(f.Doubts) > 0:
		return history.Unknown
	}
	return history.Passed
}

// Seconds formats a time for an explanation, such as "12.40 s".
func Seconds(t time.Duration) string { return fmt.Sprintf("%.2f s", t.Seconds()) }

// Who names the actor of an event for an explanation, such as "client 2".
func Who(e *history.Event) string {
	switch {
	case e.Client == 0:
		return "process " + e.Process.String()
	case e.Process.IsClient() && e.Process != history.Process(e.Client):
		return fmt.Sprintf("client %d (process %d)", e.Client, e.Process)
	}
	return fmt.Sprintf("client %d", e.Client)
}
