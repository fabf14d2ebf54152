package workloads

import (
	"context"
	"errors"
	"time"

	checks "github.com/zkhavoc/zkhavoc/checker/queue"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/recipes/queue"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

const queuePath = "/queue"

func queueFIFO() *Workload {
	return &Workload{
		Name: "queue/fifo", Summary: "sequential nodes; each item is taken once",
		Promises: []history.Property{history.ExactlyOnce, history.FIFO, history.Progress},
		Check:    checks.Check,
		Script: func(*Stage) Script {
			return Script{
				Client: inSession(func(_ context.Context, c *Client, s *session.Session) error {
					q := &queuer{Queue: queue.New(s, queuePath), label: c.labels()}
					// Takes outnumber puts, so that a long run's queue stays short.
					c.Repeat(0, burst(3*time.Second, 4, impatient(oneOf(q.put, q.put, q.put, q.put, q.tryTake, q.tryTake, q.tryTake, q.tryTake, q.await))))
					return nil
				}),
				Finish: asAdmin(func(ctx context.Context, admin *Client, s *session.Session) (err error) {
					for q := (&queuer{Queue: queue.New(s, queuePath)}); !q.empty && err == nil; {
						err = admin.insist(ctx, q.tryTake)
					}
					return err
				}),
			}
		},
	}
}

type queuer struct {
	*queue.Queue
	label func() string
	// empty says that the last tryTake found nothing.
	empty bool
}

func (q *queuer) put(ctx context.Context, p *Process) bool {
	item := q.label()
	p.Invoke(checks.Put, "", history.Text(item))
	return p.conclude(history.Text(item), q.Put(ctx, []byte(item)))
}

func (q *queuer) tryTake(ctx context.Context, p *Process) bool {
	p.Invoke(checks.Take, "", history.Null)
	item, err := q.TryTake(ctx)
	if q.empty = errors.Is(err, queue.ErrEmpty); q.empty {
		return p.conclude(history.Null, nil)
	}
	return p.conclude(history.Text(string(item)), err)
}

// await waits for an item until the next beat has brought some, or a little longer.
// In the healed phase nobody may be left to put one.
func (q *queuer) await(ctx context.Context, p *Process) bool {
	if p.Healed() {
		return q.tryTake(ctx, p)
	}
	ctx, cancel := context.WithTimeout(ctx, p.Between(3*time.Second, 4*time.Second))
	defer cancel()
	p.Invoke(checks.Take, "", history.Null)
	item, err := q.Take(ctx)
	return p.conclude(history.Text(string(item)), err)
}
