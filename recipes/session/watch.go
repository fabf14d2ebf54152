package session

import (
	"slices"
	"sync"

	"github.com/go-zookeeper/zk"
)

// Watcher is told when a node changes or goes, with no goroutine to wait for it.
// It watches one node at a time.
type Watcher struct {
	session *Session
	notify  func()
}

// NewWatcher returns a Watcher that calls notify, which must not block and
// usually calls Background. Watchers that fire together do so in the order they
// were set.
func (s *Session) NewWatcher(notify func()) *Watcher { return &Watcher{s, notify} }

// Watch is Get, and unless it fails, w is notified once when the node changes
// or goes, or the ZooKeeper session expires. A notice may also come early, so
// read again. Watch replaces whatever w watched before.
func (c *Conn) Watch(node string, w *Watcher) (data []byte, stat *zk.Stat, err error) {
	full := c.session.FullPath(node)
	// Listen first: the event can follow the reply before this goroutine runs.
	if c.session.watches.add(full, w) {
		data, stat, err = c.Get(node)
	} else {
		data, stat, _, err = c.GetW(node)
	}
	if err != nil {
		w.Stop()
		c.session.watches.disarm(full)
	}
	return data, stat, err
}

// Stop forgets the node that w watches.
func (w *Watcher) Stop() {
	ws := &w.session.watches
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.remove(w)
}

type watch struct {
	path    string
	watcher *Watcher
}

type watches struct {
	mu      sync.Mutex
	waiting []watch
	// armed has the paths that the client is watching. It keeps a channel for
	// each request until the node changes, so asking again would leak.
	armed map[string]bool
}

// add reports whether the client was watching the path already.
func (ws *watches) add(path string, w *Watcher) bool {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	ws.remove(w)
	ws.waiting = append(ws.waiting, watch{path, w})
	if ws.armed == nil {
		ws.armed = map[string]bool{}
	}
	armed := ws.armed[path]
	ws.armed[path] = true
	return armed
}

func (ws *watches) remove(w *Watcher) {
	ws.waiting = slices.DeleteFunc(ws.waiting, func(x watch) bool { return x.watcher == w })
}

func (ws *watches) disarm(path string) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	delete(ws.armed, path)
}

func (ws *watches) fire(path string) {
	var due []watch
	ws.mu.Lock()
	delete(ws.armed, path)
	ws.waiting = slices.DeleteFunc(ws.waiting, func(x watch) bool {
		if x.path == path {
			due = append(due, x)
		}
		return x.path == path
	})
	ws.mu.Unlock()
	notify(due)
}

func (ws *watches) fireAll() {
	ws.mu.Lock()
	due := ws.waiting
	ws.waiting, ws.armed = nil, nil
	ws.mu.Unlock()
	notify(due)
}

func notify(due []watch) {
	for _, x := range due {
		x.watcher.notify()
	}
}
