package reports

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/reports/internal/chart"
)

// A timeline is a history sorted into the things that a figure shows.
type timeline struct {
	events []history.Event
	// timed is false if the events carry no times. Places on the timeline are
	// then their indexes, and otherwise seconds.
	timed      bool
	start, end float64
	// healed is when the faults were over, or NaN.
	healed float64

	// actors are in the order of their clients.
	actors    []*actor
	byProcess map[history.Process]*actor
	sessions  map[int32]*sessions
	// owners has the client of each session.
	owners  map[int64]int32
	leaders []chart.Mark
	faults  []fault
	// operations are by name.
	operations map[string]*operations

	holds    []history.Hold
	lockKeys []string
	overlaps []chart.Mark
}

// An actor is a process that performs operations.
type actor struct {
	name    string
	client  int32
	process history.Process
	// pending is the index of the invocation in flight, or -1.
	pending int
	// calls are the operations by outcome, and waits the acquires among them.
	calls                                  [history.Info + 1][]call
	waits, held, shared, overlaps, resolds []chart.Mark
}

// A call is an operation, as the indexes of its first and last event.
type call struct{ invoke, last int }

// sessions are those of one client.
type sessions struct{ open, starts, reconnects, ends []chart.Mark }

// A fault lasts from From to To.
type fault struct {
	From, To float64
	// Event is the one that began it.
	*history.Event
	// unended is set if the history stops before the fault does.
	unended bool
}

// struck returns the client that suffered the fault, or 0.
func (f fault) struck() int32 {
	if f.OnServers {
		return 0
	}
	return f.Client
}

func (f fault) mark(named bool) chart.Mark {
	if !named {
		return chart.Mark{From: f.From, To: f.To}
	}
	return chart.Mark{From: f.From, To: f.To, Label: f.F}
}

// Length says how long the fault lasted.
func (f fault) Length() string {
	switch {
	case f.unended:
		return "the rest"
	case f.To == f.From:
		return "an instant"
	}
	return seconds(f.To - f.From)
}

// operations are those of one name.
type operations struct {
	name   string
	counts history.Counts
	// done are the ones that succeeded, in the order completed.
	done []completion
}

type completion struct{ at, latency float64 }

func newTimeline(h *history.History) *timeline {
	t := &timeline{
		events: h.Events, healed: math.NaN(), byProcess: map[history.Process]*actor{},
		sessions: map[int32]*sessions{}, owners: map[int64]int32{}, operations: map[string]*operations{},
	}
	first, last := h.Events[0].Time, h.Events[0].Time
	for i := range h.Events {
		first, last = min(first, h.Events[i].Time), max(last, h.Events[i].Time)
	}
	t.start, t.end = 0, float64(len(h.Events))
	if t.timed = first < last; t.timed {
		// Other tools count from some distant moment; a run counts from zero.
		if t.end = last.Seconds(); first < 0 || first > last/2 {
			t.start = first.Seconds()
		}
	}
	t.readOperations()
	t.readFaults()
	t.readEnsemble()
	t.readHolds(h)
	t.readSales()
	return t
}

// at returns the place of event i. One past the last event is the end.
func (t *timeline) at(i int) float64 {
	switch {
	case i >= len(t.events):
		return t.end
	case t.timed:
		return t.events[i].Time.Seconds()
	}
	return float64(i)
}

func (t *timeline) mark(from, to int, label string) chart.Mark {
	return chart.Mark{From: t.at(from), To: max(t.at(from), t.at(to)), Label: label}
}

func (t *timeline) readOperations() {
	for i := range t.events {
		e := &t.events[i]
		if !e.Process.IsClient() {
			continue
		}
		a := t.byProcess[e.Process]
		if a == nil {
			a = &actor{name: checker.Who(e), client: e.Client, process: e.Process, pending: -1}
			t.byProcess[e.Process] = a
		}
		if e.Type == history.Invoke {
			t.complete(a, history.Info, i)
			a.pending = i
		} else {
			t.complete(a, e.Type, i)
		}
	}
	t.actors = slices.SortedFunc(maps.Values(t.byProcess), func(a, b *actor) int {
		return cmp.Or(cmp.Compare(a.client, b.client), cmp.Compare(a.process, b.process))
	})
	for _, a := range t.actors {
		t.complete(a, history.Info, len(t.events))
	}
}

// complete ends the actor's operation in flight, if it has one, at event last.
func (t *timeline) complete(a *actor, outcome history.Type, last int) {
	if a.pending < 0 {
		return
	}
	f, m := t.events[a.pending].F, t.mark(a.pending, last, "")
	if f == history.OpAcquire || f == history.OpAcquireShared {
		a.waits = append(a.waits, m)
	}
	a.calls[outcome], a.pending = append(a.calls[outcome], call{a.pending, last}), -1

	ops := t.operations[f]
	if ops == nil {
		ops = &operations{name: f}
		t.operations[f] = ops
	}
	switch outcome {
	case history.OK:
		ops.counts.OK++
		ops.done = append(ops.done, completion{m.To, m.To - m.From})
	case history.Fail:
		ops.counts.Fail++
	default:
		ops.counts.Info++
	}
}

func (t *timeline) readFaults() {
	type id struct{ kind, number string }
	open := map[id]int{}
	for i := range t.events {
		e := &t.events[i]
		if e.Is(history.Harness, history.FactHeal) {
			t.healed = t.at(i)
		}
		if e.Process != history.Nemesis {
			continue
		}
		switch key := (id{e.F, e.Key}); e.Value {
		case history.FaultStart:
			open[key] = len(t.faults)
			t.faults = append(t.faults, fault{From: t.at(i), To: t.end, Event: e, unended: true})
		case history.FaultStop:
			if n, ok := open[key]; ok {
				t.faults[n].To, t.faults[n].unended = t.at(i), false
				delete(open, key)
			}
		default:
			t.faults = append(t.faults, fault{From: t.at(i), To: t.at(i), Event: e})
		}
	}
}

// readEnsemble finds the sessions and the leaders.
func (t *timeline) readEnsemble() {
	ended := map[int64]int{}
	var connects []int
	for i := range t.events {
		switch e := &t.events[i]; {
		case e.Is(history.Wire, history.FactSession):
			connects = append(connects, i)
		case e.Is(history.Observer, history.FactSessionEnd):
			ended[e.Session] = i
		case e.Is(history.Observer, history.FactLeader):
			if n := len(t.leaders); n > 0 {
				t.leaders[n-1].To = t.at(i)
			}
			t.leaders = append(t.leaders, t.mark(i, len(t.events), "server "+e.Value.String()))
		}
	}
	for _, i := range connects {
		e := &t.events[i]
		s := t.sessions[e.Client]
		if s == nil {
			s = &sessions{}
			t.sessions[e.Client] = s
		}
		if _, known := t.owners[e.Session]; known {
			s.reconnects = append(s.reconnects, t.mark(i, i, ""))
			continue
		}
		t.owners[e.Session] = e.Client
		s.starts = append(s.starts, t.mark(i, i, ""))
		end, ok := ended[e.Session]
		if ok {
			s.ends = append(s.ends, t.mark(end, end, "session ended"))
		} else {
			end = len(t.events)
		}
		s.open = append(s.open, t.mark(i, end, ""))
	}
}

func (t *timeline) readHolds(h *history.History) {
	t.holds = h.Holds()
	// Of the holds on a key so far, a new one overlaps the exclusive or the
	// shared one that ends last, if it overlaps any.
	type longest struct{ exclusive, shared history.Hold }
	byKey := map[string]*longest{}
	for _, hold := range t.holds {
		if key := t.events[hold.Grant].Key; byKey[key] == nil {
			byKey[key] = &longest{}
			t.lockKeys = append(t.lockKeys, key)
		}
	}
	for _, hold := range t.holds {
		grant := &t.events[hold.Grant]
		a, before := t.byProcess[grant.Process], byKey[grant.Key]
		label := "holds"
		if len(t.lockKeys) > 1 {
			label += " " + grant.Key
		}
		if grant.Value != history.Null {
			label += ", token " + grant.Value.String()
		}
		t.overlap(before.exclusive, hold)
		marks, same := &a.shared, &before.shared
		if !hold.Shared {
			t.overlap(before.shared, hold)
			marks, same = &a.held, &before.exclusive
		}
		*marks = append(*marks, t.mark(hold.Grant, hold.End, label))
		if hold.End > same.End {
			*same = hold
		}
	}
}

// overlap marks the time that two holds share, unless one process has both, as
// it has in a downgrade.
func (t *timeline) overlap(earlier, later history.Hold) {
	a, b := t.byProcess[t.events[earlier.Grant].Process], t.byProcess[t.events[later.Grant].Process]
	if earlier.End > later.Grant && a != b {
		m := t.mark(later.Grant, min(earlier.End, later.End), "")
		a.overlaps, b.overlaps, t.overlaps = append(a.overlaps, m), append(b.overlaps, m), append(t.overlaps, m)
	}
}

// readSales finds the tickets that were sold more than once.
func (t *timeline) readSales() {
	type ticket struct {
		key    string
		number history.Value
	}
	const marked = -1
	first := map[ticket]int{}
	resold := func(i int) {
		a := t.byProcess[t.events[i].Process]
		a.resolds = append(a.resolds, t.mark(i, i, "sold ticket "+t.events[i].Value.String()))
	}
	for i := range t.events {
		e := &t.events[i]
		if e.F != history.OpSell || e.Type != history.OK || !e.Process.IsClient() || e.Value == history.Null {
			continue
		}
		sold := ticket{e.Key, e.Value}
		before, ok := first[sold]
		if !ok {
			first[sold] = i
			continue
		}
		if before != marked {
			resold(before)
		}
		resold(i)
		first[sold] = marked
	}
}
