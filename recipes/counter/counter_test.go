package counter_test

import (
	"context"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/counter"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

func expect(s *scene.Scene, n *counter.Counter, want int64) {
	got, err := n.Get(s.Ctx)
	s.Want(got == want && err == nil, "the counter is %d (%v), want %d", got, err, want)
}

func TestAnAdditionIsNeverMadeTwice(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		n := counter.New(c.Session, "/n")
		c.Lose(cluster.Moment{Ops: cluster.Set}, 0)
		_, err := n.Add(s.Ctx, 1)
		s.OK(err)
		expect(s, n, 1)

		c.Lose(cluster.Moment{Ops: cluster.Set, After: true}, 0)
		_, err = n.Add(s.Ctx, 1)
		s.Want(session.OutcomeUnknown(err), "after a lost reply: %v", err)
		expect(s, n, 2)
	})
}

func TestGivingUpBeforeTheWriteIsACertainFailure(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		c.Lose(cluster.Moment{Ops: cluster.Read}, 2*time.Second)
		_, err := counter.New(c.Session, "/n").Add(s.Within(time.Second), 1)
		s.Is(err, context.DeadlineExceeded)
		s.Want(!session.OutcomeUnknown(err), "nothing was written, but got %v", err)
	})
}

func TestALaggingServerIsNotBelieved(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		prompt, lagging := s.Lag(100 * time.Millisecond)
		writer, reader := counter.New(prompt.Session, "/n"), counter.New(lagging.Session, "/n")
		expect(s, reader, 0)
		_, err := writer.Add(s.Ctx, 1)
		s.OK(err)
		expect(s, reader, 1)
		_, err = writer.Add(s.Ctx, 1)
		s.OK(err)
		swapped, err := reader.CompareAndSet(s.Ctx, 2, 7)
		s.Want(swapped && err == nil, "not swapped: %v", err)
	})
}

func TestOverflowChangesNothing(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		n := counter.New(s.Client().Session, "/n")
		_, err := n.Add(s.Ctx, math.MinInt64)
		s.OK(err)
		_, err = n.Add(s.Ctx, 0)
		s.OK(err)
		_, err = n.Add(s.Ctx, -1)
		s.Is(err, counter.ErrOverflow)
		expect(s, n, math.MinInt64)
	})
}

func TestForeignData(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		s.OK(c.Do(s.Ctx, func(c *session.Conn) error {
			_, err := c.Multi(session.CreateOp("/typed", []byte(" 41\r\n"), 0), session.CreateOp("/other", []byte("{}"), 0))
			return err
		}))
		expect(s, counter.New(c.Session, "/typed"), 41)
		_, err := counter.New(c.Session, "/other").Add(s.Ctx, 1)
		s.Want(err != nil && strings.Contains(err.Error(), `holds "{}"`), "got %v", err)
	})
}
