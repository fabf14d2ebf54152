package reports_test

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/reports"
)

const ms = time.Millisecond

// A script makes up a history. Events may be added in any order.
type script struct {
	key    string
	events []history.Event
}

func (s *script) op(client int, f string, from, to time.Duration, outcome history.Type, value history.Value) {
	e := history.Event{Process: history.Process(client), Client: int32(client), F: f, Key: s.key, Time: from}
	s.events = append(s.events, e)
	e.Type, e.Time, e.Value = outcome, to, value
	s.events = append(s.events, e)
}

func (s *script) fact(p history.Process, at time.Duration, e history.Event) {
	e.Process, e.Type, e.Time = p, history.Info, at
	s.events = append(s.events, e)
}

func (s *script) fault(kind string, client int, from, to time.Duration, note string) {
	e := history.Event{F: kind, Key: strconv.Itoa(len(s.events)), Client: int32(client), Note: note, Value: history.FaultStart}
	e.OnServers = kind == "kill" || kind == "partition"
	s.fact(history.Nemesis, from, e)
	e.Value = history.FaultStop
	s.fact(history.Nemesis, to, e)
}

// hold has the client sell a ticket under the lock.
func (s *script) hold(client int, asked, from, to time.Duration, token, ticket int64) {
	s.op(client, history.OpAcquire, asked, from, history.OK, history.Int(token))
	s.op(client, history.OpSell, from+ms, to-ms, history.OK, history.Int(ticket))
	s.op(client, history.OpRelease, to, to+ms, history.OK, history.Null)
}

func (s *script) history() *history.History {
	slices.SortStableFunc(s.events, func(a, b history.Event) int { return cmp.Compare(a.Time, b.Time) })
	return &history.History{Events: s.events, Header: &history.Header{Options: options}}
}

var options = history.Options{
	Clients: 5, Servers: 3, SessionTimeout: history.Duration(4 * time.Second), RegistryTTL: history.Duration(30 * time.Second),
}

// pausedHolder is a run of about so many events, in which five clients take
// turns, but for client 2, which is paused once while it holds the lock.
func pausedHolder(key string, events int) reports.Run {
	s := &script{key: key, events: make([]history.Event, 0, events+100)}
	s.fact(history.Observer, 0, history.Event{F: history.FactLeader, Value: history.Int(1)})
	var free [6]time.Duration
	for client := 1; client <= 5; client++ {
		s.fact(history.Wire, 0, history.Event{F: history.FactSession, Client: int32(client), Session: int64(client), Value: history.Int(1)})
	}
	const pausedTurn = 51
	now, ticket := 10*ms, int64(0)
	for turn := range events / 6 {
		client, length := 1+turn%5, time.Duration(20+turn*7%40)*ms
		if free[client] > now {
			continue
		}
		if turn == pausedTurn {
			s.hold(client, free[client], now, now+7000*ms, int64(turn), ticket)
			s.fault("pause", client, now+5*ms, now+6990*ms, "client 2 is frozen")
			s.fact(history.Observer, now+4200*ms, history.Event{F: history.FactSessionEnd, Session: 2})
			s.fact(history.Wire, now+7010*ms, history.Event{F: history.FactSession, Client: 2, Session: 6, Value: history.Int(2)})
			free[client], now = now+7020*ms, now+4210*ms
			continue
		}
		s.hold(client, free[client], now, now+length, int64(turn), ticket)
		free[client], now, ticket = now+length+5*ms, now+length+3*ms, ticket+1
	}
	s.fault("partition", 0, now*6/10, now*7/10, "the leader is cut off")
	s.fact(history.Observer, now*13/20, history.Event{F: history.FactLeader, Value: history.Int(3)})
	s.fact(history.Harness, now*9/10, history.Event{F: history.FactHeal})

	h := s.history()
	holds := h.Holds()
	var found checker.Findings
	found.Violate(h, history.MutualExclusion, "", func() string {
		return "Client 2 took the lock " + key + " and was paused; its session expired, and client 3 took the lock."
	}, holds[pausedTurn].Grant, holds[pausedTurn+1].Grant)
	return reports.Run{History: h, Porcupine: porcupineView(key), Result: &history.Result{
		Recipe: "lock/fast", Backend: "sim", Seed: 7, Verdict: history.Failed, Violations: found.Violations,
		Ops: h.Count(), Reproduce: "zkhavoc run lock/fast --seed 7 --faults pause",
	}}
}

// porcupineView is the real view of two operations, with text in every place that takes some.
func porcupineView(text string) func(io.Writer) error {
	model := checker.Model[string, string]{
		Init:          func() string { return text },
		Step:          func(state, _ string) (string, bool) { return state, true },
		Describe:      func(op string) string { return op },
		DescribeState: func(state string) string { return state },
	}
	return func(w io.Writer) error {
		return checker.View(w, model, []checker.Call[string]{
			{Process: 1, Invoke: 0, Return: 2, Op: "acquire " + text}, {Process: 2, Invoke: 1, Return: 3, Op: "release " + text},
		})
	}
}

// sweepOf sums up 40 runs, of which every tenth, from seed 3, is like failure.
func sweepOf(failure history.Result) history.Summary {
	var s history.Summary
	for seed := range uint64(40) {
		r := history.Result{Recipe: failure.Recipe, Backend: "sim", Verdict: history.Passed, Reached: map[string]int{"holder's session expired": 1}}
		if seed%10 == 3 {
			r = failure
		}
		r.Seed = seed
		s.Add(&r)
	}
	return s
}

// comparisonOf has three recipes: the first and the last coincide, and fail
// past the session timeout; the second fails past the registry's TTL. The last
// loses no update.
func comparisonOf(recipes ...string) *history.Comparison {
	c := &history.Comparison{Backend: "sim", Options: options, Reproduce: "zkhavoc compare"}
	near := func(v float64) history.Estimate { return history.Estimate{Value: v, Low: v * 0.9, High: v * 1.1} }
	for i, recipe := range recipes {
		limit := []float64{4, 30, 4}[i]
		c.Conclusion = append(c.Conclusion, recipe+" is safe up to a point.")
		for _, fault := range []string{"pause", "client-partition", "isolate", "crash"} {
			for _, outage := range []float64{60, 1, 2, 6, 15} {
				blocked := math.Min(outage, limit)
				none := history.Estimate{High: 0.1391}
				cell := history.Cell{
					Recipe: recipe, Fault: fault, OutageS: outage, Runs: 20, AckedUpdates: 1200, OverlapShare: none, LostUpdateShare: none,
					BlockedS: blocked, Blocked: near(blocked), Throughput: near(20 - blocked/2), AcquireLatency: near(0.1 + blocked/50),
				}
				if outage > limit && fault != "crash" {
					cell.OverlapRuns, cell.OverlapShare = 20, history.Estimate{Value: 1, Low: 0.8316, High: 1}
					if i < 2 {
						cell.LostUpdateRuns, cell.LostUpdates, cell.LostUpdateShare = 20, 300, cell.OverlapShare
					}
				}
				c.Cells = append(c.Cells, cell)
			}
		}
	}
	return c
}
