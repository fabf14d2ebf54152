package workloads

import (
	"context"

	"github.com/go-zookeeper/zk"

	lockcheck "github.com/zkhavoc/zkhavoc/checker/lock"
	"github.com/zkhavoc/zkhavoc/recipes/flawed"
)

// This file has the workloads of the locks on a bare connection: those with a
// planted mistake, and the client library's own.

func retryCreateLock() *Workload {
	return flawedLock("flawed/lock-retry-create", "creates again after a lost reply, and queues behind its own node", flawed.NewRetryCreateLock)
}

func lostWakeupLock() *Workload {
	return flawedLock("flawed/lock-lost-wakeup", "waits even though its predecessor went before the watch was set", flawed.NewLostWakeupLock)
}

func noRecheckLock() *Workload {
	return flawedLock("flawed/lock-no-recheck", "takes the lock when its predecessor goes, without listing again", flawed.NewNoRecheckLock)
}

func blindUnlockLock() *Workload {
	return flawedLock("flawed/lock-blind-unlock", "a lock of one node, which it deletes whoever owns it now", flawed.NewBlindUnlockLock)
}

type bareLock interface {
	Lock(ctx context.Context) error
	Unlock() error
}

func flawedLock[L bareLock](name, summary string, open func(*zk.Conn, string) L) *Workload {
	l := onConn(func(conn *zk.Conn) bareLock { return open(conn, lockFolder) })
	l.Timed = true
	promises, measured := ForeignLockPromises()
	return l.Workload(name, summary, promises, measured)
}

func goZooKeeperLock() *Workload {
	l := onConn(func(conn *zk.Conn) bareLock { return untimed{zk.NewLock(conn, lockFolder, zk.WorldACL(zk.PermAll))} })
	l.RetryRelease = true
	promises, measured := ForeignLockPromises()
	return l.Workload("peer/go-zookeeper-lock", "the client library's own zk.Lock, unchanged", promises, measured)
}

// untimed is a zk.Lock, whose wait only closing the connection can end.
type untimed struct{ lock *zk.Lock }

func (u untimed) Lock(context.Context) error { return u.lock.Lock() }
func (u untimed) Unlock() error              { return u.lock.Unlock() }

func onConn(open func(*zk.Conn) bareLock) Lock {
	return Lock{Checker: lockcheck.Checker{Within: lockFolder}, Open: func(_ context.Context, c *Client, work func(...Acquire)) error {
		conn, err := c.Conn(nil)
		if err != nil {
			return err
		}
		l := open(conn)
		grant := Grant{Release: func(context.Context) error { return l.Unlock() }}
		work(func(ctx context.Context, _ bool) (Grant, error) { return grant, l.Lock(ctx) })
		return nil
	}}
}
