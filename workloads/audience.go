package workloads

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/checker/view"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// audience is the clients of a run as readers that keep a copy of something.
type audience struct {
	stage *Stage
	// period is that of the beat on which the something is written.
	period time.Duration

	mu sync.Mutex
	// shown has each client's latest view, or nil if its instance has had none.
	shown []*history.Value
}

// look returns what a reader shows, or what ZooKeeper holds.
type look func(context.Context) (history.Value, error)

func newAudience(stage *Stage, period time.Duration) *audience {
	return &audience{stage: stage, period: period, shown: make([]*history.Value, stage.Options.Clients)}
}

// attend is Client.Repeat, while a process of its own keeps recording what read
// shows: closely just after each beat, when a copy is being replaced, and
// steadily in the healed phase.
func (a *audience) attend(c *Client, read look, steps ...Step) {
	const looksPerBeat = 5
	var readHealed atomic.Bool
	var reading sync.WaitGroup
	a.show(c, nil)
	reader := c.NewProcess()
	reading.Add(1)
	a.stage.spawn(func() error {
		defer reading.Done()
		for p := reader; p.awaitBeat(a.period); {
			if p.Healed() {
				if a.record(c, p, read) {
					readHealed.Store(true)
				}
				p.Sleep(p.Between(50*time.Millisecond, 300*time.Millisecond))
				continue
			}
			for i := 0; i < looksPerBeat && a.record(c, p, read); i++ {
				p.Sleep(p.Between(time.Microsecond, time.Millisecond<<i))
			}
		}
		return nil
	})
	c.Repeat(0, append(steps, func(_ context.Context, p *Process) bool { return p.awaitBeat(a.period) && readHealed.Load() })...)
	reading.Wait()
}

func (a *audience) record(c *Client, p *Process, read look) bool {
	p.Invoke(view.View, c.Name(), history.Null)
	shown, err := read(c.ctx)
	if err != nil {
		p.Fail(err)
		return false
	}
	p.OK(shown)
	a.show(c, &shown)
	return c.ctx.Err() == nil
}

func (a *audience) show(c *Client, v *history.Value) {
	c.WhileAlive(func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.shown[c.ID-1] = v
	})
}

func (a *audience) allShow(truth history.Value) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return !slices.ContainsFunc(a.shown, func(v *history.Value) bool { return v == nil || *v != truth })
}

// settle waits twice for the readers to show the true state. The first wait finds
// a reader that missed a change. Then change is made, and the second finds one
// that is right only because nothing has happened since it stopped listening.
// Neither depends on when the faults fell. Final, if not nil, tells whether the
// true state is itself yet what it should come to.
func (a *audience) settle(ctx context.Context, admin *Client, truth look, final func(history.Value) bool, change Step) error {
	if reached, err := a.await(ctx, admin, truth, final); !reached {
		return err
	}
	if err := admin.insist(ctx, change); err != nil {
		return err
	}
	_, err := a.await(ctx, admin, truth, final)
	return err
}

// await reports whether the readers reached the true state.
func (a *audience) await(ctx context.Context, admin *Client, truth look, final func(history.Value) bool) (reached bool, err error) {
	var noted *history.Value
	a.stage.Await(func() bool {
		var now history.Value
		if now, err = truth(ctx); err != nil {
			return true
		}
		if noted == nil || *noted != now {
			noted = &now
			admin.Note(history.Event{F: view.FactTruth, Value: now})
		}
		reached = a.allShow(now)
		return reached && (final == nil || final(now))
	})
	if err != nil {
		return false, err
	}
	admin.Note(history.Event{F: view.FactSettled})
	return reached, nil
}

// children reads a node's children straight from the ensemble's latest state.
func children(ctx context.Context, s *session.Session, parent string) (map[string]string, error) {
	return session.Retry(ctx, s, func(c *session.Conn) (map[string]string, error) {
		if err := c.Barrier(); err != nil {
			return nil, err
		}
		names, _, err := c.Children(parent)
		found := map[string]string{}
		for _, name := range names {
			data, _, err := c.Get(parent + "/" + name)
			if err == nil {
				found[name] = string(data)
			} else if !errors.Is(err, zk.ErrNoNode) {
				return nil, err
			}
		}
		if errors.Is(err, zk.ErrNoNode) {
			err = nil
		}
		return found, err
	})
}

// object adapts a source of named strings.
func object(read func(context.Context) (map[string]string, error)) look {
	return func(ctx context.Context) (history.Value, error) {
		fields, err := read(ctx)
		return view.Object(fields), err
	}
}

func trueChildren(s *session.Session, parent string) look {
	return object(func(ctx context.Context) (map[string]string, error) { return children(ctx, s, parent) })
}
