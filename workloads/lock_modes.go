package workloads

import (
	"context"
	"slices"
	"strconv"
	"time"

	lockcheck "github.com/zkhavoc/zkhavoc/checker/lock"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/recipes/lock"
)

// This file has the workloads of package lock.

func lockPromises() []history.Property {
	return []history.Property{
		history.MutualExclusion, history.NoLostUpdate, history.LiveExclusion, history.Linearizable,
		history.Ownership, history.TokenOrder, history.FIFO, history.Progress, history.NoOrphans,
	}
}

// except returns the properties of a lock that are not among those given.
func except(properties ...history.Property) []history.Property {
	return slices.DeleteFunc(lockPromises(), func(p history.Property) bool { return slices.Contains(properties, p) })
}

func fastLock() *Workload {
	l := modalLock(lock.Options{Mode: lock.Fast}, 1)
	l.Unfenced = true
	return l.Workload("lock/fast", "a queue of ephemeral nodes; a holder that stalls past its session gets company", lockPromises(), nil)
}

func stableLock() *Workload {
	l := modalLock(lock.Options{Mode: lock.Stable}, 1)
	l.Unfenced = true
	w := l.Workload("lock/stable", "persistent nodes, broken only when the owner has left ZooKeeper and the service registry", lockPromises(), nil)
	w.Grace = func(o history.Options) time.Duration {
		return o.RegistryTTL.D() + time.Duration(o.Clients)*lock.DefaultPoll
	}
	return w
}

func fencedLock() *Workload {
	return modalLock(lock.Options{Mode: lock.Fast}, 1).Workload("lock/fenced", "the fast lock, with a resource that refuses older tokens",
		except(history.MutualExclusion), []history.Property{history.MutualExclusion})
}

func reentrantLock() *Workload {
	promises := []history.Property{history.LiveExclusion, history.Progress, history.NoOrphans}
	return modalLock(lock.Options{Mode: lock.Fast, Reentrant: true}, 3).Workload("lock/reentrant",
		"several goroutines share a connection and a lock, nesting and timing out", promises, except(promises...))
}

// modalLock has so many owners in each client share one handle.
func modalLock(options lock.Options, owners int) Lock {
	return Lock{Timed: true, Checker: lockcheck.Checker{Within: lockFolder}, Open: func(_ context.Context, c *Client, work func(...Acquire)) error {
		s, err := c.Open()
		if err != nil {
			return err
		}
		defer s.Close()
		options := options
		if options.Instance, options.Description = c.Name(), "sells tickets"; options.Mode == lock.Stable {
			options.Registry = c.register()
		}
		handle, err := lock.New(s, lockKey, options)
		if err != nil {
			return err
		}
		defer handle.Close()
		acquires := make([]Acquire, owners)
		for i := range acquires {
			acquires[i] = lockOwner{handle, strconv.Itoa(i), options.Reentrant}.acquire
		}
		work(acquires...)
		return nil
	}}
}

type lockOwner struct {
	handle    *lock.Lock
	name      string
	reentrant bool
}

func (o lockOwner) acquire(ctx context.Context, _ bool) (Grant, error) {
	g, err := o.handle.Lock(lock.WithOwner(ctx, o.name))
	if err != nil {
		return Grant{}, err
	}
	grant := grantOf(g, func(ctx context.Context) error { return o.handle.Unlock(lock.WithOwner(ctx, o.name)) })
	if o.reentrant {
		grant.Nest = func(ctx context.Context) (Grant, error) { return o.acquire(ctx, false) }
	}
	return grant, nil
}
