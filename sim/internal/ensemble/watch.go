package ensemble

import (
	"slices"

	"github.com/zkhavoc/zkhavoc/internal/wire"
	"github.com/zkhavoc/zkhavoc/sim/internal/znode"
)

// watchKind says whether a watch is on a node's data or on its children.
type watchKind uint8

const (
	dataWatch watchKind = iota
	childWatch
)

type watchMode uint8

const (
	unwatched watchMode = iota
	once
	persistent
	recursive
)

// watcher is a connection's watches on one path. As in ZooKeeper 3.8 it has one
// mode for each kind, so that a later watch replaces a standing one.
type watcher struct {
	client *client
	modes  [2]watchMode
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

func (w *watches) add(path string, c *client, kind watchKind, mode watchMode) {
	w.recursive = w.recursive || mode == recursive
	if x := w.find(path, c); x != nil {
		x.modes[kind] = mode
		return
	}
	if w.byPath == nil {
		w.byPath = map[string][]watcher{}
	}
	x := watcher{client: c}
	x.modes[kind] = mode
	w.byPath[path] = append(w.byPath[path], x)
}

func (w *watches) addStanding(path string, c *client, mode watchMode) {
	w.add(path, c, dataWatch, mode)
	w.add(path, c, childWatch, mode)
}

// prune drops the watchers of a path that have no watch left.
func (w *watches) prune(path string, list []watcher) {
	if list = slices.DeleteFunc(list, func(x watcher) bool { return x.modes == [2]watchMode{} || x.client.closed }); len(list) == 0 {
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
	for _, kind := range [...]watchKind{dataWatch, childWatch} {
		if kind == dataWatch || c.Event == wire.NodeDeleted {
			w.collect(c.Path, kind, once, recursive)
			for path := c.Path; w.recursive && path != "/"; {
				path, _ = znode.Split(path)
				w.collect(path, kind, recursive, recursive)
			}
		}
	}
	w.tell(c.Event, c.Path, c.Node)
	if c.Event != wire.NodeDataChanged {
		parent, _ := znode.Split(c.Path)
		w.collect(parent, childWatch, once, persistent)
		w.tell(wire.NodeChildrenChanged, parent, c.Parent)
	}
}

// collect notes who has a watch on the path with a mode from least to most, and
// uses up those that fire once.
func (w *watches) collect(path string, kind watchKind, least, most watchMode) {
	list, earlier := w.byPath[path], w.told
	for i := range list {
		mode := &list[i].modes[kind]
		if *mode < least || *mode > most {
			continue
		}
		if *mode == once {
			*mode = unwatched
		}
		if !slices.Contains(earlier, list[i].client) {
			w.told = append(w.told, list[i].client)
		}
	}
	if len(list) > 0 {
		w.prune(path, list)
	}
}

// tell notifies those collected who may read the node, as servers have done since
// the fix for CVE-2024-23944. The others' watches are used up all the same.
func (w *watches) tell(event wire.EventType, path string, n *znode.Node) {
	for _, c := range w.told {
		if c.who.May(wire.PermRead, n) {
			c.notify(event, path)
		}
	}
	w.told = w.told[:0]
}

func (c *client) notify(event wire.EventType, path string) {
	c.send(c.frame().Notification(event, path))
}

// restoreWatches sets a reconnected client's watches again, or fires those whose
// node shows a change. A node that came and went meanwhile shows none.
func (c *client) restoreWatches(old *wire.Watches) {
	w, tree := &c.server.watches, c.server.tree
	// go-zookeeper lists them in map order.
	for _, paths := range [...][]string{old.Data, old.Exist, old.Child} {
		slices.Sort(paths)
	}
	for _, path := range old.Data {
		if n, _ := tree.Get(path); n == nil {
			c.notify(wire.NodeDeleted, path)
		} else if n.Mzxid > old.Since {
			c.notify(wire.NodeDataChanged, path)
		} else {
			w.add(path, c, dataWatch, once)
		}
	}
	for _, path := range old.Exist {
		if n, _ := tree.Get(path); n != nil {
			c.notify(wire.NodeCreated, path)
		} else {
			w.add(path, c, dataWatch, once)
		}
	}
	for _, path := range old.Child {
		if n, _ := tree.Get(path); n == nil {
			c.notify(wire.NodeDeleted, path)
		} else if n.Pzxid > old.Since {
			c.notify(wire.NodeChildrenChanged, path)
		} else {
			w.add(path, c, childWatch, once)
		}
	}
	for _, path := range old.Persistent {
		w.addStanding(path, c, persistent)
	}
	for _, path := range old.Recursive {
		w.addStanding(path, c, recursive)
	}
}

// addWatch sets a persistent watch for mode 0, and a recursive one for 1.
func (c *client) addWatch(path string, mode int32) wire.Code {
	if mode != 0 && mode != 1 {
		return wire.BadArguments
	}
	c.server.watches.addStanding(path, c, persistent+watchMode(mode))
	return wire.OK
}

// findWatches removes the client's watches of a type, or only looks for one. In
// ZooKeeper 3.8.0 looking finds those of any connection to the server.
func (c *client) findWatches(path string, watcherType int32, remove bool) wire.Code {
	types := [...][]watchKind{1: {childWatch}, 2: {dataWatch}, 3: {childWatch, dataWatch}}
	if watcherType < 1 || int(watcherType) >= len(types) {
		return wire.BadArguments
	}
	w, code := &c.server.watches, wire.NoWatcher
	list := w.byPath[path]
	for i, x := range list {
		for _, kind := range types[watcherType] {
			if x.modes[kind] != unwatched && (x.client == c || !remove) {
				if code = wire.OK; remove {
					list[i].modes[kind] = unwatched
				}
			}
		}
	}
	w.prune(path, list)
	return code
}
