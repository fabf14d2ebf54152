package flawed

import (
	"context"

	"github.com/go-zookeeper/zk"
)

// RetryCreateLock creates its node again after a lost reply. If the first create was
// applied, it queues behind a node of its own that nobody will remove.
type RetryCreateLock struct{ queuer }

// NewRetryCreateLock returns a contender for the queue in folder.
func NewRetryCreateLock(conn *zk.Conn, folder string) *RetryCreateLock {
	return &RetryCreateLock{queuer{conn: conn, folder: folder}}
}

// Lock waits for the lock until ctx ends.
func (l *RetryCreateLock) Lock(ctx context.Context) error {
	join := func() error {
		return again(l.conn, func() error { return l.create("lock-") }) // the mistake
	}
	for {
		ahead, err := l.predecessor(join)
		if err != nil || ahead == "" {
			return l.giveUp(err)
		}
		if _, err := l.watch(ctx, ahead); err != nil {
			return l.giveUp(err)
		}
	}
}
