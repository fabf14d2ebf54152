package queue_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/queue"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// drain requires the queue to hold just these items.
func drain(s *scene.Scene, q *queue.Queue, items ...string) {
	for _, want := range items {
		got, err := q.TryTake(s.Ctx)
		s.Want(string(got) == want && err == nil, "took %q (%v), want %q", got, err, want)
	}
	_, err := q.TryTake(s.Ctx)
	s.Is(err, queue.ErrEmpty)
}

func TestLostRepliesNeitherDoubleNorLose(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		q, other := queue.New(c.Session, "/q"), queue.New(s.Client().Session, "/q")
		drain(s, q)
		s.OK(q.Put(s.Ctx, []byte("a")))

		// The item is gone before its producer can ask what became of it.
		c.Lose(cluster.Moment{Ops: cluster.Create, After: true}, time.Second)
		put := scene.Go(s.Ctx, func(ctx context.Context) (struct{}, error) { return struct{}{}, q.Put(ctx, []byte("b")) })
		drain(s, other, "a", "b")
		_, err := put.Result()
		s.OK(err)

		c.Lose(cluster.Moment{Ops: cluster.Create}, 0)
		s.OK(q.Put(s.Ctx, []byte("c")))
		s.OK(q.Put(s.Ctx, []byte("d")))
		c.Lose(cluster.Moment{Ops: cluster.Create, After: true}, 0) // a take's receipt
		drain(s, q, "c", "d")
		s.Want(len(s.Children("/q/receipts")) == 0, "receipts are left: %v", s.Children("/q/receipts"))
	})
}

func TestATakeWhoseRequestWasLostDoesNotClaimAnothersItem(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c, other := s.Client(), queue.New(s.Client().Session, "/q")
		s.OK(other.Put(s.Ctx, []byte("a")))
		c.Lose(cluster.Moment{Ops: cluster.Delete}, time.Second)
		take := scene.Go(s.Ctx, queue.New(c.Session, "/q").TryTake)
		drain(s, other, "a")
		_, err := take.Result()
		s.Is(err, queue.ErrEmpty)
	})
}

func TestALaggingServerDoesNotHideAnItem(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		prompt, lagging := s.Lag(100 * time.Millisecond)
		s.OK(queue.New(prompt.Session, "/q").Put(s.Ctx, []byte("a")))
		drain(s, queue.New(lagging.Session, "/q"), "a")
	})
}

func TestExpiryLeavesTheOutcomeUnknown(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		q := queue.New(c.Session, "/q")
		s.OK(q.Put(s.Ctx, []byte("a")))
		c.Lose(cluster.Moment{Ops: cluster.Create, After: true}, 2*scene.Timeout)
		s.Is(q.Put(s.Ctx, []byte("b")), session.ErrOutcomeUnknown)
		drain(s, q, "a", "b")
	})
}

func TestTakeWaitsThroughAnExpiry(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		q := queue.New(c.Session, "/q")
		_, err := q.Take(s.Within(time.Second))
		s.Is(err, context.DeadlineExceeded)
		s.Want(!session.OutcomeUnknown(err), "nothing can have been taken, but got %v", err)

		take := scene.Go(s.Ctx, q.Take)
		c.Expire()
		s.Want(take.Waiting(), "Take returned from an empty queue")
		s.OK(queue.New(s.Client().Session, "/q").Put(s.Ctx, []byte("a")))
		got, err := take.Result()
		s.Want(string(got) == "a" && err == nil, "took %q, %v", got, err)

		take = scene.Go(s.Ctx, q.Take)
		c.Close()
		_, err = take.Result()
		s.Is(err, session.ErrClosed)
	})
}

func TestABacklogIsListedOnce(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		q := queue.New(c.Session, "/q")
		for range 4 {
			s.OK(q.Put(s.Ctx, []byte("x")))
		}
		for i := range 4 {
			_, err := q.TryTake(s.Ctx)
			s.OK(err)
			if i == 0 {
				c.Lose(cluster.Moment{Ops: cluster.List}, 0)
			}
		}
		s.Want(!c.Struck(), "the items were listed again")
	})
}

func TestAWornOutQueueRefusesPuts(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		q := queue.New(s.Client().Session, "/q")
		s.OK(q.Put(s.Ctx, []byte("a")))
		s.OK(s.Cluster.(cluster.Sequencer).SetSequence(s.Ctx, "/q/items", math.MaxInt32-1<<21))
		s.OK(q.Put(s.Ctx, []byte("b")))
		s.OK(s.Cluster.(cluster.Sequencer).SetSequence(s.Ctx, "/q/items", math.MaxInt32-1))
		s.Is(q.Put(s.Ctx, []byte("c")), queue.ErrExhausted)
		drain(s, q, "a", "b")
	})
}
