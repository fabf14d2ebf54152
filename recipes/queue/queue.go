// Package queue is a first-in, first-out queue that many processes share.
//
// An item that Put acknowledged is taken once, and after every item that was put
// before it. A lost reply is recovered from as long as the ZooKeeper session
// lives. If that expires, or the context ends, while a request is under way, the
// error satisfies session.OutcomeUnknown: a Put may have added its item, and a
// Take may have removed one that nobody will see.
//
// Items are the nodes PATH/items/item-N. The backlog should stay in the
// thousands, since a consumer has to list it. A queue takes about two thousand
// million items in its life.
package queue

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/internal/attempt"
	"github.com/zkhavoc/zkhavoc/recipes/internal/standing"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

var (
	// ErrEmpty is what TryTake gives when there is no item.
	ErrEmpty = errors.New("the queue is empty")
	// ErrExhausted says that the queue has used up its sequence numbers. What it
	// holds can still be taken.
	ErrExhausted = errors.New("the queue has no sequence numbers left; move to a new path")
)

const (
	itemPrefix = "item-"
	// lastItem keeps clear of the counter's end, where numbers repeat, by more
	// than all the producers that could be between checking and creating.
	lastItem = math.MaxInt32 - 1<<20
)

// Queue is a handle on a shared queue. It is safe for concurrent use.
type Queue struct {
	session         *session.Session
	items, receipts string
	// backlog is what is left of the last listing. It belongs to the session's
	// goroutine. Later items sort after it, so it is safe to work through.
	backlog []string
}

// New returns the queue at path, which is created by the first Put.
func New(s *session.Session, path string) *Queue {
	return &Queue{session: s, items: path + "/items", receipts: path + "/receipts"}
}

// Put adds an item at the end.
func (q *Queue) Put(ctx context.Context, data []byte) error {
	_, err := attempt.Read(ctx, q.session, func(c *session.Conn) (struct{}, error) { return struct{}{}, q.prepare(c) })
	if err == nil {
		err = q.once(ctx, session.CreateOp(q.items+"/"+itemPrefix, data, zk.FlagSequence))
	}
	if err != nil {
		return fmt.Errorf("put into %s: %w", q.items, err)
	}
	return nil
}

// prepare makes sure that there is a queue, with room in its sequence.
func (q *Queue) prepare(c *session.Conn) error {
	exists, stat, err := c.Exists(q.items)
	switch {
	case err != nil:
		return err
	case !exists:
		if err := c.Ensure(q.receipts); err != nil {
			return err
		}
		return c.Ensure(q.items)
	case (uint32(stat.Cversion)+uint32(stat.NumChildren))/2 >= lastItem: // Cversion counts creates and deletes
		return ErrExhausted
	}
	return nil
}

// TryTake removes the first item and returns it, or fails with ErrEmpty.
func (q *Queue) TryTake(ctx context.Context) ([]byte, error) {
	return q.take(ctx, func(c *session.Conn) ([]string, error) {
		names, _, err := c.Children(q.items)
		if len(names) == 0 && (err == nil || errors.Is(err, zk.ErrNoNode)) {
			// Deleting exposes an item that is stale, but nothing would expose this.
			if err = c.Barrier(); err == nil {
				names, _, err = c.Children(q.items)
			}
		}
		if errors.Is(err, zk.ErrNoNode) {
			return nil, nil
		}
		return names, err
	})
}

// Take removes the first item and returns it, waiting for one if need be.
func (q *Queue) Take(ctx context.Context) ([]byte, error) {
	changed := make(chan struct{}, 1)
	w := q.session.NewWatcher(func() {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	defer w.Stop()
	for {
		select {
		case <-changed: // the listing that follows covers it
		default:
		}
		connection := q.session.Connection()
		data, err := q.take(ctx, func(c *session.Conn) ([]string, error) {
			names, _, err := standing.WatchChildren(c, q.items, w)
			return names, err
		})
		if !errors.Is(err, ErrEmpty) {
			return data, err
		}
		select {
		case <-changed:
		case <-connection.Done(): // a notice can be lost with it
		case <-ctx.Done():
		}
	}
}

type item struct {
	node string
	data []byte
}

func (q *Queue) take(ctx context.Context, list func(*session.Conn) ([]string, error)) ([]byte, error) {
	for {
		first, err := attempt.Read(ctx, q.session, func(c *session.Conn) (item, error) { return q.first(c, list) })
		if err == nil {
			if err = q.once(ctx, session.DeleteOp(first.node, session.AnyVersion)); err == nil {
				return first.data, nil
			}
		}
		if !errors.Is(err, errGone) {
			return nil, fmt.Errorf("take from %s: %w", q.items, err)
		}
	}
}

// first reads the item at the head.
func (q *Queue) first(c *session.Conn, list func(*session.Conn) ([]string, error)) (item, error) {
	for misses := 0; ; misses++ {
		// One miss is the item last taken here. More mean that others are at work.
		if len(q.backlog) == 0 || misses > 1 {
			names, err := list(c)
			if err != nil {
				return item{}, err
			}
			q.backlog = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, itemPrefix) })
			if len(q.backlog) == 0 {
				return item{}, ErrEmpty
			}
		}
		node := q.items + "/" + q.backlog[0]
		data, _, err := c.Get(node)
		if !errors.Is(err, zk.ErrNoNode) {
			return item{node, data}, err
		}
		q.backlog = q.backlog[1:]
	}
}
