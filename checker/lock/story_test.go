package lock

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// story writes the history of a lock, a step at a time. Clients see each commit
// at once; the observer's facts may be made to trail.
type story struct {
	h        history.History
	zxid     int64
	sequence int
	sessions map[int]int64
	nodes    map[int]string
	tokens   map[int]int64
	stock    int64
}

func newStory() *story {
	s := &story{sessions: map[int]int64{}, nodes: map[int]string{}, tokens: map[int]int64{}}
	return s.connect(1).connect(2).connect(3)
}

func (s *story) add(e history.Event) *story {
	e.Time = time.Duration(len(s.h.Events)) * 10 * time.Millisecond
	if !e.Process.IsClient() {
		e.Type = history.Info
	}
	s.h.Events = append(s.h.Events, e)
	return s
}

func (s *story) commit(e history.Event) *story {
	s.zxid++
	e.Process, e.Zxid = history.Observer, s.zxid
	return s.add(e)
}

func (s *story) op(client int, t history.Type, f string, value history.Value) *story {
	e := history.Event{Process: history.Process(client), Client: int32(client), Type: t, F: f, Value: value}
	if t != history.Invoke {
		e.Zxid, e.Session = s.zxid, s.sessions[client]
	}
	return s.add(e)
}

func (s *story) connect(client int) *story {
	s.sessions[client] = int64(1000 + len(s.h.Events))
	return s.add(history.Event{Process: history.Wire, F: history.FactSession, Client: int32(client), Session: s.sessions[client]})
}

func (s *story) create(client int) *story {
	s.sequence++
	s.nodes[client], s.tokens[client] = fmt.Sprintf("/lock/n-%010d", s.sequence), s.zxid+1
	return s.commit(history.Event{F: history.FactCreate, Path: s.nodes[client], Session: s.sessions[client], Value: history.Ephemeral})
}

// takeStable is take with a node that outlives the session.
func (s *story) takeStable(client int) *story {
	s.queue(client)
	s.h.Events[len(s.h.Events)-1].Value = history.Null
	return s.grant(client)
}

// touch has a client write to the latest node of another, or its own.
func (s *story) touch(client, owner int) *story {
	return s.commit(history.Event{F: history.FactSet, Path: s.nodes[owner], Session: s.sessions[client]})
}

func (s *story) claim(client int) *story { return s.touch(client, client) }

func (s *story) ask(client int) *story { return s.op(client, history.Invoke, history.OpAcquire, "") }

func (s *story) queue(client int) *story { return s.ask(client).create(client) }

func (s *story) grant(client int) *story {
	return s.op(client, history.OK, history.OpAcquire, history.Int(s.tokens[client]))
}

func (s *story) take(client int) *story { return s.queue(client).grant(client) }

func (s *story) queueToRead(client int) *story {
	return s.op(client, history.Invoke, history.OpAcquireShared, "").create(client)
}

func (s *story) grantRead(client int) *story {
	return s.op(client, history.OK, history.OpAcquireShared, "")
}

// remove has a client delete the latest node of another, or its own.
func (s *story) remove(client, owner int) *story {
	return s.commit(history.Event{F: history.FactDelete, Path: s.nodes[owner], Session: s.sessions[client]})
}

func (s *story) release(client int) *story {
	return s.op(client, history.Invoke, history.OpRelease, "").remove(client, client).op(client, history.OK, history.OpRelease, "")
}

func (s *story) expire(client int) *story {
	return s.commit(history.Event{F: history.FactSessionEnd, Session: s.sessions[client]})
}

func (s *story) list(client int) *story {
	return s.add(history.Event{Process: history.Wire, F: history.FactList, Client: int32(client), Session: s.sessions[client], Path: "/lock"})
}

func (s *story) fault(client int, kind, note string) *story {
	return s.add(history.Event{Process: history.Nemesis, F: kind, Client: int32(client), Value: history.FaultStart, Note: note})
}

func (s *story) sell(client int, ticket int64) *story {
	s.stock = ticket
	return s.op(client, history.Invoke, history.OpSell, "").op(client, history.OK, history.OpSell, history.Int(ticket))
}

// finish adds a healed phase that runs to its bound.
func (s *story) finish() *story {
	s.add(history.Event{Process: history.Harness, F: history.FactHeal, Value: history.Int(int64(30 * time.Second))})
	s.add(history.Event{Process: history.Harness, F: history.FactStock, Value: history.Int(s.stock)})
	s.add(history.Event{Process: history.Harness, F: history.FactEnd})
	s.h.Events[len(s.h.Events)-1].Time += 30 * time.Second
	return s
}

// trailing returns the history with all the observer's facts at its end.
func (s *story) trailing() *history.History {
	events := slices.Clone(s.h.Events)
	late := func(e history.Event) int {
		if e.Process == history.Observer {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(events, func(a, b history.Event) int { return late(a) - late(b) })
	return &history.History{Events: events}
}

func check(h *history.History) (f checker.Findings, broken []string) {
	Checker{}.Check(h, &f)
	for _, v := range f.Violations {
		broken = append(broken, string(v.Property)+"/"+v.Kind)
	}
	slices.Sort(broken)
	return f, broken
}

// breaks requires exactly these violations, however far the observer trails.
func (s *story) breaks(t *testing.T, want ...string) checker.Findings {
	t.Helper()
	slices.Sort(want)
	if _, got := check(s.finish().trailing()); !slices.Equal(got, want) {
		t.Errorf("with a trailing observer: got %v, want %v", got, want)
	}
	f, got := check(&s.h)
	if !slices.Equal(got, want) || len(f.Doubts) > 0 {
		t.Errorf("got %v and the doubts %v, want %v", got, f.Doubts, want)
	}
	return f
}
