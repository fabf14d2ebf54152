package id_test

import (
	"context"
	"math"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/counter"
	"github.com/zkhavoc/zkhavoc/recipes/id"
)

type generator interface {
	Next(context.Context) (int64, error)
}

func expect(s *scene.Scene, g generator, want int64) {
	got, err := g.Next(s.Ctx)
	s.Want(got == want && err == nil, "got ID %d (%v), want %d", got, err, want)
}

func TestALostReplyLeavesAGapAndNoNode(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		g := id.NewSequential(c.Session, "/ids")
		expect(s, g, 0)
		c.Lose(cluster.Moment{Ops: cluster.Create, After: true}, time.Second)
		expect(s, g, 2)

		c.Lose(cluster.Moment{Ops: cluster.Create, After: true}, time.Second)
		_, err := g.Next(s.Within(time.Second / 2))
		s.Is(err, context.DeadlineExceeded)
		time.Sleep(scene.Timeout)
		s.Want(len(s.Children("/ids")) == 0, "left behind: %v", s.Children("/ids"))
	})
}

func TestTheSequenceEndsWithAnError(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		g := id.NewSequential(s.Client().Session, "/ids")
		expect(s, g, 0)
		s.OK(s.Cluster.(cluster.Sequencer).SetSequence(s.Ctx, "/ids", math.MaxInt32-1))
		expect(s, g, math.MaxInt32-1)
		for range 3 {
			_, err := g.Next(s.Ctx)
			s.Is(err, id.ErrExhausted)
		}
	})
}

func TestABlockIsUsedWithoutZooKeeper(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		g := id.NewBlock(c.Session, "/ids", 2)
		expect(s, g, 0)
		heal := c.CutOff()
		expect(s, g, 1)
		_, err := g.Next(s.Within(time.Second))
		s.Is(err, context.DeadlineExceeded)
		heal()
		expect(s, g, 2)
	})
}

func TestABlockThatMayBeAnothersIsNotUsed(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		c.Lose(cluster.Moment{Ops: cluster.Set}, time.Second)
		first := scene.Go(s.Ctx, id.NewBlock(c.Session, "/ids", 10).Next)
		expect(s, id.NewBlock(s.Client().Session, "/ids", 10), 0)
		got, err := first.Result()
		s.Want(got == 10 && err == nil, "got %d, %v", got, err)
	})
}

func TestGoroutinesShareABlock(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		g, got := id.NewBlock(s.Client().Session, "/ids", 3), make([]int64, 20)
		var all errgroup.Group
		for i := range got {
			all.Go(func() (err error) {
				got[i], err = g.Next(s.Ctx)
				return err
			})
		}
		s.OK(all.Wait())
		slices.Sort(got)
		s.Want(len(slices.Compact(got)) == 20 && got[19] == 19, "got %v", got)
	})
}

func TestBlocksEndAt63Bits(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		_, err := counter.New(c.Session, "/ids").Add(s.Ctx, math.MaxInt64-1)
		s.OK(err)
		g := id.NewBlock(c.Session, "/ids", 1)
		expect(s, g, math.MaxInt64-1)
		_, err = g.Next(s.Ctx)
		s.Is(err, id.ErrExhausted)
	})
}
