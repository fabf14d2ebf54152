package exclusive_test

import (
	"context"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/exclusive"
)

const folder = "/jobs/backup"

func TestLostMessagesNeitherStrandTheNodeNorRemoveTheNextHolders(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		a, b := exclusive.New(c.Session, folder), exclusive.New(s.Client().Session, folder)
		var token int64
		for _, after := range []bool{false, true} {
			c.Lose(cluster.Moment{Ops: cluster.Set, After: after}, 0)
			first, err := a.TryLock(s.Ctx)
			s.OK(err)
			_, err = b.TryLock(s.Ctx)
			s.Is(err, exclusive.ErrBusy)
			waiting := scene.Go(s.Ctx, b.Lock)
			s.Want(c.Struck() && waiting.Waiting(), "granted beside the holder")

			c.Lose(cluster.Moment{Ops: cluster.Delete, After: after}, time.Second/2)
			s.OK(first.Unlock(s.Ctx))
			second, err := waiting.Result()
			s.OK(err)
			s.Want(token < first.Token() && first.Token() < second.Token(), "tokens %d, %d, %d", token, first.Token(), second.Token())
			token = second.Token()
			s.OK(second.Unlock(s.Ctx))
			s.Is(second.Unlock(s.Ctx), exclusive.ErrReleased)
		}
	})
}

func TestAHolderWhoLostTheNodeLeavesItsSuccessorAlone(t *testing.T) {
	for _, expired := range []bool{false, true} {
		scene.Play(t, func(s *scene.Scene) {
			c := s.Client()
			l := exclusive.New(c.Session, folder)
			first, err := l.Lock(s.Ctx)
			s.OK(err)
			if expired {
				c.Expire()
			} else {
				s.Remove(first.Path())
			}
			second, err := l.Lock(s.Ctx)
			s.OK(err)
			<-first.Context().Done()
			s.Is(first.Unlock(s.Ctx), exclusive.ErrLost)
			s.OK(second.Unlock(s.Ctx))
		})
	}
}

func TestACallerWhoGivesUpDuringTheCreateLeavesNoNode(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		l := exclusive.New(c.Session, folder)
		g, err := l.Lock(s.Ctx)
		s.OK(err)
		s.OK(g.Unlock(s.Ctx))
		c.Lose(cluster.Moment{Ops: cluster.Create, After: true}, time.Second/2)
		_, err = l.Lock(s.Within(time.Second / 4))
		s.Is(err, context.DeadlineExceeded)
		s.Want(len(s.Children(folder)) == 1, "the create was not applied")
		s.OK(c.Wait(s.Ctx))
		s.Want(len(s.Children(folder)) == 0, "the node is still there")
	})
}
