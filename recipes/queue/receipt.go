package queue

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/internal/attempt"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// errGone says that another consumer took the item first.
var errGone = errors.New("no such item")

// once applies op at most once. The item alone cannot tell what became of a
// request whose reply was lost, since others may have taken it by then. So the
// same transaction makes a receipt: an ephemeral node, with which a repeat collides.
func (q *Queue) once(ctx context.Context, op session.Op) error {
	receipt := q.receipts + "/" + q.session.UniqueName()
	// unsettled is the ZooKeeper session of a try that may have left a receipt.
	var unsettled int64
	discard := func(c *session.Conn) error { return c.Delete(receipt, session.AnyVersion) }
	_, err := attempt.Resolve(ctx, q.session, func(c *session.Conn) (none struct{}, err error) {
		if unsettled != 0 && unsettled != c.ID() {
			return none, fmt.Errorf("the session expired before the reply came: %w", session.ErrOutcomeUnknown)
		}
		results, err := c.Multi(session.CreateOp(receipt, nil, zk.FlagEphemeral), op)
		switch refused := len(results) == 2; {
		case session.OutcomeUnknown(err):
			unsettled = c.ID()
		case err == nil || refused && errors.Is(results[0].Error, zk.ErrNodeExists):
			c.Later(discard)
			return none, nil
		case refused && errors.Is(results[1].Error, zk.ErrNoNode):
			return none, errGone
		}
		return none, err
	})
	if session.OutcomeUnknown(err) {
		q.session.Background(discard)
	}
	return err
}
