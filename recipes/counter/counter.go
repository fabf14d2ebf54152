// Package counter keeps a 64-bit integer that many processes share.
//
// Every operation is linearizable, and no addition is applied twice. If a reply
// is lost and the counter has moved on, the error satisfies
// session.OutcomeUnknown: the change may or may not have been made.
//
// The value is the node's data in decimal. A missing or empty node counts as 0.
// The node must not be deleted while the counter is in use.
package counter

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/internal/attempt"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// ErrOverflow says that a sum would not fit in 64 bits. The counter is unchanged.
var ErrOverflow = errors.New("the sum does not fit in 64 bits")

// Counter is a shared integer. It is safe for concurrent use.
type Counter struct {
	session *session.Session
	path    string
}

// New returns the counter at path. The node is created on first use.
func New(s *session.Session, path string) *Counter { return &Counter{s, path} }

// Get returns the value. It costs a write, since a plain read can be stale.
func (n *Counter) Get(ctx context.Context) (int64, error) {
	now, err := n.read(ctx, true)
	return now.value, n.wrap(err)
}

// Add adds delta, and returns the sum.
func (n *Counter) Add(ctx context.Context, delta int64) (int64, error) {
	sum, done, err := n.update(ctx, func(value int64) (int64, bool) {
		sum := value + delta
		return sum, sum > value == (delta > 0)
	})
	if err == nil && !done {
		err = ErrOverflow
	}
	return sum, n.wrap(err)
}

// CompareAndSet stores value if the counter holds old, and reports whether it did.
func (n *Counter) CompareAndSet(ctx context.Context, old, value int64) (bool, error) {
	_, done, err := n.update(ctx, func(now int64) (int64, bool) { return value, now == old })
	return done, n.wrap(err)
}

// update stores what next makes of the value, unless next declines.
func (n *Counter) update(ctx context.Context, next func(int64) (int64, bool)) (int64, bool, error) {
	for fresh := false; ; {
		now, err := n.read(ctx, fresh)
		if err != nil {
			return 0, false, err
		}
		value, wanted := next(now.value)
		if !wanted && fresh {
			return 0, false, nil
		}
		// The version exposes a stale read when writing, but not when declining.
		if fresh = !wanted; fresh {
			continue
		}
		_, err = attempt.Commit(ctx, n.session, session.SetOp(n.path, strconv.AppendInt(nil, value, 10), now.version))
		if err == nil {
			return value, true, nil
		}
		if !attempt.Outrun(err) {
			return 0, false, err
		}
	}
}

type reading struct {
	value   int64
	version int32
}

func (n *Counter) read(ctx context.Context, fresh bool) (reading, error) {
	return attempt.Read(ctx, n.session, func(c *session.Conn) (reading, error) {
		if fresh {
			if err := c.Barrier(); err != nil {
				return reading{}, err
			}
		}
		data, stat, err := c.Get(n.path)
		if errors.Is(err, zk.ErrNoNode) {
			if err = c.Ensure(n.path); err == nil {
				data, stat, err = c.Get(n.path)
			}
		}
		if err != nil {
			return reading{}, err
		}
		now := reading{version: stat.Version}
		if data = bytes.TrimSpace(data); len(data) > 0 {
			if now.value, err = strconv.ParseInt(string(data), 10, 64); err != nil {
				return reading{}, fmt.Errorf("the node holds %.40q, not a 64-bit decimal number; give the counter a node of its own", data)
			}
		}
		return now, attempt.CheckVersion(n.path, stat)
	})
}

func (n *Counter) wrap(err error) error {
	if err != nil {
		return fmt.Errorf("counter %s: %w", n.path, err)
	}
	return nil
}
