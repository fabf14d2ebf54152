package workloads

import (
	"context"
	"errors"
	"time"

	checks "github.com/zkhavoc/zkhavoc/checker/counter"
	"github.com/zkhavoc/zkhavoc/checker/register"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/recipes/counter"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// counterShared works on two counters. One is only incremented, which shows an
// addition that is lost or made twice. The other is used as a register.
func counterShared() *Workload {
	dial := register.Options{Initial: history.Int(0)}
	return &Workload{
		Name: "counter/shared", Summary: "a compare-and-set counter, read through a write",
		Promises: []history.Property{history.Linearizable, history.Progress},
		Check:    checkAll(checks.Check, register.Linearizable(dial)),
		View:     dial.View,
		Script: func(*Stage) Script {
			return Script{
				Client: inSession(func(_ context.Context, c *Client, s *session.Session) error {
					n := newCounters(s)
					c.Repeat(0, burst(2*time.Second, 3, impatient(oneOf(n.increment, n.increment, n.count, n.readDial, n.turnDial))))
					return nil
				}),
				Finish: asAdmin(func(ctx context.Context, admin *Client, s *session.Session) error {
					n := newCounters(s)
					return errors.Join(admin.insist(ctx, n.count), admin.insist(ctx, n.readDial))
				}),
			}
		},
	}
}

// oneOf returns a step that does one of ops, drawn afresh each time.
func oneOf(ops ...Step) Step {
	return func(ctx context.Context, p *Process) bool { return ops[p.Rand.IntN(len(ops))](ctx, p) }
}

type counters struct {
	tally, dial *counter.Counter
	// setting is the dial's value as this client last knew it.
	setting int64
}

func newCounters(s *session.Session) *counters {
	return &counters{tally: counter.New(s, "/counters/tally"), dial: counter.New(s, "/counters/dial")}
}

func (n *counters) increment(ctx context.Context, p *Process) bool {
	p.Invoke(checks.Increment, "tally", history.Null)
	sum, err := n.tally.Add(ctx, 1)
	return p.conclude(history.Int(sum), err)
}

func (n *counters) count(ctx context.Context, p *Process) bool {
	p.Invoke(checks.Count, "tally", history.Null)
	sum, err := n.tally.Get(ctx)
	return p.conclude(history.Int(sum), err)
}

func (n *counters) readDial(ctx context.Context, p *Process) bool {
	p.Invoke(register.Read, "dial", history.Null)
	setting, err := n.dial.Get(ctx)
	if err == nil {
		n.setting = setting
	}
	return p.conclude(history.Int(setting), err)
}

// turnDial reads first half of the time; otherwise what it knows is mostly stale.
func (n *counters) turnDial(ctx context.Context, p *Process) bool {
	if p.Rand.IntN(2) == 0 && !n.readDial(ctx, p) {
		return false
	}
	next := n.setting + 1 + p.Rand.Int64N(1000)
	change := history.List(history.Int(n.setting), history.Int(next))
	p.Invoke(register.CAS, "dial", change)
	swapped, err := n.dial.CompareAndSet(ctx, n.setting, next)
	if swapped {
		n.setting = next
	} else if err == nil {
		p.Fail(errors.New("the counter holds another value"))
		return true
	}
	return p.conclude(change, err)
}
