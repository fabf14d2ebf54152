package workloads

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/checker/lock"
	"github.com/zkhavoc/zkhavoc/history"
)

// This file has what users' own recipes need, whose design is not known.

// ForeignLock returns the workload of a user's lock.
func (l Lock) ForeignLock(name, summary string) *Workload {
	promises, measured := ForeignLockPromises()
	return l.foreign(name, summary, promises, measured)
}

// ForeignElection returns the workload of a user's election. Terms are optional,
// and must rise if they are given.
func (l Lock) ForeignElection(name, summary string) *Workload {
	promises := []history.Property{history.LiveExclusion, history.TokenOrder, history.Progress}
	w := l.foreign(name, summary, promises, except(promises...))
	w.Check = checkAll(w.Check, func(h *history.History, f *checker.Findings) {
		f.Doubts = slices.DeleteFunc(f.Doubts, func(d checker.Doubt) bool {
			return d.Property == history.TokenOrder && !slices.ContainsFunc(h.Header.Options.Require, func(p history.Property) bool {
				return strings.EqualFold(strings.TrimSpace(string(p)), string(d.Property))
			})
		})
	})
	return w
}

func (l Lock) foreign(name, summary string, promises, measured []history.Property) *Workload {
	w := l.Workload(name, summary, promises, measured)
	w.Check = func(h *history.History, f *checker.Findings) {
		l.Checker.Check(withoutBystanders(h, l.Checker.Within), f)
		for i, d := range f.Doubts {
			if d.Property == history.Ownership {
				f.Doubts[i].Reason += " (its nodes were looked for at and below " + l.Checker.Within + ")"
			}
		}
	}
	return w
}

// withoutBystanders hides the nodes that stand beside a lock, such as those that
// say who is alive, lest they be taken for contenders or orphans. A family of
// names is a bystander if releasing never deletes one of it, and a session took
// the lock twice while it had one. Events keep their indexes.
func withoutBystanders(h *history.History, within string) *history.History {
	deleted, grants := map[string]bool{}, map[int64][]int64{}
	for i := range h.Events {
		switch e := &h.Events[i]; {
		case e.Is(history.Observer, history.FactDelete) && lock.Inside(e.Path, within):
			deleted[e.Path] = true
		case e.Type == history.OK && e.F == history.OpAcquire:
			grants[e.Session] = append(grants[e.Session], e.Zxid)
		}
	}
	bystanders := map[string]bool{}
	for i := range h.Events {
		e := &h.Events[i]
		if e.Is(history.Observer, history.FactCreate) && (e.Value == history.Ephemeral || history.Sequential(e.Path)) && !deleted[e.Path] {
			if g := grants[e.Session]; len(g) >= 2 && g[len(g)-2] >= e.Zxid && lock.Inside(e.Path, within) {
				bystanders[family(e.Path)] = true
			}
		}
	}
	for path := range deleted {
		if len(bystanders) > 0 {
			delete(bystanders, family(path))
		}
	}
	if len(bystanders) == 0 || len(deleted) == 0 {
		return h
	}
	without := *h
	without.Events = slices.Clone(h.Events)
	for i := range without.Events {
		if e := &without.Events[i]; e.Is(history.Observer, history.FactCreate) && !deleted[e.Path] && bystanders[family(e.Path)] {
			e.F = "bystander"
		}
	}
	return &without
}

var numbers = regexp.MustCompile(`[0-9a-fA-F-]*[0-9][0-9a-fA-F-]*`)

// family returns a path without its counters, session IDs and UUIDs.
func family(path string) string { return numbers.ReplaceAllLiteralString(path, "#") }

// Bursts returns a step that does op a few times in a row, about once a second
// and at the same moment as the other clients, so that they race.
func Bursts(op Step) Step { return burst(time.Second, 3, op) }
