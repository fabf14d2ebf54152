package ensemble

import (
	"slices"

	"github.com/zkhavoc/zkhavoc/internal/wire"
	"github.com/zkhavoc/zkhavoc/sim/internal/znode"
)

// watchKinds is a set of kinds of watch.
type watchKinds uint8

const (
	dataWatch watchKinds = 1 << iota
	childWatch
	persistentWatch
	recursiveWatch

	standing = persistentWatch | recursiveWatch
)

type watcher struct {
	client *client
	kinds  watchKinds
}

// watches holds a server's watches. They belong to connections, and end with them.
type watches struct {
	byPath map[string][]watcher
	// recursive says that a recursive watch has been set, so that ancestors matter.
	recursive bool
	// told is scratch memory: who is to hear of the event in hand.
	told []*client
}

func (w *watches) find(path string, c *client) *watcher {
	list := w.byPath[path]
	if i := slices.IndexFunc(list, func(x watcher) bool { return x.client == c }); i >= 0 {
		return &list[i]
	}
	return nil
}

func (w *watches) add(path string, c *client, kind watchKinds) {
	w.recursive = w.recursive || kind == recursiveWatch
	if x := w.find(path, c); x != nil {
		x.kinds |= kind
		return
	}
	if w.byPath == nil {
		w.byPath = map[string][]watcher{}
	}
	w.byPath[path] = append(w.byPath[path], watcher{c, kind})
}

// prune drops the watchers of a path that have no watch left.
func (w *watches) prune(path string, list []watcher) {
	if list = slices.DeleteFunc(list, func(x watcher) bool { return x.kinds == 0 || x.client.closed }); len(list) == 0 {
		delete(w.byPath, path)
	} else {
		w.byPath[path] = list
	}
}

func (w *watches) forget(c *client) {
	if !c.welcomed {
		return
	}
	for path, list := range w.byPath {
		w.prune(path, list)
	}
}

func (w *watches) trigger(c *znode.Change) {
	if len(w.byPath) == 0 || c.Event <= 0 {
		return
	}
	kinds := dataWatch | standing
	if c.Event == wire.NodeDeleted {
		kinds |= childWatch
	}
	w.collect(c.Path, kinds)
	for path := c.Path; w.recursive && path != "/"; {
		path, _ = znode.Split(path)
		w.collect(path, recursiveWatch)
	}
	w.tell(c.Event, c.Path)
	if c.Event != wire.NodeDataChanged {
		parent, _ := znode.Split(c.Path)
		w.collect(parent, childWatch|persistentWatch)
		w.tell(wire.NodeChildrenChanged, parent)
	}
}

// collect notes who has such a watch on the path, and uses up those that fire once.
func (w *watches) collect(path string, kinds watchKinds) {
	list, earlier := w.byPath[path], w.told
	for i := range list {
		if x := &list[i]; x.kinds&kinds != 0 {
			x.kinds &^= kinds &^ standing
			if !slices.Contains(earlier, x.client) {
				w.told = append(w.told, x.client)
			}
		}
	}
	if len(list) > 0 {
		w.prune(path, list)
	}
}

func (w *watches) tell(event wire.EventType, path string) {
	for _, c := range w.told {
		c.notify(event, path)
	}
	w.told = w.told[:0]
}

func (c *client) notify(event wire.EventType, path string) {
	c.send(c.frame().Notification(event, path))
}

// restoreWatches sets a reconnected client's watches again, or fires those whose
// node shows a change. A node that came and went meanwhile shows none.
func (c *client) restoreWatches(old *wire.Watches) {
	s := c.server
	restore := func(paths []string, kind watchKinds, missed func(*znode.Node) wire.EventType) {
		// go-zookeeper lists them in map order.
		slices.Sort(paths)
		for _, path := range paths {
			n, _ := s.tree.Get(path)
			if event := missed(n); event != 0 {
				c.notify(event, path)
			} else {
				s.watches.add(path, c, kind)
			}
		}
	}
	changed := func(event wire.EventType, zxid func(*znode.Node) int64) func(*znode.Node) wire.EventType {
		return func(n *znode.Node) wire.EventType {
			switch {
			case n == nil:
				return wire.NodeDeleted
			case zxid(n) > old.Since:
				return event
			default:
				return 0
			}
		}
	}
	nothing := func(*znode.Node) wire.EventType { return 0 }
	restore(old.Data, dataWatch, changed(wire.NodeDataChanged, func(n *znode.Node) int64 { return n.Mzxid }))
	restore(old.Exist, dataWatch, func(n *znode.Node) wire.EventType {
		if n != nil {
			return wire.NodeCreated
		}
		return 0
	})
	restore(old.Child, childWatch, changed(wire.NodeChildrenChanged, func(n *znode.Node) int64 { return n.Pzxid }))
	restore(old.Persistent, persistentWatch, nothing)
	restore(old.Recursive, recursiveWatch, nothing)
}

func (c *client) addStandingWatch(path string, mode int32) wire.Code {
	kinds := [...]watchKinds{persistentWatch, recursiveWatch}
	if mode < 0 || int(mode) >= len(kinds) {
		return wire.BadArguments
	}
	c.server.watches.add(path, c, kinds[mode])
	return wire.OK
}

// findWatches looks for the client's watches of a type, and removes them if asked.
func (c *client) findWatches(path string, watcherType int32, remove bool) wire.Code {
	kinds := [...]watchKinds{1: childWatch, 2: dataWatch, 3: childWatch | dataWatch | standing}
	if watcherType < 1 || int(watcherType) >= len(kinds) {
		return wire.BadArguments
	}
	w := &c.server.watches
	x := w.find(path, c)
	if x == nil || x.kinds&kinds[watcherType] == 0 {
		return wire.NoWatcher
	}
	if remove {
		x.kinds &^= kinds[watcherType]
		w.prune(path, w.byPath[path])
	}
	return wire.OK
}
