package reports

import (
	"cmp"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/reports/internal/chart"
)

// The looks of a timeline. A client's lane has labels along its top, what the
// client does in the middle, and its session at the bottom.
var (
	faultLook     = chart.Look{Meaning: "fault", Fill: chart.PaleOrange, Edge: chart.Orange, Bottom: 0.04, Top: 0.96, Least: 1.2}
	waitLook      = chart.Look{Meaning: "waits for the lock", Fill: chart.Silver, Bottom: 0.39, Top: 0.45}
	heldLook      = chart.Look{Meaning: "holds the lock", Fill: chart.Blue, Inside: chart.White, Bottom: 0.26, Top: 0.58}
	sharedLook    = chart.Look{Meaning: "holds it shared", Fill: chart.Sky, Inside: chart.Ink, Bottom: 0.3, Top: 0.54}
	overlapLook   = chart.Look{Meaning: "two holders at once", Fill: chart.Vermilion, Hatch: chart.White, Bottom: 0.26, Top: 0.58, Least: 1.2}
	resoldLook    = chart.Look{Meaning: "ticket sold twice", Fill: chart.Ink, Edge: chart.White, Shape: chart.Diamond, Bottom: 0.42, Top: 0.42}
	okLook        = chart.Look{Meaning: "operation succeeded", Fill: chart.Blue, Inside: chart.White, Bottom: 0.26, Top: 0.58}
	failLook      = chart.Look{Meaning: "operation failed", Fill: chart.White, Edge: chart.Grey, Inside: chart.Ink, Bottom: 0.23, Top: 0.61, Least: 1.5}
	infoLook      = chart.Look{Meaning: "outcome unknown", Fill: chart.Purple, Hatch: chart.White, Inside: chart.Ink, Bottom: 0.2, Top: 0.64, Least: 1.5}
	sessionLook   = chart.Look{Meaning: "session open", Fill: chart.Green, Bottom: 0.09, Top: 0.13}
	reconnectLook = chart.Look{Meaning: "reconnected", Fill: chart.White, Edge: chart.Green, Shape: chart.Triangle, Bottom: 0.1, Top: 0.1}
	startLook     = chart.Look{Meaning: "new session", Fill: chart.Green, Shape: chart.Triangle, Bottom: 0.1, Top: 0.1}
	endLook       = chart.Look{Meaning: "session ended", Fill: chart.Ink, Shape: chart.Cross, Bottom: 0.11, Top: 0.11}
	leaderLook    = chart.Look{Fill: chart.Mist, Edge: chart.Grey, Inside: chart.Ink, Bottom: 0.15, Top: 0.85}
	enlargedLook  = chart.Look{Fill: chart.PaleBlue, Edge: chart.Ink, Bottom: 0.1, Top: 0.9, Least: 2}
)

const (
	clientHeight vg.Length = 36
	stripHeight  vg.Length = 17
	// maxActors and maxFaultLanes bound a timeline's height.
	maxActors      = 20
	maxFaultLanes  = 4
	maxNamedFaults = 150
	// labelledCalls is about as many operations as have room for a label in one lane.
	labelledCalls = 60
)

// A window is the part of a timeline that a figure shows.
type window struct {
	from, to float64
	// close is set if the window is narrow enough to label small things.
	close bool
	// crowded is set if it has too many faults to name each, or its session's end.
	crowded bool
	// pins are the events to point at, numbered from 1.
	pins []int
}

// around returns the window that shows v, if v says where it is.
func (t *timeline) around(v *history.Violation, pins []int) (window, bool) {
	var places []float64
	if t.timed && v.To > 0 {
		places = append(places, v.From.Seconds(), v.To.Seconds())
	}
	for _, i := range pins {
		places = append(places, t.at(i))
	}
	if len(places) == 0 {
		return window{}, false
	}
	from, to := slices.Min(places), slices.Max(places)
	// The operations and holds that the events belong to are shown whole, unless
	// that would leave the events themselves too close to tell apart.
	reach := 3 * (to - from)
	if reach == 0 {
		reach = t.end - t.start
	}
	earliest, latest := from-reach, to+reach
	include := func(first, last int) {
		if slices.Contains(pins, first) || slices.Contains(pins, last) {
			from, to = min(from, max(earliest, t.at(first))), max(to, min(latest, t.at(last)))
		}
	}
	for _, hold := range t.holds {
		include(hold.Grant, hold.End)
	}
	for _, a := range t.actors {
		for _, c := range a.calls[history.OK] {
			include(c.invoke, c.last)
		}
	}
	pad := (to - from) / 8
	if pad == 0 {
		pad = (t.end - t.start) / 20
	}
	if !t.timed {
		pad = max(pad, 5)
	}
	return window{from: max(min(t.start, from), from-pad), to: min(max(t.end, to)+pad/8, to+pad), close: true, pins: pins}, true
}

// figure draws the window, under any lanes that the caller has.
func (t *timeline) figure(name, title string, w window, lanes ...chart.Lane) *figure {
	faults := slices.DeleteFunc(slices.Clone(t.faults), func(f fault) bool { return f.To < w.from || f.From > w.to })
	w.crowded = len(faults) > maxNamedFaults
	pins := map[*actor][]chart.Pin{}
	for n, i := range w.pins {
		a := t.actorOf(&t.events[i])
		pins[a] = append(pins[a], chart.Pin{X: t.at(i), Number: n + 1})
	}
	if len(pins[nil]) > 0 {
		lanes = append(lanes, chart.Lane{Name: "other events", Height: stripHeight + 6, Pins: pins[nil]})
	}
	if overlaps := (chart.Layer{Look: overlapLook, Marks: t.overlaps}).Within(w.from, w.to); len(overlaps.Marks) > 0 {
		overlaps.Look.Bottom, overlaps.Look.Top = 0.15, 0.85
		lanes = append(lanes, chart.Lane{Name: "two holders", Height: stripHeight, Layers: []chart.Layer{overlaps}})
	}
	lanes = append(lanes, t.actorLanes(w, faults, pins)...)
	if len(t.leaders) > 0 {
		lanes = append(lanes, chart.Lane{Name: "leader", Height: stripHeight, Layers: []chart.Layer{{Look: leaderLook, Marks: t.leaders}}})
	}
	lanes = append(lanes, t.faultLanes(w, faults)...)
	if len(lanes) == 0 {
		return nil
	}
	for _, lane := range lanes {
		for i, l := range lane.Layers {
			lane.Layers[i] = l.Within(w.from, w.to)
		}
	}

	xLabel, unit := "time since the run began", " s"
	if !t.timed {
		xLabel, unit = "events, in the order observed (the history has no times)", ""
	}
	healed := chart.Rule{X: t.healed, Dashes: []vg.Length{3, 2}}
	f, panel := chart.LaneFigure(name, title, xLabel, lanes, chart.Rules{healed})
	chart.Linear(&panel.X, w.from, w.to, 9, unit)
	if w.from <= t.healed && t.healed <= w.to {
		f.Legend = append(f.Legend, chart.Key{Label: "faults over", Sample: healed})
	}
	return &figure{Figure: f}
}

// actorOf returns the actor that an event concerns, or nil.
func (t *timeline) actorOf(e *history.Event) *actor {
	if e.Process.IsClient() {
		return t.byProcess[e.Process]
	}
	if e.Process == history.Nemesis {
		return t.firstOf(fault{Event: e}.struck())
	}
	return t.firstOf(cmp.Or(e.Client, t.owners[e.Session]))
}

// firstOf returns the first actor of a client, or nil.
func (t *timeline) firstOf(client int32) *actor {
	i, ok := slices.BinarySearchFunc(t.actors, client, func(a *actor, client int32) int { return cmp.Compare(a.client, client) })
	if !ok || client == 0 {
		return nil
	}
	return t.actors[i]
}

// actorLanes gives each actor a lane. Of too many, those with pins come first,
// and the rest share one.
func (t *timeline) actorLanes(w window, faults []fault, pins map[*actor][]chart.Pin) []chart.Lane {
	suffered := map[int32][]chart.Mark{}
	for _, f := range faults {
		suffered[f.struck()] = append(suffered[f.struck()], f.mark(!w.crowded))
	}
	delete(suffered, 0)

	var lanes []chart.Lane
	var rest []chart.Layer
	free, others := maxActors-len(pins), 0
	for _, a := range t.actors {
		layers := t.actorLayers(a, w, suffered[a.client])
		if pins[a] == nil {
			idle := !slices.ContainsFunc(layers, func(l chart.Layer) bool { return len(l.Within(w.from, w.to).Marks) > 0 })
			if idle && len(t.actors) > maxActors {
				continue
			}
			if free--; free < 0 {
				if others++; rest == nil {
					rest = make([]chart.Layer, len(layers))
				}
				for i, l := range layers {
					rest[i] = chart.Layer{Look: l.Look, Marks: append(rest[i].Marks, l.Marks...)}
				}
				continue
			}
		}
		lanes = append(lanes, chart.Lane{Name: a.name, Height: clientHeight, Layers: layers, Pins: pins[a]})
	}
	if others > 0 {
		for _, l := range rest {
			unlabel(l.Marks)
		}
		lanes = append(lanes, chart.Lane{Name: count(others) + " more", Height: clientHeight, Layers: rest})
	}
	return lanes
}

// actorLayers always returns the same looks in the same order.
func (t *timeline) actorLayers(a *actor, w window, faults []chart.Mark) []chart.Layer {
	var s sessions
	if known := t.sessions[a.client]; known != nil && t.firstOf(a.client) == a {
		s = *known
	}
	resolds := a.resolds
	if !w.close {
		s.starts, s.reconnects, s.ends, resolds = nil, nil, unlabel(slices.Clone(s.ends)), unlabel(slices.Clone(resolds))
	}
	if w.crowded {
		s.ends = nil
	}
	var calls [history.Info + 1][]chart.Mark
	for outcome := range calls {
		// Waits and holds already show how long a lock's operations took. Left
		// to show is where one did not succeed.
		if len(a.waits) == 0 {
			calls[outcome] = t.callMarks(a.calls[outcome], w)
		} else if history.Type(outcome) != history.OK {
			calls[outcome] = t.endMarks(a.calls[outcome])
		}
	}
	return []chart.Layer{
		{Look: faultLook, Marks: faults},
		{Look: waitLook, Marks: a.waits},
		// These are taller but lie below, so that in a long run neither the few
		// failures nor the many successes hide the others.
		{Look: failLook, Marks: calls[history.Fail]},
		{Look: infoLook, Marks: calls[history.Info]},
		{Look: okLook, Marks: calls[history.OK]},
		{Look: sharedLook, Marks: a.shared},
		{Look: heldLook, Marks: a.held},
		{Look: overlapLook, Marks: a.overlaps},
		{Look: resoldLook, Marks: resolds},
		{Look: sessionLook, Marks: s.open},
		{Look: startLook, Marks: s.starts},
		{Look: reconnectLook, Marks: s.reconnects},
		{Look: endLook, Marks: s.ends},
	}
}

func unlabel(marks []chart.Mark) []chart.Mark {
	for i := range marks {
		marks[i].Label = ""
	}
	return marks
}

func (t *timeline) endMarks(calls []call) []chart.Mark {
	var marks []chart.Mark
	for _, c := range calls {
		if c.last < len(t.events) {
			marks = append(marks, t.mark(c.last, c.last, ""))
		}
	}
	return marks
}

func (t *timeline) callMarks(calls []call, w window) []chart.Mark {
	var marks []chart.Mark
	for _, c := range calls {
		m := t.mark(c.invoke, c.last, "")
		if m.To < w.from || m.From > w.to {
			continue
		}
		if (m.To-m.From)*labelledCalls > w.to-w.from {
			e := &t.events[c.invoke]
			if c.last < len(t.events) && t.events[c.last].Type == history.OK {
				e = &t.events[c.last]
			}
			m.Label = strings.TrimSpace(e.F + " " + string(e.Value))
		}
		marks = append(marks, m)
	}
	return marks
}

// faultLanes holds the faults that no client's lane shows, stacked so that they
// do not cover each other.
func (t *timeline) faultLanes(w window, faults []fault) []chart.Lane {
	var lanes []chart.Lane
	var busyUntil []float64
	for _, f := range faults {
		if t.firstOf(f.struck()) != nil {
			continue
		}
		i := slices.IndexFunc(busyUntil, func(until float64) bool { return until < f.From })
		if i < 0 {
			if len(lanes) == 0 || len(lanes) < maxFaultLanes && !w.crowded {
				lanes = append(lanes, chart.Lane{Height: stripHeight, Layers: []chart.Layer{{Look: faultLook}}})
				busyUntil = append(busyUntil, 0)
			}
			i = len(lanes) - 1
		}
		m := f.mark(!w.crowded)
		if w.close && !w.crowded && f.Note != "" {
			m.Label += ": " + f.Note
		}
		// A short fault needs room for its label too.
		busyUntil[i] = max(f.To, max(f.From, w.from)+(w.to-w.from)*float64(len(m.Label)+2)/170)
		lanes[i].Layers[0].Marks = append(lanes[i].Layers[0].Marks, m)
	}
	if len(lanes) > 0 {
		lanes[0].Name = "server faults"
	}
	return lanes
}
