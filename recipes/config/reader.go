package config

import (
	"context"
	"errors"
	"iter"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/internal/standing"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// ErrClosed is what a Reader gives once it has been closed.
var ErrClosed = standing.ErrClosed

// Set is one publication. Before the first it has version 0 and no values.
type Set struct {
	// Values is shared between callers, and must not be changed.
	Values  map[string]string
	Version int32
}

// Reader holds the latest Set in memory. It is safe for concurrent use.
type Reader struct {
	view    *standing.View[Set]
	watcher *session.Watcher
	path    string

	// set and the zxid that published it belong to the session's goroutine.
	set  Set
	zxid int64
}

// Watch starts following the configuration at path, which need not exist yet.
func Watch(s *session.Session, path string) *Reader {
	r := &Reader{path: path}
	r.view = standing.NewView(s, r.load)
	r.watcher = s.NewWatcher(r.view.Wake)
	r.view.Wake()
	return r
}

// Get returns the latest Set. It waits only for the first, and answers from
// memory while ZooKeeper is out of reach. While ZooKeeper refuses to show a newer
// one, Get returns the last Set together with the error.
func (r *Reader) Get(ctx context.Context) (Set, error) { return r.view.Get(ctx) }

// Updates yields what Get would return, now and after each change, until ctx
// ends or the Reader is closed. A slow loop skips to the latest Set.
func (r *Reader) Updates(ctx context.Context) iter.Seq2[Set, error] { return r.view.Updates(ctx) }

// Close stops following the configuration.
func (r *Reader) Close() { r.view.Close(r.watcher.Stop) }

func (r *Reader) load(c *session.Conn, _ bool) (Set, bool, error) {
	_, before, err := standing.WatchNode(c, r.path, r.watcher)
	switch {
	case err != nil:
		return Set{}, false, err
	case before == nil:
		changed := r.zxid != 0
		r.set, r.zxid = Set{}, 0
		return r.set, changed, nil
	case before.Mzxid == r.zxid:
		return r.set, false, nil
	}
	values, err := r.readKeys(c)
	if err != nil {
		return Set{}, false, err
	}
	// Separate reads can straddle a publication. If the node is as it was, none did.
	exists, after, err := c.Exists(r.path)
	if err != nil {
		return Set{}, false, err
	}
	if !exists || after.Mzxid != before.Mzxid {
		return Set{}, false, standing.ErrOvertaken
	}
	r.set, r.zxid = Set{values, after.Version}, after.Mzxid
	return r.set, true, nil
}

// readKeys passes over nodes that vanish, as they do only in a publication or
// when the whole configuration is removed.
func (r *Reader) readKeys(c *session.Conn) (map[string]string, error) {
	keys, _, err := c.Children(r.path)
	if err != nil && !errors.Is(err, zk.ErrNoNode) {
		return nil, err
	}
	values := make(map[string]string, len(keys))
	for _, key := range keys {
		data, _, err := c.Get(r.path + "/" + key)
		if err == nil {
			values[key] = string(data)
		} else if !errors.Is(err, zk.ErrNoNode) {
			return nil, err
		}
	}
	return values, nil
}
