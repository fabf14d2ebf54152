package lock

import (
	"cmp"
	"slices"
	"strings"

	"github.com/zkhavoc/zkhavoc/history"
)

func folderOf(path string) string { return path[:max(0, strings.LastIndexByte(path, '/'))] }

func (n *node) suffix() string { return n.path[len(n.path)-10:] }

// replayQueues finds when each node came to the head of its queue. Sequential
// siblings queue by suffix; any other node is a queue of its own.
func (l *ledger) replayQueues() {
	type change struct {
		zxid int64
		node *node
	}
	changes := make([]change, 0, 2*len(l.nodes))
	for _, n := range l.nodes {
		if !history.Sequential(n.path) {
			n.firstAt, n.readableAt = n.start, n.start
			continue
		}
		if changes = append(changes, change{n.start, n}); n.end != never {
			changes = append(changes, change{n.end, n})
		}
	}
	slices.SortFunc(changes, func(a, b change) int {
		return cmp.Or(cmp.Compare(a.zxid, b.zxid), a.node.startEvent-b.node.startEvent)
	})
	queues := map[string][]*node{}
	// The changes of one transaction are all made before any of them is looked at.
	for from, to := 0, 0; from < len(changes); from = to {
		zxid := changes[from].zxid
		for ; to < len(changes) && changes[to].zxid == zxid; to++ {
			n := changes[to].node
			queue := queues[folderOf(n.path)]
			if n.end == zxid {
				queue = slices.DeleteFunc(queue, func(other *node) bool { return other == n })
			} else {
				at := len(queue)
				for at > 0 && queue[at-1].suffix() > n.suffix() {
					at--
				}
				queue = slices.Insert(queue, at, n)
			}
			queues[folderOf(n.path)] = queue
		}
		for _, c := range changes[from:to] {
			advance(queues[folderOf(c.node.path)], zxid)
		}
	}
}

func advance(queue []*node, zxid int64) {
	for i, n := range queue {
		if n.readableAt = min(n.readableAt, zxid); i == 0 {
			n.firstAt = min(n.firstAt, zxid)
		}
		if !n.shared {
			return
		}
	}
}

// headAt is the zxid from which no conflicting node stood ahead of n.
func (n *node) headAt(shared bool) int64 {
	if shared {
		return n.readableAt
	}
	return n.firstAt
}

// ahead returns a conflicting node that stood ahead of n at a zxid, or nil.
func (l *ledger) ahead(n *node, shared bool, zxid int64) *node {
	for _, other := range l.nodes {
		if other.start <= zxid && zxid < other.end && history.Sequential(other.path) &&
			folderOf(other.path) == folderOf(n.path) && other.suffix() < n.suffix() && (!shared || !other.shared) {
			return other
		}
	}
	return nil
}
