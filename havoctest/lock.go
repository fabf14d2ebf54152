package havoctest

import (
	"context"
	"errors"
	"fmt"
	"path"

	"github.com/zkhavoc/zkhavoc/checker/lock"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// Lock is an exclusive lock. It promises live-exclusion, ownership, progress and
// no-orphans.
type Lock struct {
	// Path is the lock's node, or the folder of its nodes.
	Path string
	// Open makes the lock of one instance, in a tree that starts empty. If it
	// fails, it is called again. Its context ends with the instance.
	Open func(ctx context.Context, c *Client) (Locker, error)
	// Deadlines says that locking gives up when its context ends. Some calls
	// then get a deadline.
	Deadlines bool
}

// ReadWriteLock is a Lock whose Locker also has RLock and RUnlock.
type ReadWriteLock Lock

// Locker is one instance's lock. It gets one call at a time.
type Locker struct {
	// Lock waits for the lock. After an error, the lock is not held.
	Lock func(ctx context.Context) error
	// Unlock is called again for as long as it fails for want of a connection.
	Unlock func(ctx context.Context) error
	// RLock and RUnlock are for a ReadWriteLock.
	RLock, RUnlock func(ctx context.Context) error
	// Downgrades says that a writer may call RLock, and then Unlock.
	Downgrades bool

	// The rest is optional.

	// Token returns the fencing token of the exclusive grant just made.
	Token func() int64
	// Lost returns a channel that is closed when the grant just made may be lost.
	Lost func() <-chan struct{}
	// Close is called when the instance has ended, and its last call has returned.
	Close func()
}

// Election has one leader at a time. It promises live-exclusion, progress and,
// if there are terms, token-order.
type Election struct {
	// Path, Open and Deadlines are as in Lock.
	Path      string
	Open      func(ctx context.Context, c *Client) (Candidate, error)
	Deadlines bool
}

// Candidate is one instance in an election. Its functions are a Locker's, under
// other names; Term, Lost and Close are optional.
type Candidate struct {
	Campaign, Resign func(ctx context.Context) error
	Term             func() int64
	Lost             func() <-chan struct{}
	Close            func()
}

func (l Lock) workload(name string) (*workloads.Workload, error) {
	described, err := l.describe(false)
	return described.ForeignLock(name, "a user's lock"), err
}

func (l ReadWriteLock) workload(name string) (*workloads.Workload, error) {
	described, err := Lock(l).describe(true)
	return described.ForeignLock(name, "a user's read/write lock"), err
}

func (e Election) workload(name string) (*workloads.Workload, error) {
	if e.Open == nil {
		return nil, errNoOpen
	}
	described, err := Lock{Path: e.Path, Deadlines: e.Deadlines, Open: func(ctx context.Context, client *Client) (Locker, error) {
		c, err := e.Open(ctx, client)
		return Locker{Lock: c.Campaign, Unlock: c.Resign, Token: c.Term, Lost: c.Lost, Close: c.Close}, err
	}}.describe(false)
	return described.ForeignElection(name, "a user's election"), err
}

func (l Lock) describe(shared bool) (workloads.Lock, error) {
	within := path.Clean(l.Path)
	switch {
	case l.Open == nil:
		return workloads.Lock{}, errNoOpen
	case !path.IsAbs(within):
		return workloads.Lock{}, fmt.Errorf(`the Path %q is no ZooKeeper path: give the recipe's node or the folder of its nodes, such as "/locks/job"`, l.Path)
	case within == "/":
		within = ""
	}
	return workloads.Lock{
		Checker: lock.Checker{Within: within}, Shared: shared, Timed: l.Deadlines, RetryRelease: true,
		Open: func(ctx context.Context, c *workloads.Client, work func(...workloads.Acquire)) error {
			locker, err := open(ctx, c, l.Open)
			if err != nil {
				return err
			}
			defer closer(locker.Close).Close()
			if err = locker.check(shared); err == nil {
				work(locker.acquire)
			}
			return err
		},
	}, nil
}

func (l Locker) check(shared bool) error {
	switch {
	case l.Lock == nil || l.Unlock == nil:
		return errors.New("a Locker needs Lock and Unlock, and a Candidate needs Campaign and Resign")
	case shared && (l.RLock == nil || l.RUnlock == nil):
		return errors.New("the Locker of a ReadWriteLock needs RLock and RUnlock")
	case !shared && (l.RLock != nil || l.Downgrades):
		return errors.New("the Locker has a read lock, which a Lock would leave untested: use havoctest.ReadWriteLock")
	}
	return nil
}

func (l Locker) acquire(ctx context.Context, shared bool) (workloads.Grant, error) {
	take, g := l.Lock, workloads.Grant{Release: l.Unlock}
	if shared {
		take, g.Release = l.RLock, l.RUnlock
	}
	if err := take(ctx); err != nil {
		return g, err
	}
	if l.Lost != nil {
		g.Lost = loss{context.Background(), l.Lost()}
	}
	if l.Token != nil && !shared {
		g.Token = l.Token()
	}
	if l.Downgrades && !shared {
		g.Share = func(ctx context.Context) (workloads.Grant, error) { return l.acquire(ctx, true) }
	}
	return g, nil
}

// loss is a channel as a context. A goroutine that passed the signal on would
// tell a holder later than the lock did.
type loss struct {
	context.Context
	lost <-chan struct{}
}

func (l loss) Done() <-chan struct{} { return l.lost }

func (l loss) Err() error {
	select {
	case <-l.lost:
		return context.Canceled
	default:
		return nil
	}
}
