package readwrite_test

import (
	"testing"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/readwrite"
)

const folder = "/catalogue"

func newLock(s *scene.Scene) *readwrite.Lock { return readwrite.New(s.Client().Session, folder) }

func granted(s *scene.Scene, p *scene.Pending[*readwrite.Grant]) *readwrite.Grant {
	g, err := p.Result()
	s.OK(err)
	return g
}

func TestReadersWaitOnlyForWritersAheadOfThem(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		writer := granted(s, scene.Go(s.Ctx, newLock(s).TryLock))
		one, two := scene.Go(s.Ctx, newLock(s).RLock), scene.Go(s.Ctx, newLock(s).RLock)
		next := scene.Go(s.Ctx, newLock(s).Lock)
		s.Want(one.Waiting() && two.Waiting(), "read beside a writer")
		s.OK(writer.Unlock(s.Ctx))

		first, second := granted(s, one), granted(s, two)
		_, err := newLock(s).TryRLock(s.Ctx)
		s.Is(err, readwrite.ErrBusy) // a late reader does not pass the waiting writer
		s.OK(second.Unlock(s.Ctx))
		s.Want(next.Waiting(), "wrote beside a reader")
		s.OK(first.Unlock(s.Ctx))
		granted(s, next)
	})
}

func TestADowngradeLetsReadersInAndKeepsWritersOut(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		g := granted(s, scene.Go(s.Ctx, newLock(s).Lock))
		reader, writer := scene.Go(s.Ctx, newLock(s).RLock), scene.Go(s.Ctx, newLock(s).Lock)
		s.OK(g.Downgrade(s.Ctx))
		s.OK(g.Downgrade(s.Ctx))
		s.OK(granted(s, reader).Unlock(s.Ctx))
		s.Want(writer.Waiting() && g.Context().Err() == nil, "the downgrade gave up the place")
		s.Want(g.Path() == folder+"/"+s.Children(folder)[0], "path %s, nodes %v", g.Path(), s.Children(folder))
		s.OK(g.Unlock(s.Ctx))
		granted(s, writer)
		s.Is(g.Downgrade(s.Ctx), readwrite.ErrReleased)
	})
}

func TestADowngradeOfUnknownOutcomeLeavesNeitherNode(t *testing.T) {
	for _, applied := range []bool{false, true} {
		scene.Play(t, func(s *scene.Scene) {
			c := s.Client()
			g := granted(s, scene.Go(s.Ctx, readwrite.New(c.Session, folder).Lock))
			c.Lose(cluster.Moment{Ops: cluster.Create, After: applied}, 0)
			s.Is(g.Downgrade(s.Ctx), readwrite.ErrLost)
			s.Is(g.Unlock(s.Ctx), readwrite.ErrLost)
			s.Want(len(s.Children(folder)) == 0, "left %v", s.Children(folder))
		})
	}
}
