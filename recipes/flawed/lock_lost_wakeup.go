package flawed

import (
	"context"

	"github.com/go-zookeeper/zk"
)

// LostWakeupLock waits for its predecessor to go even if it went before the watch
// was set. That event never comes.
type LostWakeupLock struct{ queuer }

// NewLostWakeupLock returns a contender for the queue in folder.
func NewLostWakeupLock(conn *zk.Conn, folder string) *LostWakeupLock {
	return &LostWakeupLock{queuer{conn: conn, folder: folder}}
}

// Lock waits for the lock until ctx ends.
func (l *LostWakeupLock) Lock(ctx context.Context) error {
	for {
		ahead, err := l.predecessor(l.join)
		if err != nil || ahead == "" {
			return l.giveUp(err)
		}
		var events <-chan zk.Event
		err = again(l.conn, func() (err error) {
			_, _, events, err = l.conn.ExistsW(ahead) // the mistake: the answer is ignored
			return err
		})
		if err == nil {
			_, err = awaitEvent(ctx, events)
		}
		if err != nil {
			return l.giveUp(err)
		}
	}
}
