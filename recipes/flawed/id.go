package flawed

import (
	"context"
	"errors"
	"strconv"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// ReadThenWriteIDs counts in a node's data. The mistake: it writes the next
// number without naming the version that it read, so two callers can both
// increment the same one.
type ReadThenWriteIDs struct {
	Session *session.Session
	Path    string
}

// Next returns an ID.
func (g ReadThenWriteIDs) Next(ctx context.Context) (int64, error) {
	return session.Retry(ctx, g.Session, func(c *session.Conn) (int64, error) {
		data, _, err := c.Get(g.Path)
		if errors.Is(err, zk.ErrNoNode) {
			err = c.Ensure(g.Path)
		}
		var last int64
		if err == nil && len(data) > 0 {
			last, err = strconv.ParseInt(string(data), 10, 64)
		}
		if err == nil {
			_, err = c.Set(g.Path, strconv.AppendInt(nil, last+1, 10), session.AnyVersion)
		}
		return last + 1, err
	})
}

// TidyIDs takes each ID from the suffix of a sequential node. The mistake: it
// removes the parent whenever that is empty, and a new parent counts from 0.
type TidyIDs struct {
	Session *session.Session
	Path    string
}

// Next returns an ID.
func (g TidyIDs) Next(ctx context.Context) (int64, error) {
	prefix := g.Path + "/id-"
	return session.Retry(ctx, g.Session, func(c *session.Conn) (int64, error) {
		node, err := c.CreateWithParents(prefix, nil, zk.FlagEphemeral|zk.FlagSequence)
		if err != nil {
			return 0, err
		}
		// Tidying is a courtesy: the ID is good whether or not it succeeds.
		if c.Delete(node, session.AnyVersion) == nil {
			_ = c.Delete(g.Path, session.AnyVersion)
		}
		return strconv.ParseInt(strings.TrimPrefix(node, prefix), 10, 64)
	})
}
