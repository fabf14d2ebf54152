package view

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// Sets checks atomic-view and monotonic-view, where each write publishes a whole
// Object and each view should be one of them.
func Sets(h *history.History, f *checker.Findings) {
	(&order{h: h, f: f, unwritten: history.AtomicView}).check()
}

// Node checks monotonic-view, where a view is one node's value, or null.
func Node(h *history.History, f *checker.Findings) {
	(&order{h: h, f: f, unwritten: history.MonotonicView}).check()
}

// Children checks monotonic-view, where a view is an Object and each write is to
// the field that its Key names. Each field is judged on its own.
func Children(h *history.History, f *checker.Findings) {
	(&order{h: h, f: f, unwritten: history.MonotonicView, byKey: true}).check()
}

type order struct {
	h *history.History
	f *checker.Findings
	// unwritten is the property that a value nobody wrote breaks.
	unwritten history.Property
	byKey     bool

	nodes   map[string]*node
	readers map[string]*reader
	// moved says that some reader went from one view to another.
	moved bool
}

// write has a version from lo to hi, if it happened.
type write struct {
	checker.Operation
	lo, hi int64
}

// node is the writes to one key that have been invoked so far.
type node struct {
	writes map[history.Value]*write
	// acked is the highest version acknowledged, and deleted the highest that a
	// delete can have.
	acked, deleted int64
	// surfaced are writes of unknown outcome that have been seen, and so precede
	// the next write to be invoked.
	surfaced []*write
}

type reader struct {
	view    history.Value
	session int64
	sights  map[string]*sight
	// unknown has the writes of unknown outcome that the reader has shown.
	unknown map[*write]bool
}

// sight is what a reader shows of one key.
type sight struct {
	value history.Value
	event int
	// write is nil for a missing node, or a value that nobody wrote.
	write *write
	// floor is the lowest version that the state shown can have.
	floor int64
}

func (o *order) check() {
	o.nodes, o.readers = map[string]*node{}, map[string]*reader{}
	for i, op := range checker.Steps(o.h) {
		switch e := &o.h.Events[i]; {
		case !e.Process.IsClient():
		case e.F == View && e.Type == history.OK:
			o.view(i)
		case e.F != Write && e.F != Delete:
		case e.Type == history.Invoke:
			if reason := o.begin(e, op); reason != "" {
				o.doubt(fmt.Sprintf("the %s by %s at %s %s", e.F, checker.Who(e), checker.Seconds(e.Time), reason))
				return
			}
		case e.Type == history.OK:
			n := o.node(e.Key)
			n.acked = max(n.acked, e.Version)
		}
	}
	if !o.moved {
		o.doubt("no reader's view ever changed")
	}
}

func (o *order) doubt(reason string) {
	for _, p := range slices.Compact([]history.Property{o.unwritten, history.MonotonicView}) {
		o.f.Doubt(p, reason)
	}
}

func (o *order) node(key string) *node {
	if !o.byKey {
		key = ""
	}
	if o.nodes[key] == nil {
		o.nodes[key] = &node{writes: map[history.Value]*write{}}
	}
	return o.nodes[key]
}

// begin notes a write, or returns why it cannot be judged.
func (o *order) begin(e *history.Event, op checker.Operation) string {
	n := o.node(e.Key)
	w := &write{op, n.acked + 1, math.MaxInt64}
	if op.Outcome == history.OK {
		ack := &o.h.Events[op.Return]
		if !ack.HasVersion {
			return "was acknowledged without a version"
		}
		w.lo, w.hi = ack.Version, ack.Version
		for _, earlier := range n.surfaced {
			earlier.hi = ack.Version - 1
		}
		n.surfaced = nil
	}
	switch {
	case e.F == Write && n.writes[e.Value] != nil:
		return "repeats an earlier value"
	case e.F == Write:
		n.writes[e.Value] = w
	case op.Outcome != history.Fail:
		n.deleted = max(n.deleted, w.hi)
	}
	return ""
}

func (o *order) view(event int) {
	e := &o.h.Events[event]
	r := o.readers[e.Key]
	o.moved = o.moved || r != nil && r.view != e.Value
	if r == nil {
		r = &reader{session: e.Session, sights: map[string]*sight{}, unknown: map[*write]bool{}}
		o.readers[e.Key] = r
	}
	if e.Value == r.view {
		return
	}
	if r.view = e.Value; r.session != e.Session {
		r.session = e.Session
		o.f.Reach("view moved on in a new session")
	}
	if !o.byKey {
		o.see(r, "", e.Value, event)
		return
	}
	fields, ok := Fields(e.Value)
	if !ok {
		o.doubt(fmt.Sprintf("the view %s is not an object of strings", show(e.Value)))
		return
	}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		o.see(r, key, history.Text(fields[key]), event)
	}
	for _, key := range slices.Sorted(maps.Keys(r.sights)) {
		if _, shown := fields[key]; !shown {
			o.see(r, key, history.Null, event)
		}
	}
}

func (o *order) see(r *reader, key string, value history.Value, event int) {
	var last sight
	if s := r.sights[key]; s != nil {
		last = *s
	}
	if value == last.value {
		return
	}
	n := o.node(key)
	now := &sight{value: value, event: event, write: n.writes[value], floor: last.floor + 1}
	switch w := now.write; {
	case value == history.Null:
		if n.deleted < now.floor {
			o.wentBack(key, &last, now)
		}
	case w == nil || w.Outcome == history.Fail:
		o.neverWritten(key, now)
		return // the next view is compared with the last good one
	case w.hi < now.floor && last.event != 0 || r.unknown[w]:
		o.wentBack(key, &last, now)
		now.floor = w.lo
	default:
		if now.floor = max(now.floor, w.lo); w.Outcome == history.Info {
			o.f.Reach("view of a write whose outcome is unknown")
			if r.unknown[w] = true; w.hi == math.MaxInt64 {
				n.surfaced = append(n.surfaced, w)
			}
		}
	}
	r.sights[key] = now
}
