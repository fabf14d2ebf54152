package flawed

import (
	"context"
	"errors"

	"github.com/go-zookeeper/zk"
)

// BlindUnlockLock is a lock of one ephemeral node, which Unlock deletes whoever owns
// it by then. Give each contender a connection of its own.
type BlindUnlockLock struct {
	conn *zk.Conn
	node string
}

// NewBlindUnlockLock returns a contender for the node "holder" in folder.
func NewBlindUnlockLock(conn *zk.Conn, folder string) *BlindUnlockLock {
	return &BlindUnlockLock{conn, folder + "/holder"}
}

// Lock waits for the lock until ctx ends.
func (l *BlindUnlockLock) Lock(ctx context.Context) error {
	for {
		var events <-chan zk.Event
		var held bool
		err := again(l.conn, func() error {
			_, err := createUnder(l.conn, l.node, nil, zk.FlagEphemeral)
			if !errors.Is(err, zk.ErrNodeExists) {
				held = err == nil
				return err
			}
			var stat *zk.Stat
			_, stat, events, err = l.conn.GetW(l.node)
			held = err == nil && stat.EphemeralOwner == l.conn.SessionID() // a create whose reply was lost
			return err
		})
		if err == nil && !held {
			_, err = awaitEvent(ctx, events)
		}
		if held || err != nil && !errors.Is(err, zk.ErrNoNode) {
			return err
		}
	}
}

// Unlock releases the lock.
func (l *BlindUnlockLock) Unlock() error {
	if err := again(l.conn, func() error { return l.conn.Delete(l.node, -1) }); !errors.Is(err, zk.ErrNoNode) { // the mistake
		return err
	}
	return nil
}
