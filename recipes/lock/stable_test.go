package lock_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/lock"
)

// directory is a registry that has everyone, until the test says otherwise.
type directory struct{ answers sync.Map }

type answer func() (alive bool, err error)

func (d *directory) remove(instance string) {
	d.answers.Store(instance, answer(func() (bool, error) { return false, nil }))
}

func (d *directory) options(name string) lock.Options { return lock.Options{Registry: member{name, d}} }

type member struct {
	name string
	*directory
}

func (m member) Instance() string { return m.name }

func (m member) Alive(_ context.Context, instance string) (bool, error) {
	if f, ok := m.answers.Load(instance); ok {
		return f.(answer)()
	}
	return true, nil
}

func TestAStableLockIsBrokenOnlyWhenSessionAndRegistrationAreBothGone(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		var d directory
		a, b := contend(s, d.options("a")), contend(s, d.options("b"))
		first, waiting := a.take(), b.queue()
		stillHeld := func(when string) {
			time.Sleep(time.Minute)
			s.Want(waiting.Waiting() && first.Context().Err() == nil, "lost %s", when)
		}
		heal := a.client.CutOff()
		stillHeld("without a session")
		heal()
		time.Sleep(scene.Timeout)
		d.remove("a")
		stillHeld("without a registration, in a new session")

		heal = a.client.CutOff()
		granted(s, waiting)
		heal()
		<-first.Context().Done()
		s.Is(a.Unlock(s.Ctx), lock.ErrLost)
		s.OK(b.Unlock(s.Ctx))
	})
}

func TestAnOwnerWhoReturnsDuringTheInquiryKeepsTheLock(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		var d directory
		a, b := contend(s, d.options("a")), contend(s, d.options("b"))
		first := a.take()
		heal := a.client.CutOff()
		time.Sleep(2 * scene.Timeout)
		d.answers.Store("a", answer(func() (bool, error) {
			heal()
			time.Sleep(scene.Timeout)
			return false, nil
		}))
		_, err := b.TryLock(s.Ctx)
		s.Is(err, lock.ErrBusy)
		s.Want(first.Context().Err() == nil, "lost: %v", context.Cause(first.Context()))
	})
}

func TestTryLockBreaksEveryAbandonedNodeButNoneOnADoubt(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		var d directory
		a, b := contend(s, d.options("a")), contend(s, d.options("b"))
		a.take()
		b.queue()
		b.client.CutOff()
		a.client.CutOff()
		time.Sleep(2 * scene.Timeout)

		c := contend(s, lock.Options{Mode: lock.Fast, Registry: member{"c", &d}})
		d.remove("a")
		d.answers.Store("b", answer(func() (bool, error) { return false, errors.New("registry down") }))
		_, err := c.TryLock(s.Ctx)
		s.Want(errors.Is(err, lock.ErrBusy) && strings.Contains(err.Error(), "registry down"), "got %v", err)
		d.remove("b")
		c.take()
	})
}

func TestAFastWaiterWithoutARegistryDoesNotShieldADeadHolder(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		var d directory
		dead := contend(s, d.options("dead"))
		dead.take()
		helpless := contend(s, fast).queue()
		dead.client.CutOff()
		d.remove("dead")
		time.Sleep(time.Minute)
		s.Want(helpless.Waiting(), "broke the lock without a registry")
		behind := contend(s, d.options("behind")).queue()
		granted(s, helpless)
		s.Want(behind.Waiting(), "granted out of turn")
	})
}

const ttl = 30 * time.Second

// register uses a session of its own, as if on another ensemble.
func register(s *scene.Scene) (*lock.ZooKeeperRegistry, *scene.Client) {
	c := s.Client()
	r, err := lock.Register(s.Ctx, c.Session, lock.RegistryOptions{Name: "worker", TTL: ttl})
	s.OK(err)
	return r, c
}

func TestAHolderWithALeaseHearsOfItsLossBeforeTheLockIsBroken(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		ra, link := register(s)
		rb, _ := register(s)
		a, b := contend(s, lock.Options{Registry: ra}), contend(s, lock.Options{Registry: rb})
		first, waiting := a.take(), b.queue()
		for _, one := range []*scene.Client{a.client, link} {
			heal := one.CutOff()
			time.Sleep(4 * ttl)
			heal()
			time.Sleep(ttl / 2)
			s.Want(waiting.Waiting() && first.Context().Err() == nil, "lost with one link left")
		}
		a.client.CutOff()
		link.CutOff()
		began := time.Now()
		<-first.Context().Done()
		s.Want(waiting.Waiting(), "broken before the loss signal")
		granted(s, waiting)
		s.Want(time.Since(began) > ttl*3/4 && time.Since(began) < ttl+2*scene.Timeout, "broken after %v", time.Since(began))
	})
}

func TestTheRegistryForgetsTheSilentAndTheClosed(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		observer, _ := register(s)
		silent, link := register(s)
		closed, _ := register(s)
		alive := func(r *lock.ZooKeeperRegistry) bool {
			alive, err := observer.Alive(s.Ctx, r.Instance())
			s.OK(err)
			return alive
		}
		closed.Close()
		heal := link.CutOff()
		time.Sleep(4 * ttl)
		s.Want(len(s.Children("/lock-instances")) == 1, "not swept: %v", s.Children("/lock-instances"))
		s.Want(alive(observer) && !alive(closed) && !alive(silent) && silent.Lease().Err() != nil, "wrong answers")
		heal()
		time.Sleep(ttl / 2)
		s.Want(alive(silent) && silent.Lease().Err() == nil, "it did not register again")
	})
}
