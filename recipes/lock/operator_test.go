package lock_test

import (
	"context"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/lock"
)

func TestInfoDescribesTheHolder(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		a := contend(s, lock.Options{Registry: member{"worker-1", &directory{}}, Description: "closes the books"})
		_, err := lock.Inspect(s.Ctx, a.client.Session, "", key)
		s.Is(err, lock.ErrNotHeld)
		began, g := time.Now(), a.take()
		contend(s, fast).queue()
		a.client.Expire()
		got, err := lock.Inspect(s.Ctx, a.client.Session, "", key)
		s.OK(err)
		s.Want(got == lock.Info{
			Key: key, Description: "closes the books", Mode: lock.Stable, Instance: "worker-1", Site: got.Site,
			Session: a.client.ID(), Token: g.Token(), Created: got.Created, Waiters: 1, Path: g.Path(),
		}, "got %+v", got)
		s.Want(strings.HasPrefix(got.Site, "lock_test.contender.take (lock_test.go:") && got.Created.Sub(began).Abs() < time.Second, "got %+v", got)
	})
}

func TestEvictRemovesOnlyTheHolderShown(t *testing.T) {
	inBothModes(t, func(s *scene.Scene, opts lock.Options) {
		a, b, operator := contend(s, opts), contend(s, opts), s.Client()
		first, waiting := a.take(), b.queue()
		shown, err := lock.Inspect(s.Ctx, operator.Session, "", key)
		s.OK(err)
		operator.Lose(cluster.Moment{Ops: cluster.Delete, After: true}, 0)
		s.OK(lock.Evict(s.Ctx, operator.Session, shown))
		second := granted(s, waiting)
		<-first.Context().Done()
		s.Is(context.Cause(first.Context()), lock.ErrRemoved)

		s.Is(lock.Evict(s.Ctx, operator.Session, shown), lock.ErrChanged)
		s.Is(lock.Clear(s.Ctx, operator.Session, shown), lock.ErrChanged)
		shown.Path = "/elsewhere/" + second.Path()
		s.Want(lock.Evict(s.Ctx, operator.Session, shown) != nil, "accepted a foreign path")
		s.OK(b.Unlock(s.Ctx))
	})
}

func TestClearFailsEveryWaiterOfALongQueue(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		a, crowd := contend(s, fast), contend(s, fast)
		a.take()
		var waiters []*scene.Pending[*lock.Grant]
		for i := range 130 {
			waiters = append(waiters, scene.Go(lock.WithOwner(s.Ctx, strconv.Itoa(i)), crowd.Lock.Lock))
		}
		shown, err := lock.Inspect(s.Ctx, a.client.Session, "", key)
		s.OK(err)
		s.OK(lock.Clear(s.Ctx, a.client.Session, shown))
		for _, w := range waiters {
			_, err := w.Result()
			s.Is(err, lock.ErrRemoved)
		}
		s.Is(a.Unlock(s.Ctx), lock.ErrLost)
		crowd.take()
	})
}
