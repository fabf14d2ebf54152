package checker

import (
	"slices"
	"strings"

	"github.com/zkhavoc/zkhavoc/history"
)

// Tell words a fault's event as a clause, such as "client 2 was paused at 12.40 s".
func Tell(fault *history.Event) string { return fault.Note + " at " + Seconds(fault.Time) }

// Sentence joins clauses with semicolons, capitalises the first, and ends them.
func Sentence(clauses ...string) string {
	s := strings.Join(clauses, "; ")
	if s == "" {
		return ""
	}
	return strings.ToUpper(s[:1]) + s[1:] + "."
}

// AddCauses completes a violation with the faults that bear on it: in its
// explanation, and among its events, so that a report's timeline shows them.
func AddCauses(h *history.History, v *history.Violation) {
	if more := circumstances(h, v); more != "" {
		v.Explanation += " " + more
	}
	told := strings.ToLower(v.Explanation)
	for i := range h.Events {
		if e := &h.Events[i]; e.Process == history.Nemesis && e.Time <= v.To && e.Note != "" && strings.Contains(told, Tell(e)) {
			v.Events, v.From = append(v.Events, i), min(v.From, e.Time)
		}
	}
	slices.Sort(v.Events)
	v.Events = slices.Compact(v.Events)
}

// circumstances returns a sentence on the faults that bear on a violation and
// that its explanation does not mention, or "" if there are none: the first few
// that struck its clients while it came about, or else the last one before.
func circumstances(h *history.History, v *history.Violation) string {
	if len(v.Events) == 0 {
		return ""
	}
	involved := map[int32]bool{}
	for _, i := range v.Events {
		involved[h.Events[i].Client] = true
	}
	first, last := v.Events[0], v.Events[len(v.Events)-1]
	var during, before, others []string
	for i := range h.Events[:last+1] {
		e := &h.Events[i]
		switch {
		case e.Process != history.Nemesis || e.Value == history.FaultStop:
		case e.Client != 0 && involved[e.Client] && i >= first:
			during = append(during, Tell(e))
		case e.Client != 0 && involved[e.Client]:
			before = []string{Tell(e)}
		default:
			others = []string{Tell(e)}
		}
	}
	lead, clauses := "Meanwhile, ", during[:min(len(during), 3)]
	if len(clauses) == 0 {
		lead, clauses = "Earlier, ", before
	}
	if len(clauses) == 0 {
		lead, clauses = "The last fault before that: ", others
	}
	told := strings.ToLower(v.Explanation)
	if len(clauses) == 0 || slices.ContainsFunc(clauses, func(c string) bool { return strings.Contains(told, c) }) {
		return ""
	}
	return lead + strings.Join(clauses, "; ") + "."
}
