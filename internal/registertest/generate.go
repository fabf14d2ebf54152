// Package registertest makes register histories for tests and benchmarks, and
// judges them by plain Porcupine, with no code of the checkers under test.
package registertest

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/zkhavoc/zkhavoc/history"
)

// Shape describes a history.
type Shape struct {
	Ops, Clients int
	// Values is the number of different values written, or 0 if none repeats.
	Values int
	// Unknown is the share of operations with an unknown outcome. Of those a
	// third take effect at once, a third later, and a third never.
	Unknown float64
	// Versions is the share of successes that tell their version.
	Versions float64
	// NoCAS leaves only reads and writes.
	NoCAS bool
	// Stale lets a read lag, as far back as its process has already seen.
	Stale bool
}

// request is an operation in flight.
type request struct {
	event    history.Event
	expected history.Value
	result   history.Value
	applied  bool
}

type generator struct {
	Shape
	rand    *rand.Rand
	history history.History
	// states holds the register's value at each version.
	states []history.Value
	seen   map[history.Process]int
	late   []*request
	begun  int
}

// Generate returns a valid history of a register that starts empty at version 0.
func Generate(shape Shape, random *rand.Rand) *history.History {
	g := &generator{Shape: shape, rand: random, states: []history.Value{history.Null}, seen: map[history.Process]int{}}
	g.history.Events = make([]history.Event, 0, 2*shape.Ops)
	flying, renewed := make([]*request, shape.Clients), make([]int, shape.Clients)
	for len(g.history.Events) < 2*shape.Ops {
		if len(g.late) > 0 && random.IntN(4*shape.Clients) == 0 {
			i := random.IntN(len(g.late))
			g.apply(g.late[i])
			g.late = slices.Delete(g.late, i, i+1)
		}
		switch c := random.IntN(shape.Clients); {
		case flying[c] == nil && g.begun < shape.Ops:
			flying[c] = g.invoke(history.Process(c + renewed[c]*shape.Clients))
		case flying[c] == nil:
		case flying[c].applied:
			g.record(flying[c].event)
			flying[c] = nil
		case random.Float64() < shape.Unknown:
			g.abandon(flying[c])
			flying[c] = nil
			renewed[c]++
		default:
			g.apply(flying[c])
		}
	}
	return &g.history
}

func (g *generator) record(e history.Event) {
	e.Time = time.Duration(len(g.history.Events)+1) * 100 * time.Microsecond
	g.history.Events = append(g.history.Events, e)
}

func (g *generator) invoke(p history.Process) *request {
	g.begun++
	r := &request{event: history.Event{Process: p, F: "read"}, result: history.Int(int64(g.begun))}
	if g.Values > 0 {
		r.result = history.Int(g.rand.Int64N(int64(g.Values)))
	}
	switch kind := g.rand.IntN(4); {
	case kind == 0 && !g.NoCAS:
		r.expected = g.states[len(g.states)-1]
		r.event.F, r.event.Value = "cas", history.List(r.expected, r.result)
	case kind <= 1:
		r.event.F, r.event.Value = "write", r.result
	}
	g.record(r.event)
	return r
}

func (g *generator) apply(r *request) {
	e, version := &r.event, len(g.states)-1
	r.applied, e.Type = true, history.OK
	switch {
	case e.F == "read":
		if g.Stale {
			version = max(g.seen[e.Process], version-g.rand.IntN(4))
		}
		e.Value = g.states[version]
	case e.F == "cas" && r.expected != g.states[version]:
		e.Type = history.Fail
		return
	default:
		g.states, version = append(g.states, r.result), version+1
	}
	g.seen[e.Process] = version
	if g.rand.Float64() < g.Versions {
		e.Version, e.HasVersion = int64(version), true
	}
}

func (g *generator) abandon(r *request) {
	g.record(history.Event{Process: r.event.Process, Type: history.Info, F: r.event.F, Value: r.event.Value})
	switch g.rand.IntN(3) {
	case 0:
		g.apply(r)
	case 1:
		g.late = append(g.late, r)
	}
}
