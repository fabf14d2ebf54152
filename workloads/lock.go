package workloads

import (
	"context"
	"errors"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/checker/lock"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// Acquire waits for a lock on behalf of one process.
type Acquire func(ctx context.Context, shared bool) (Grant, error)

// Grant is a lock that has been acquired. Only Release is required.
type Grant struct {
	Release func(ctx context.Context) error
	// Token is the fencing token, or 0.
	Token int64
	// Path is the node behind the grant.
	Path string
	// Lost ends when the lock may be lost.
	Lost context.Context
	// Nest takes a reentrant lock again.
	Nest func(ctx context.Context) (Grant, error)
	// Share takes the read lock while the write lock is held. Releasing the
	// write lock then completes a downgrade.
	Share func(ctx context.Context) (Grant, error)
}

// Lock describes a lock, or an election, for the workload that all of them
// share: clients take turns at a ticket seller that lies outside ZooKeeper.
type Lock struct {
	// Open prepares the lock for one instance of a client, and passes work one
	// Acquire for each process that is to contend. Work returns when the
	// instance ends; Open then tidies up.
	Open func(ctx context.Context, c *Client, work func(...Acquire)) error
	// Setup is as in Script.
	Setup func(ctx context.Context, admin *Client) error
	// Checker says where the lock's nodes are.
	Checker lock.Checker
	// Shared says that there is a read lock too.
	Shared bool
	// Timed says that an Acquire gives up when its context ends, so that some
	// calls get a deadline.
	Timed bool
	// Unfenced makes the seller ignore tokens.
	Unfenced bool
	// RetryRelease calls Release again for as long as it fails for want of a
	// connection, as a careful caller of a bare client would.
	RetryRelease bool
}

// ForeignLockPromises are the promises of any ZooKeeper lock, whoever wrote it.
func ForeignLockPromises() (promises, measured []history.Property) {
	promises = []history.Property{history.LiveExclusion, history.Ownership, history.Progress, history.NoOrphans}
	return promises, except(promises...)
}

// Workload returns the lock's workload.
func (l Lock) Workload(name, summary string, promises, measured []history.Property) *Workload {
	w := &Workload{
		Name: name, Summary: summary, Promises: promises, Measured: measured,
		Check:  checkAll(checker.Needs(history.OpAcquire, history.MutualExclusion, history.LiveExclusion), l.Checker.Check),
		Script: l.script,
	}
	if !l.Checker.Leaseless {
		w.View = l.Checker.View
	}
	return w
}

const (
	// lockKey names the lock in histories.
	lockKey = "tickets"
	// lockThink is short, so that there is always a queue.
	lockThink = 10 * time.Millisecond
)

func (l Lock) script(stage *Stage) Script {
	shop := &seller{fenced: !l.Unfenced}
	if queue := l.Checker.Within; l.Setup == nil && stage.Sequence != 0 && queue != "" {
		l.Setup = asAdmin(func(ctx context.Context, _ *Client, s *session.Session) error {
			if err := ensure(ctx, s, queue); err != nil {
				return err
			}
			return stage.PresetSequence(ctx, queue)
		})
	}
	return Script{
		Setup: l.Setup,
		Client: func(ctx context.Context, c *Client) error {
			return l.Open(ctx, c, func(acquires ...Acquire) {
				steps := make([]Step, len(acquires))
				for i, acquire := range acquires {
					steps[i] = func(ctx context.Context, p *Process) bool { return turn{&l, shop, p}.take(ctx, acquire) }
				}
				c.Repeat(lockThink, steps...)
			})
		},
		Finish: func(_ context.Context, admin *Client) error {
			if stage.AllDone() {
				stage.Await(func() bool { return stage.Drained(l.Checker.Within) })
			}
			admin.Note(history.Event{F: history.FactStock, Value: history.Int(shop.count())})
			return nil
		},
	}
}

// turn is one round of a process: acquire, work, release. Its methods report
// whether all went well.
type turn struct {
	*Lock
	shop *seller
	p    *Process
}

func (t turn) take(ctx context.Context, acquire Acquire) bool {
	shared, wait := t.Shared && t.p.Rand.IntN(2) == 0, ctx
	if t.Timed && t.p.Rand.IntN(8) == 0 && !t.p.Healed() {
		var cancel context.CancelFunc
		wait, cancel = context.WithTimeout(ctx, t.p.ownInstant(t.p.Between(100*time.Microsecond, 300*time.Millisecond)))
		defer cancel()
	}
	g, ok := t.acquire(shared, func() (Grant, error) { return acquire(wait, shared) })
	if !ok {
		return false
	}
	if shared {
		t.browse(g)
		return t.release(ctx, g, true)
	}
	if g.Nest != nil && t.p.Rand.IntN(2) == 0 {
		if inner, ok := t.acquire(false, func() (Grant, error) { return g.Nest(ctx) }); ok {
			// The work that follows shows whether this let go of too much.
			t.release(ctx, inner, false)
		}
	}
	sold := t.sell(g)
	if g.Share == nil || t.p.Rand.IntN(3) != 0 || g.Lost.Err() != nil {
		return t.release(ctx, g, false) && sold
	}
	read, downgrading := t.acquire(true, func() (Grant, error) { return g.Share(ctx) })
	released := t.release(ctx, g, false)
	if downgrading && released {
		t.browse(read)
	}
	return downgrading && t.release(ctx, read, true) && released && sold
}

func (t turn) acquire(shared bool, call func() (Grant, error)) (Grant, bool) {
	op := history.OpAcquire
	if shared {
		op = history.OpAcquireShared
	}
	t.p.Invoke(op, lockKey, history.Null)
	g, err := call()
	if err != nil {
		t.p.Fail(err)
		return g, false
	}
	granted := history.Event{Type: history.OK, Path: g.Path}
	if g.Token != 0 {
		granted.Value = history.Int(g.Token)
	}
	if g.Lost == nil {
		g.Lost = context.Background()
	}
	t.p.Complete(granted)
	return g, true
}

func (t turn) release(ctx context.Context, g Grant, shared bool) bool {
	op, why := history.OpRelease, history.Null
	if shared {
		op = history.OpReleaseShared
	}
	if g.Lost.Err() != nil {
		why = history.SawLoss
	}
	t.p.Invoke(op, lockKey, why)
	err := g.Release(ctx)
	for t.RetryRelease && unreachable(err) && t.p.Sleep(t.p.Between(50*time.Millisecond, 150*time.Millisecond)) {
		err = g.Release(ctx)
	}
	if err != nil {
		t.p.Info(err)
		return false
	}
	t.p.OK(why)
	return true
}

func unreachable(err error) bool {
	return err != nil && (session.OutcomeUnknown(err) || errors.Is(err, zk.ErrNoServer))
}

func (t turn) browse(g Grant) bool {
	return t.p.Work(g.Lost, t.p.Between(20*time.Millisecond, 100*time.Millisecond))
}

// sell reads the stock, works, looks at the loss signal, and writes the stock back.
func (t turn) sell(g Grant) bool {
	t.p.Invoke(history.OpSell, lockKey, history.Null)
	var ticket int64
	err := context.Canceled // unless the instance is alive
	t.p.client.WhileAlive(func() { ticket, err = t.shop.next(g.Token) })
	if err == nil && t.browse(g) {
		if err = context.Cause(g.Lost); err == nil {
			t.p.client.WhileAlive(func() { err = t.shop.write(g.Token, ticket) })
		}
	}
	if err != nil {
		t.p.Fail(err)
		return false
	}
	t.p.OK(history.Int(ticket))
	return true
}
