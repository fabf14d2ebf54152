package lock_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/lock"
)

const key, folder = "billing/close-day", "/locks/billing%2Fclose-day"

var fast = lock.Options{Mode: lock.Fast}

// contender is a client with a handle on the key.
type contender struct {
	*lock.Lock
	client *scene.Client
	scene  *scene.Scene
}

func contend(s *scene.Scene, opts lock.Options) contender {
	c := s.Client()
	l, err := lock.New(c.Session, key, opts)
	s.OK(err)
	return contender{l, c, s}
}

func (c contender) take() *lock.Grant {
	g, err := c.TryLock(c.scene.Ctx)
	c.scene.OK(err)
	return g
}

func (c contender) queue() *scene.Pending[*lock.Grant] { return scene.Go(c.scene.Ctx, c.Lock.Lock) }

func granted(s *scene.Scene, p *scene.Pending[*lock.Grant]) *lock.Grant {
	g, err := p.Result()
	s.OK(err)
	return g
}

// inBothModes passes options under which every instance is alive.
func inBothModes(t *testing.T, scenario func(*scene.Scene, lock.Options)) {
	for _, opts := range []lock.Options{fast, {Registry: member{"anyone", &directory{}}}} {
		t.Run("mode="+string(opts.Mode), func(t *testing.T) { scene.Play(t, func(s *scene.Scene) { scenario(s, opts) }) })
	}
}

func TestContendersOfEitherModeAreServedInOrderWithRisingTokens(t *testing.T) {
	inBothModes(t, func(s *scene.Scene, opts lock.Options) {
		a, b, c := contend(s, opts), contend(s, fast), contend(s, opts)
		first := a.take()
		second, third := b.queue(), c.queue()
		s.Want(second.Waiting() && third.Waiting(), "granted beside the holder")
		s.OK(a.Unlock(s.Ctx))
		s.Want(first.Context().Err() != nil, "the grant outlived Unlock")
		s.Want(granted(s, second).Token() > first.Token() && third.Waiting(), "out of order")
		s.OK(b.Unlock(s.Ctx))
		s.Want(granted(s, third).Path() == folder+"/"+s.Children(folder)[0], "the path is not the node's")
		s.OK(c.Unlock(s.Ctx))
		s.Is(c.Unlock(s.Ctx), lock.ErrNotHeld)
	})
}

func TestAnUncontendedCycleTakesTwoRequests(t *testing.T) {
	inBothModes(t, func(s *scene.Scene, opts lock.Options) {
		a := contend(s, opts)
		cycle := func() int { a.take(); s.OK(a.Unlock(s.Ctx)); return a.client.Link.Seen().Requests }
		before := cycle()
		n := cycle() - before
		s.Want(n == 2, "%d requests", n)
	})
}

func TestGivingUpLeavesNoNode(t *testing.T) {
	inBothModes(t, func(s *scene.Scene, opts lock.Options) {
		a, b := contend(s, opts), contend(s, opts)
		_, err := a.TryLockFor(s.Ctx, time.Nanosecond)
		s.OK(err)

		_, err = b.TryLock(s.Ctx)
		s.Is(err, lock.ErrBusy)
		began := time.Now()
		_, err = b.TryLockFor(s.Ctx, 2500*time.Millisecond)
		s.Is(err, lock.ErrBusy)
		s.Want(time.Since(began).Round(100*time.Millisecond) == 2500*time.Millisecond, "waited %v", time.Since(began))
		_, err = b.Lock.Lock(s.Within(time.Second))
		s.Is(err, context.DeadlineExceeded)
		waiting := b.queue()
		b.Close()
		_, err = waiting.Result()
		s.Is(err, lock.ErrClosed)

		a.Close()
		s.OK(errors.Join(a.client.Wait(s.Ctx), b.client.Wait(s.Ctx)))
		s.Want(len(s.Children(folder)) == 0, "left %v", s.Children(folder))
	})
}

func TestAnyLostMessageIsSurvivedWithoutAnOrphan(t *testing.T) {
	inBothModes(t, func(s *scene.Scene, opts lock.Options) {
		a, b := contend(s, fast), contend(s, opts)
		for _, outage := range []time.Duration{0, 2 * scene.Timeout} {
			for _, ops := range []cluster.Ops{cluster.Set, cluster.List, cluster.Read, cluster.Delete} {
				for _, after := range []bool{false, true} {
					a.take()
					b.client.Lose(cluster.Moment{Ops: ops, After: after}, outage)
					waiting := b.queue()
					s.OK(a.Unlock(s.Ctx))
					g := granted(s, waiting)
					info, err := lock.Inspect(s.Ctx, a.client.Session, "", key)
					s.Want(err == nil && info.Token == g.Token() && info.Waiters == 0, "%v %v: token %d, but %+v, %v", ops, after, g.Token(), info, err)
					s.OK(b.Unlock(s.Ctx))
					s.Want(b.client.Struck() && len(s.Children(folder)) == 0, "%v %v: left %v", ops, after, s.Children(folder))
				}
			}
		}
	})
}

func TestACreateOfUnknownOutcomeIsCleanedUpAfterTheCallerHasGone(t *testing.T) {
	inBothModes(t, func(s *scene.Scene, opts lock.Options) {
		a := contend(s, opts)
		a.take()
		s.OK(a.Unlock(s.Ctx))
		a.client.Lose(cluster.Moment{Ops: cluster.Create, After: true}, time.Second/2)
		_, err := a.Lock.Lock(s.Within(time.Second / 4))
		s.Is(err, context.DeadlineExceeded)
		s.Want(len(s.Children(folder)) == 1, "the create was not applied")
		session := a.client.ID()
		s.OK(a.client.Wait(s.Ctx))
		s.Want(len(s.Children(folder)) == 0 && a.client.ID() == session, "left %v", s.Children(folder))
	})
}

func TestAFastHolderHearsOfItsLossBeforeTheNextIsGranted(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		a, b := contend(s, fast), contend(s, fast)
		first, waiting := a.take(), b.queue()
		heal := a.client.CutOff()
		<-first.Context().Done()
		s.Want(waiting.Waiting(), "granted before the loss signal")
		second := granted(s, waiting)
		heal()
		s.Is(a.Unlock(s.Ctx), lock.ErrLost)
		s.Want(second.Context().Err() == nil && len(s.Children(folder)) == 1, "the late Unlock harmed the next holder")
		s.OK(b.Unlock(s.Ctx))
		a.take()
	})
}

func TestAWaiterOutlastsItsSession(t *testing.T) {
	inBothModes(t, func(s *scene.Scene, opts lock.Options) {
		a, b := contend(s, fast), contend(s, opts)
		a.take()
		waiting := b.queue()
		b.client.Expire()
		s.Want(waiting.Waiting(), "granted beside the holder")
		s.OK(a.Unlock(s.Ctx))
		granted(s, waiting)
	})
}

func TestOwners(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		plain := contend(s, fast)
		plain.take()
		_, err := plain.Lock.Lock(s.Ctx)
		s.Is(err, lock.ErrAlreadyHeld)
		s.OK(plain.Unlock(s.Ctx))

		l := contend(s, lock.Options{Mode: lock.Fast, Reentrant: true})
		_, err = l.Lock.Lock(s.Ctx)
		s.Want(err != nil && strings.Contains(err.Error(), "WithOwner"), "without an owner: %v", err)
		mine, theirs := lock.WithOwner(s.Ctx, "mine"), lock.WithOwner(s.Ctx, "theirs")
		outer, inner := granted(s, scene.Go(mine, l.Lock.Lock)), granted(s, scene.Go(mine, l.Lock.Lock))
		other := scene.Go(theirs, l.Lock.Lock)
		s.Is(l.Unlock(theirs), lock.ErrNotHeld)
		s.OK(l.Unlock(mine))
		s.Want(inner.Token() == outer.Token() && outer.Context().Err() == nil && other.Waiting(), "the inner Unlock let go")
		s.OK(l.Unlock(mine))

		s.Remove(granted(s, other).Path())
		time.Sleep(time.Second)
		_, err = l.Lock.Lock(theirs)
		s.Is(err, lock.ErrLost)
	})
}

func TestTheCountersEndIsAnErrorUntilTheKeyIsPruned(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		a, b := contend(s, fast), contend(s, fast)
		a.take()
		s.OK(a.Unlock(s.Ctx))
		s.OK(s.Cluster.(cluster.Sequencer).SetSequence(s.Ctx, folder, math.MaxInt32-1))
		last := a.take()
		_, err := b.Lock.Lock(s.Ctx)
		s.Is(err, lock.ErrExhausted)
		_, err = lock.Prune(s.Ctx, b.client.Session, "", key)
		s.Is(err, lock.ErrBusy)
		s.OK(a.Unlock(s.Ctx))
		pruned, err := lock.Prune(s.Ctx, b.client.Session, "", key)
		s.Want(pruned && b.take().Token() > last.Token(), "pruned: %v, %v", pruned, err)
	})
}

func TestKeysAndNamespacesStayApart(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		keys := []string{"\x00\n", "%2E", ".", "..", "a", "a%2Fb", "a/b", "read", "票😀"}
		for _, namespace := range []string{"", "eu/tenant-7"} {
			for _, key := range keys {
				l, err := lock.New(c.Session, key, lock.Options{Mode: lock.Fast, Namespace: namespace})
				s.OK(err)
				_, err = l.TryLock(s.Ctx)
				s.OK(err)
			}
			infos, err := lock.List(s.Ctx, c.Session, namespace)
			s.Want(slices.EqualFunc(infos, keys, func(i lock.Info, key string) bool { return i.Key == key }), "listed %+v, %v", infos, err)
		}
	})
}

func TestNewRefusesBadOptions(t *testing.T) {
	for _, bad := range []struct {
		key  string
		opts lock.Options
	}{
		{"", fast}, {"\xff", fast}, {strings.Repeat("k", lock.MaxKey+1), fast},
		{key, lock.Options{}}, {key, lock.Options{Mode: "slow"}}, {key, lock.Options{Registry: member{}}},
		{key, lock.Options{Mode: lock.Fast, Namespace: "a//b"}}, {key, lock.Options{Mode: lock.Fast, Poll: -1}},
		{key, lock.Options{Mode: lock.Fast, Description: strings.Repeat("d", lock.MaxDescription+1)}},
	} {
		if _, err := lock.New(nil, bad.key, bad.opts); err == nil {
			t.Errorf("accepted %.20q, %+v", bad.key, bad.opts)
		}
	}
}
