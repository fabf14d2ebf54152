// Package joblock stands for your own code: a queue lock on a bare zk.Conn, which
// knows nothing of zkhavoc. Its test is the example of havoctest.
package joblock

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
)

// Lock is one contender, for one goroutine at a time.
type Lock struct {
	conn   *zk.Conn
	folder string
	// prefix lets it find a node whose creation it never heard of.
	prefix string
}

// New returns a contender for the lock in folder, a child of the root.
func New(conn *zk.Conn, folder string) *Lock {
	return &Lock{conn, folder, rand.Text() + "-"}
}

// Lock waits for the lock, through any outage, until ctx ends. Call Unlock after
// an error too, or the node may stay in the queue.
func (l *Lock) Lock(ctx context.Context) error {
	for ctx.Err() == nil {
		held, err := l.advance(ctx)
		if held {
			return nil
		}
		if err != nil && !errors.Is(err, zk.ErrNoNode) {
			time.Sleep(50 * time.Millisecond)
		}
	}
	return ctx.Err()
}

// advance joins the queue, or waits for the node ahead to go.
func (l *Lock) advance(ctx context.Context) (held bool, err error) {
	queue, err := l.queue()
	if errors.Is(err, zk.ErrNoNode) {
		_, err = l.conn.Create(l.folder, nil, 0, zk.WorldACL(zk.PermAll))
		return false, err
	} else if err != nil {
		return false, err
	}
	place := slices.IndexFunc(queue, l.mine)
	if place < 0 {
		_, err = l.conn.Create(l.folder+"/"+l.prefix, nil, zk.FlagEphemeral|zk.FlagSequence, zk.WorldACL(zk.PermAll))
		return false, err
	} else if place == 0 {
		return l.claim(l.folder + "/" + queue[0])
	}
	_, _, gone, err := l.conn.GetW(l.folder + "/" + queue[place-1])
	if err == nil {
		select {
		case <-gone:
		case <-ctx.Done():
		}
	}
	return false, err
}

// claim takes the lock with a node at the head, unless an earlier session made it.
// A server can call a session expired whose nodes have yet to go.
func (l *Lock) claim(node string) (held bool, err error) {
	_, stat, err := l.conn.Get(node)
	if err != nil || stat.EphemeralOwner == l.conn.SessionID() {
		return err == nil, err
	}
	return false, l.conn.Delete(node, -1)
}

// Unlock leaves the queue. If it fails, call it again.
func (l *Lock) Unlock(context.Context) error {
	queue, err := l.queue()
	for _, name := range queue {
		if l.mine(name) && err == nil {
			if err = l.conn.Delete(l.folder+"/"+name, -1); errors.Is(err, zk.ErrNoNode) {
				err = nil
			}
		}
	}
	return err
}

func (l *Lock) mine(name string) bool { return strings.HasPrefix(name, l.prefix) }

// queue lists the contenders in order. The sync settles a create whose reply was lost.
func (l *Lock) queue() ([]string, error) {
	if _, err := l.conn.Sync(l.folder); err != nil {
		return nil, err
	}
	names, _, err := l.conn.Children(l.folder)
	slices.SortFunc(names, func(a, b string) int { return strings.Compare(a[len(a)-10:], b[len(b)-10:]) })
	return names, err
}
