package cache

import (
	"context"
	"errors"
	"iter"
	"maps"
	"path"
	"slices"
	"sync"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/internal/standing"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// Detail is how much a Children cache holds of each child.
type Detail bool

// The details.
const (
	// NamesOnly costs one watch in all. Its entries have no Data and no Stat.
	NamesOnly Detail = false
	// WithData costs a watch for each child, and reads only those that change.
	WithData Detail = true
)

// Children follows the children of one node. Each is read on its own, so a
// transaction that changes several may show in one before another. It is safe
// for concurrent use.
type Children struct {
	session *session.Session
	path    string
	detail  Detail
	view    *standing.View[map[string]Entry]

	// These belong to the session's goroutine.
	list     *session.Watcher
	watchers map[string]*session.Watcher
	entries  map[string]Entry

	mu sync.Mutex
	// noticed has the children that changed since they were read, and theList
	// if the list did.
	noticed map[string]bool
}

const theList = "/"

// WatchChildren starts following the children of the node at path. A missing
// node counts as having none.
func WatchChildren(s *session.Session, path string, detail Detail) *Children {
	cs := &Children{session: s, path: path, detail: detail, watchers: map[string]*session.Watcher{}, noticed: map[string]bool{}}
	cs.view = standing.NewView(s, cs.load)
	cs.list = cs.newWatcher(theList)
	cs.view.Wake()
	return cs
}

// Get returns the children by name, in a map that must not be changed. It waits
// only for the first reading. While ZooKeeper refuses to show a newer one, Get
// returns the last together with the error.
func (cs *Children) Get(ctx context.Context) (map[string]Entry, error) { return cs.view.Get(ctx) }

// Updates yields what Get would return, now and after each change, until ctx
// ends or the cache is closed. A slow loop skips to the latest state.
func (cs *Children) Updates(ctx context.Context) iter.Seq2[map[string]Entry, error] {
	return cs.view.Updates(ctx)
}

// Close stops following the children.
func (cs *Children) Close() {
	cs.view.Close(func() {
		cs.list.Stop()
		for _, w := range cs.watchers {
			w.Stop()
		}
	})
}

func (cs *Children) newWatcher(name string) *session.Watcher {
	return cs.session.NewWatcher(func() {
		cs.mu.Lock()
		cs.noticed[name] = true
		cs.mu.Unlock()
		cs.view.Wake()
	})
}

func (cs *Children) takeNoticed() map[string]bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	noticed := cs.noticed
	cs.noticed = map[string]bool{}
	return noticed
}

func (cs *Children) load(c *session.Conn, anew bool) (map[string]Entry, bool, error) {
	due := cs.takeNoticed()
	var next map[string]Entry
	if anew || due[theList] {
		names, _, err := standing.WatchChildren(c, cs.path, cs.list)
		if err != nil {
			return nil, false, err
		}
		next = make(map[string]Entry, len(names))
		for _, name := range names {
			entry, known := cs.entries[name]
			entry.Exists = true
			if next[name] = entry; cs.detail == WithData && (anew || !known) {
				due[name] = true
			}
		}
	} else {
		next = maps.Clone(cs.entries)
	}
	for _, name := range slices.Sorted(maps.Keys(due)) {
		if _, listed := next[name]; listed {
			if err := cs.read(c, name, next); err != nil {
				return nil, false, err
			}
		}
	}
	for name, w := range cs.watchers {
		if _, listed := next[name]; !listed {
			w.Stop()
			delete(cs.watchers, name)
		}
	}
	changed := !maps.EqualFunc(cs.entries, next, Entry.same)
	cs.entries = next
	return next, changed, nil
}

// read brings one child in next up to date.
func (cs *Children) read(c *session.Conn, name string, next map[string]Entry) error {
	if cs.watchers[name] == nil {
		cs.watchers[name] = cs.newWatcher(name)
	}
	data, stat, err := c.Watch(path.Join(cs.path, name), cs.watchers[name])
	if errors.Is(err, zk.ErrNoNode) {
		delete(next, name) // the list's watch has fired, and will tell if it comes back
		return nil
	}
	next[name] = newEntry(data, stat)
	return err
}
