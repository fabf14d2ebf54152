package standing

import (
	"errors"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// WatchNode is Conn.Watch for a node that may be missing. The Stat is then nil,
// and w is notified when the node is created.
func WatchNode(c *session.Conn, node string, w *session.Watcher) ([]byte, *zk.Stat, error) {
	return orCreation(c, node, w, c.Watch)
}

// WatchChildren is WatchNode for a node's children.
func WatchChildren(c *session.Conn, node string, w *session.Watcher) ([]string, *zk.Stat, error) {
	return orCreation(c, node, w, c.WatchChildren)
}

func orCreation[T any](c *session.Conn, node string, w *session.Watcher,
	watch func(string, *session.Watcher) ([]T, *zk.Stat, error),
) ([]T, *zk.Stat, error) {
	for { // the node may be created between the two requests
		content, stat, err := watch(node, w)
		if !errors.Is(err, zk.ErrNoNode) {
			return content, stat, err
		}
		if exists, _, err := c.WatchExists(node, w); err != nil || !exists {
			return nil, nil, err
		}
	}
}
