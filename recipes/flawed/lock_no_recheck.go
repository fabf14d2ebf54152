package flawed

import (
	"context"

	"github.com/go-zookeeper/zk"
)

// NoRecheckLock takes the lock when its predecessor goes, without listing again. But
// the predecessor may have been a waiter that gave up.
type NoRecheckLock struct{ queuer }

// NewNoRecheckLock returns a contender for the queue in folder.
func NewNoRecheckLock(conn *zk.Conn, folder string) *NoRecheckLock {
	return &NoRecheckLock{queuer{conn: conn, folder: folder}}
}

// Lock waits for the lock until ctx ends.
func (l *NoRecheckLock) Lock(ctx context.Context) error {
	for {
		ahead, err := l.predecessor(l.join)
		if err != nil || ahead == "" {
			return l.giveUp(err)
		}
		if deleted, err := l.watch(ctx, ahead); err != nil || deleted { // the mistake
			return l.giveUp(err)
		}
	}
}
