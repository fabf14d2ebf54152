package workloads

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// Process is a sequential actor: it has at most one operation in flight.
type Process struct {
	// Rand is the process's own stream, so that what happens to others does not
	// change its choices.
	Rand *rand.Rand

	client *Client
	id     history.Process
	timer  *time.Timer
	// op and pending are guarded by the client's mutex.
	op      history.Event
	pending bool
}

// processStride numbers a client's further processes: client 2 has 2, 102, 202.
const processStride = 100

func newProcess(c *Client, n int) *Process {
	id := c.ID + n*processStride
	return &Process{
		Rand:   rand.New(rand.NewPCG(c.stage.Seed, uint64(c.Instance)<<32|uint64(id))),
		client: c, id: history.Process(id),
	}
}

// Invoke records that the process begins an operation. Exactly one of OK, Fail,
// Info, Failed and Complete must follow.
func (p *Process) Invoke(f, key string, value history.Value) {
	c := p.client
	c.link.Step()
	c.mu.Lock()
	defer c.mu.Unlock()
	p.op, p.pending = history.Event{Process: p.id, Type: history.Invoke, F: f, Key: key, Value: value}, true
	c.recordLocked(p.op)
}

// OK records that the operation happened, with its result.
func (p *Process) OK(value history.Value) { p.Complete(history.Event{Type: history.OK, Value: value}) }

// Fail records that the operation certainly did not happen.
func (p *Process) Fail(err error) { p.end(history.Fail, err) }

// Info records that the operation may take effect at any time, or never.
func (p *Process) Info(err error) { p.end(history.Info, err) }

// Failed records the error of a single ZooKeeper call: as Info if its outcome is
// unknown, or else as Fail.
func (p *Process) Failed(err error) {
	if session.OutcomeUnknown(err) {
		p.Info(err)
	} else {
		p.Fail(err)
	}
}

func (p *Process) end(t history.Type, err error) {
	p.Complete(history.Event{Type: t, Value: p.op.Value, Note: err.Error()})
}

// Complete records the end of the operation, with the Type, Value, Version, Path
// and Note of e. It returns when the client is not paused: the operation ended
// when it returned, but a frozen client cannot act on that.
func (p *Process) Complete(e history.Event) {
	c := p.client
	seen := c.link.Seen()
	e.Process, e.F, e.Key, e.Session, e.Zxid = p.id, p.op.F, p.op.Key, seen.Session, seen.Zxid
	c.mu.Lock()
	if notice, ok := seen.Notice(); ok && e.Type == history.OK {
		c.recordLocked(notice)
	}
	p.pending = false
	c.recordLocked(e)
	c.mu.Unlock()
	c.link.Step()
}

// Between returns a random duration from lo to hi. It is drawn to the
// nanosecond.
func (p *Process) Between(lo, hi time.Duration) time.Duration {
	return lo + time.Duration(p.Rand.Int64N(int64(hi-lo)+1))
}

// ownInstant lengthens d by under a microsecond, to end at an instant at which
// no other process's timer can. Chance alone would let two tie in one run of a
// thousand, where clients act in bursts.
func (p *Process) ownInstant(d time.Duration) time.Duration {
	const slots = 10 * processStride
	return d + (time.Duration(p.id)%slots-(p.client.stage.Now()+d)%slots+slots)%slots
}

// Sleep waits for d, and for the end of any pause. It reports whether the
// instance is still running.
func (p *Process) Sleep(d time.Duration) bool { return p.sleep(d, nil) }

func (p *Process) sleep(d time.Duration, early <-chan struct{}) bool {
	if d = p.ownInstant(d); p.timer == nil {
		p.timer = time.NewTimer(d)
	} else {
		p.timer.Reset(d)
	}
	select {
	case <-p.timer.C:
	case <-early:
	case <-p.client.ctx.Done():
	}
	p.client.link.Step()
	return p.client.ctx.Err() == nil
}

// Work spends d on guarded work, which is the moment at which faults aimed at a
// holder strike. A fault may stretch the work; the end of lost cuts it short.
// Work reports whether the instance is still running.
func (p *Process) Work(lost context.Context, d time.Duration) bool {
	c := p.client
	c.stage.reach(c, cluster.Moment{Ops: cluster.Holding, After: true})
	if !p.sleep(d, lost.Done()) {
		return false
	}
	c.mu.Lock()
	busy := c.busy
	c.mu.Unlock()
	if busy != nil {
		select {
		case <-busy:
		case <-lost.Done():
		case <-c.ctx.Done():
		}
	} else if lost.Err() == nil {
		return true
	}
	// Whoever woke this goroutine is still at work at this instant.
	return p.Sleep(p.Between(time.Microsecond, time.Millisecond))
}

// Healed reports whether the faults are over.
func (p *Process) Healed() bool { return p.client.stage.healed.Load() }

// repeat reports whether step succeeded in the healed phase.
func (p *Process) repeat(think time.Duration, step Step) bool {
	rest := p.Between(time.Microsecond, 2*think+time.Millisecond)
	for p.Sleep(rest) {
		last := p.Healed()
		if !step(p.client.ctx, p) {
			rest = p.Between(50*time.Millisecond, 250*time.Millisecond)
		} else if rest = p.Between(time.Microsecond, 2*think+time.Millisecond); last {
			return true
		}
	}
	return false
}
