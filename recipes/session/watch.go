package session

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/go-zookeeper/zk"
)

// Watcher is told when a node changes or goes, with no goroutine to wait for it.
// It watches one node at a time.
type Watcher struct {
	session *Session
	notify  func()
	// target and turn are guarded by the mutex of the session's watches.
	target target
	turn   uint64
}

// NewWatcher returns a Watcher that calls notify, which must not block and
// usually calls Background. Watchers that fire together do so in the order they
// were set.
func (s *Session) NewWatcher(notify func()) *Watcher { return &Watcher{session: s, notify: notify} }

// Watch is Get, and unless it fails, w is notified once when the node changes
// or goes, or the ZooKeeper session expires. A notice may also come early, so
// read again. Watch replaces whatever w watched before.
func (c *Conn) Watch(node string, w *Watcher) (data []byte, stat *zk.Stat, err error) {
	err = c.watch(node, false, w, func(armed bool) (err error) {
		if armed {
			data, stat, err = c.Get(node)
		} else {
			data, stat, _, err = c.GetW(node)
		}
		return err
	})
	return data, stat, err
}

// WatchExists is Watch for Exists: w is also notified when a missing node is
// created.
func (c *Conn) WatchExists(node string, w *Watcher) (exists bool, stat *zk.Stat, err error) {
	err = c.watch(node, false, w, func(armed bool) (err error) {
		if armed {
			exists, stat, err = c.Exists(node)
		} else {
			exists, stat, _, err = c.ExistsW(node)
		}
		return err
	})
	return exists, stat, err
}

// WatchChildren is Watch for Children: w is notified when a child comes or goes,
// or the node itself goes.
func (c *Conn) WatchChildren(node string, w *Watcher) (names []string, stat *zk.Stat, err error) {
	err = c.watch(node, true, w, func(armed bool) (err error) {
		if armed {
			names, stat, err = c.Children(node)
		} else {
			names, stat, _, err = c.ChildrenW(node)
		}
		return err
	})
	return names, stat, err
}

func (c *Conn) watch(node string, children bool, w *Watcher, read func(armed bool) error) error {
	t := target{c.session.FullPath(node), children}
	// Listen first: the event can follow the reply before this goroutine runs.
	armed := c.session.watches.add(t, w)
	err := read(armed)
	if err != nil {
		w.Stop()
		if !armed {
			c.session.watches.disarm(t)
		}
	}
	return err
}

// Stop forgets the node that w watches.
func (w *Watcher) Stop() {
	ws := &w.session.watches
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.remove(w)
}

// target is a node's data and existence, or else its children.
type target struct {
	path     string
	children bool
}

type watches struct {
	mu      sync.Mutex
	waiting map[target][]*Watcher
	turns   uint64
	// armed has what the client is watching. It keeps a channel for each
	// request until the node changes, so asking again would leak.
	armed map[target]bool
}

// add reports whether the client was watching the target already.
func (ws *watches) add(t target, w *Watcher) bool {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.armed == nil {
		ws.armed, ws.waiting = map[target]bool{}, map[target][]*Watcher{}
	}
	ws.remove(w)
	ws.turns++
	w.target, w.turn = t, ws.turns
	ws.waiting[t] = append(ws.waiting[t], w)
	armed := ws.armed[t]
	ws.armed[t] = true
	return armed
}

func (ws *watches) remove(w *Watcher) {
	if rest := slices.DeleteFunc(ws.waiting[w.target], func(x *Watcher) bool { return x == w }); len(rest) > 0 {
		ws.waiting[w.target] = rest
	} else {
		delete(ws.waiting, w.target)
	}
}

func (ws *watches) disarm(t target) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	delete(ws.armed, t)
}

func (ws *watches) fire(ev zk.Event) {
	targets := []target{{ev.Path, ev.Type == zk.EventNodeChildrenChanged}}
	if ev.Type == zk.EventNodeDeleted {
		targets = append(targets, target{ev.Path, true})
	}
	ws.release(targets)
}

func (ws *watches) fireAll() {
	ws.mu.Lock()
	targets := slices.AppendSeq(slices.Collect(maps.Keys(ws.armed)), maps.Keys(ws.waiting))
	ws.mu.Unlock()
	ws.release(targets)
}

func (ws *watches) release(targets []target) {
	var due []*Watcher
	ws.mu.Lock()
	for _, t := range targets {
		due = append(due, ws.waiting[t]...)
		delete(ws.waiting, t)
		delete(ws.armed, t)
	}
	slices.SortFunc(due, func(a, b *Watcher) int { return cmp.Compare(a.turn, b.turn) })
	ws.mu.Unlock()
	for _, w := range due {
		w.notify()
	}
}
