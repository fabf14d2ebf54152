// Package attempt holds the steps of an optimistic update: read, then write if
// nothing has changed, and otherwise begin again. It keeps an update from being
// applied twice, and an unknown outcome from being claimed where there is none.
package attempt

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// Read is session.Retry for a function that changes nothing of consequence, so
// that its failure never has an unknown outcome.
func Read[T any](ctx context.Context, s *session.Session, f func(*session.Conn) (T, error)) (T, error) {
	result, err := Resolve(ctx, s, f)
	if err == nil || !session.OutcomeUnknown(err) {
		return result, err
	}
	for _, cause := range []error{context.Canceled, context.DeadlineExceeded, session.ErrClosed, session.ErrTooLarge, session.ErrDisconnected} {
		if errors.Is(err, cause) {
			return result, cause
		}
	}
	return result, errors.New(err.Error())
}

// Resolve is session.Retry for a function whose answer, or refusal, holds
// whatever became of its earlier tries.
func Resolve[T any](ctx context.Context, s *session.Session, f func(*session.Conn) (T, error)) (T, error) {
	type answer struct {
		result  T
		refusal error
	}
	a, err := session.Retry(ctx, s, func(c *session.Conn) (answer, error) {
		result, err := f(c)
		if err != nil && (session.Transient(err) || session.OutcomeUnknown(err) || ctx.Err() != nil || s.Context().Err() != nil) {
			return answer{}, err
		}
		return answer{result, err}, nil
	})
	if err != nil {
		return a.result, err
	}
	return a.result, a.refusal
}

// Commit applies ops, of which one must be a write conditional on a version. That
// makes it safe to send them again after a lost reply. If the repeat is refused,
// the first try may be why, and the outcome is unknown.
func Commit(ctx context.Context, s *session.Session, ops ...session.Op) ([]zk.MultiResponse, error) {
	return session.Retry(ctx, s, func(c *session.Conn) ([]zk.MultiResponse, error) { return c.Multi(ops...) })
}

// Outrun reports whether a write certainly was not applied, because another had
// changed what it relied on.
func Outrun(err error) bool {
	return !session.OutcomeUnknown(err) &&
		(errors.Is(err, zk.ErrBadVersion) || errors.Is(err, zk.ErrNoNode) || errors.Is(err, zk.ErrNodeExists))
}

// CheckVersion refuses a version that has wrapped all the way round to the one
// that stands for any: a write that named it would not be conditional.
func CheckVersion(node string, stat *zk.Stat) error {
	if stat.Version == session.AnyVersion {
		return fmt.Errorf("%s has been written 2^32 times and has no version left; move its data to a new node", node)
	}
	return nil
}

// CheckName refuses a name that is not that of a single node.
func CheckName(what, name string) error {
	if name == "" || strings.Contains(name, "/") || session.CheckPath("/"+name) != nil {
		return fmt.Errorf("%w: %q cannot be a %s; give a name without slashes or control characters", zk.ErrInvalidPath, name, what)
	}
	return nil
}
