package workloads

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// This file has what the workloads of IDs, views and stores share.

// awaitBeat sleeps until just after the next multiple of period on the run's
// clock. Clients that act on the same beat race each other, which few requests
// spread evenly would seldom do. The healed phase has no beat.
func (p *Process) awaitBeat(period time.Duration) bool {
	wait := p.Between(time.Microsecond, 3*time.Millisecond)
	now := p.client.stage.Now()
	if now < period {
		period /= 4 // so that a short run has enough to judge
	}
	if !p.Healed() {
		wait += period - now%period
	}
	return p.Sleep(wait)
}

// burst returns a step that does op from one to most times in a row on each beat.
// It succeeds if the last did.
func burst(period time.Duration, most int, op Step) Step {
	return func(ctx context.Context, p *Process) bool {
		ok := p.awaitBeat(period)
		for left := 1 + p.Rand.IntN(most); ok && left > 0; left-- {
			ok = p.Sleep(p.Between(time.Microsecond, time.Millisecond)) && op(ctx, p)
		}
		return ok
	}
}

// impatient returns op with a deadline: now and then one that falls while a
// request is under way, and otherwise one that a long outage outlasts.
func impatient(op Step) Step {
	return func(ctx context.Context, p *Process) bool {
		timeout := p.client.stage.Options.SessionTimeout.D()
		patience := p.Between(timeout, 3*timeout)
		if p.Rand.IntN(25) == 0 && !p.Healed() {
			patience = p.Between(100*time.Microsecond, 4*time.Millisecond)
		}
		ctx, cancel := context.WithTimeout(ctx, p.ownInstant(patience))
		defer cancel()
		return op(ctx, p)
	}
}

// inSession returns a part of a Script that runs f with a session of its own.
func inSession(f func(context.Context, *Client, *session.Session) error) func(context.Context, *Client) error {
	return func(ctx context.Context, c *Client) error {
		s, err := c.Open()
		if err != nil {
			return err
		}
		defer s.Close()
		return f(ctx, c, s)
	}
}

// asAdmin is inSession for Setup and Finish, which must not wait for ever.
func asAdmin(f func(context.Context, *Client, *session.Session) error) func(context.Context, *Client) error {
	return func(ctx context.Context, admin *Client) error {
		ctx, cancel := context.WithTimeout(ctx, 4*admin.stage.workload.Bound(admin.stage.Options))
		defer cancel()
		return inSession(f)(ctx, admin)
	}
}

// labels returns a source of strings, such as "2.0-17", that no other instance's
// source returns. Only one process may use it.
func (c *Client) labels() func() string {
	prefix, n := strconv.Itoa(c.ID)+"."+strconv.Itoa(c.Instance)+"-", 0
	return func() string {
		n++
		return prefix + strconv.Itoa(n)
	}
}

// conclude records the end of an operation: its result, or else its error as
// Failed does. It reports whether the operation succeeded.
func (p *Process) conclude(result history.Value, err error) bool {
	if err != nil {
		p.Failed(err)
	} else {
		p.OK(result)
	}
	return err == nil
}

// concludeAt is conclude for a result that has a version.
func (p *Process) concludeAt(version int32, result history.Value, err error) bool {
	if err != nil {
		p.Failed(err)
	} else {
		p.Complete(history.Event{Type: history.OK, Value: result, Version: int64(version), HasVersion: true})
	}
	return err == nil
}

// insist repeats one of the admin's operations until it succeeds.
func (p *Process) insist(ctx context.Context, op Step) error {
	for !op(ctx, p) {
		if !p.Sleep(p.Between(50*time.Millisecond, 100*time.Millisecond)) || ctx.Err() != nil {
			return fmt.Errorf("the harness's own %s kept failing; see its errors in the history: %w", p.op.F, ctx.Err())
		}
	}
	return nil
}
