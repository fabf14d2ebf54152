// Package cache keeps a copy of one node, or of a node's children, in memory.
//
// A cache answers at once, even while ZooKeeper is out of reach. It never shows
// a node as it was before what it has shown already, and it reaches the true
// state once changes stop: across lost connections and expired sessions too. It
// may skip states on the way.
package cache

import (
	"context"
	"iter"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/internal/standing"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// ErrClosed is what a cache gives once it has been closed.
var ErrClosed = standing.ErrClosed

// Entry is a node as a cache last read it. It is zero for a missing node.
type Entry struct {
	Exists bool
	// Data is shared between callers, and must not be changed.
	Data []byte
	// Stat is as of the last change to the data.
	Stat zk.Stat
}

func newEntry(data []byte, stat *zk.Stat) Entry {
	if stat == nil {
		return Entry{}
	}
	return Entry{true, data, *stat}
}

func (e Entry) same(other Entry) bool {
	return e.Exists == other.Exists && e.Stat.Mzxid == other.Stat.Mzxid
}

// Node follows one node. It is safe for concurrent use.
type Node struct {
	view    *standing.View[Entry]
	watcher *session.Watcher
}

// WatchNode starts following the node at path, which need not exist.
func WatchNode(s *session.Session, path string) *Node {
	n := &Node{}
	var last Entry
	n.view = standing.NewView(s, func(c *session.Conn, _ bool) (Entry, bool, error) {
		data, stat, err := standing.WatchNode(c, path, n.watcher)
		if now := newEntry(data, stat); err == nil && !now.same(last) {
			last = now
			return now, true, nil
		}
		return last, false, err
	})
	n.watcher = s.NewWatcher(n.view.Wake)
	n.view.Wake()
	return n
}

// Get returns the node. It waits only for the first reading. While ZooKeeper
// refuses to show a newer one, Get returns the last together with the error.
func (n *Node) Get(ctx context.Context) (Entry, error) { return n.view.Get(ctx) }

// Updates yields what Get would return, now and after each change, until ctx
// ends or the cache is closed. A slow loop skips to the latest Entry.
func (n *Node) Updates(ctx context.Context) iter.Seq2[Entry, error] { return n.view.Updates(ctx) }

// Close stops following the node.
func (n *Node) Close() { n.view.Close(n.watcher.Stop) }
