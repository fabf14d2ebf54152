package znode

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/zkhavoc/zkhavoc/internal/wire"
)

// Tree is a replica's committed state.
type Tree struct {
	// Zxid is that of the last transaction applied.
	Zxid     int64
	entries  map[string]*entry
	sessions map[int64]time.Duration
	// mortal holds the paths of the ephemeral nodes by their session, and those
	// of containers and nodes with a TTL under 0.
	mortal map[int64]map[string]struct{}
}

type entry struct {
	node *Node
	// children is in order of rank.
	children []Child
}

// Child is a name in a listing.
type Child struct {
	Name string
	rank uint32
}

// child ranks a name by a hash. Real listings are in no useful order either, and
// a sorted one would hide the bug of a recipe that forgets to sort.
func child(name string) Child {
	rank := uint32(len(name))
	for i := max(0, len(name)-12); i < len(name); i++ {
		rank = (rank ^ uint32(name[i])) * 0x9e3779b1
	}
	return Child{name, rank}
}

func (e *entry) find(c Child) (int, bool) {
	return slices.BinarySearchFunc(e.children, c, func(a, b Child) int {
		if a.rank != b.rank {
			return cmp.Compare(a.rank, b.rank)
		}
		return strings.Compare(a.Name, b.Name)
	})
}

// NewTree returns the tree of a new server.
func NewTree() *Tree {
	open := []wire.ACL{{Perms: wire.PermAll, Identity: wire.Anyone()}}
	t := &Tree{
		entries:  map[string]*entry{"/": {node: &Node{Data: []byte{}, ACL: open, children: 1}}},
		sessions: map[int64]time.Duration{}, mortal: map[int64]map[string]struct{}{},
	}
	t.insert("/zookeeper", &Node{Data: []byte{}, ACL: open, children: 2})
	t.insert("/zookeeper/quota", &Node{Data: []byte{}, ACL: open})
	t.insert("/zookeeper/config", &Node{Data: []byte{}, ACL: []wire.ACL{{Perms: wire.PermRead, Identity: wire.Anyone()}}})
	return t
}

// Clone returns a copy that can go its own way.
func (t *Tree) Clone() *Tree {
	c := &Tree{Zxid: t.Zxid, entries: maps.Clone(t.entries), sessions: maps.Clone(t.sessions), mortal: maps.Clone(t.mortal)}
	for path, e := range t.entries {
		c.entries[path] = &entry{e.node, slices.Clone(e.children)}
	}
	for owner, paths := range t.mortal {
		c.mortal[owner] = maps.Clone(paths)
	}
	return c
}

// Get returns a node and its children, or nil. The list is valid until Apply.
func (t *Tree) Get(path string) (*Node, []Child) {
	if e := t.entries[path]; e != nil {
		return e.node, e.children
	}
	return nil, nil
}

// Descendants counts the nodes below a path.
func (t *Tree) Descendants(path string) int {
	n, prefix := 0, strings.TrimSuffix(path, "/")+"/"
	for other := range t.entries {
		if other != path && strings.HasPrefix(other, prefix) {
			n++
		}
	}
	return n
}

// Sessions returns the ids of the open sessions, in order.
func (t *Tree) Sessions() []int64 { return slices.Sorted(maps.Keys(t.sessions)) }

// Timeout returns the timeout that a session was opened with, or 0 if it is not open.
func (t *Tree) Timeout(session int64) time.Duration { return t.sessions[session] }

// Ephemerals returns the paths of a session's nodes, in order.
func (t *Tree) Ephemerals(session int64) []string { return slices.Sorted(maps.Keys(t.mortal[session])) }

// Lapsed returns, in order, the containers that have been emptied and the
// childless nodes that have outlived their TTL.
func (t *Tree) Lapsed(now int64) []string {
	return slices.DeleteFunc(t.Ephemerals(0), func(path string) bool { return !t.entries[path].node.lapsed(now) })
}

// Apply carries out a transaction. It must be the one that follows Zxid.
func (t *Tree) Apply(txn *Txn) {
	t.Zxid = txn.Zxid
	switch txn.Op {
	case wire.OpCreateSession:
		t.sessions[txn.Session] = txn.Timeout
	case wire.OpCloseSession:
		delete(t.sessions, txn.Session)
		delete(t.mortal, txn.Session)
	}
	for i := range txn.Changes {
		switch c := &txn.Changes[i]; c.Event {
		case wire.NodeCreated:
			t.insert(c.Path, c.Node).update(c.Parent)
		case wire.NodeDeleted:
			t.remove(c.Path).update(c.Parent)
		case presetCounter:
			t.entries[c.Path].node = c.Node
		default:
			t.entries[c.Path].update(c.Node)
		}
	}
}

// update never lowers the count of creates. That is why a sequence counter
// sticks at its end, though it wraps in a Draft while creates overlap.
func (e *entry) update(n *Node) {
	if n.creates < e.node.creates {
		stuck := *n
		stuck.creates = e.node.creates
		if n.children >= e.node.children {
			stuck.Pzxid = e.node.Pzxid
		}
		n = &stuck
	}
	e.node = n
}

func (t *Tree) insert(path string, n *Node) (parent *entry) {
	t.entries[path] = &entry{node: n}
	if n.Owner != 0 || n.ttl != 0 {
		if t.mortal[n.Owner] == nil {
			t.mortal[n.Owner] = map[string]struct{}{}
		}
		t.mortal[n.Owner][path] = struct{}{}
	}
	dir, name := Split(path)
	parent, c := t.entries[dir], child(name)
	i, _ := parent.find(c)
	parent.children = slices.Insert(parent.children, i, c)
	return parent
}

func (t *Tree) remove(path string) (parent *entry) {
	delete(t.mortal[t.entries[path].node.Owner], path)
	delete(t.entries, path)
	dir, name := Split(path)
	parent = t.entries[dir]
	i, _ := parent.find(child(name))
	parent.children = slices.Delete(parent.children, i, i+1)
	return parent
}
