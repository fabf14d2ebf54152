// Package znode is ZooKeeper's data model: the tree that each replica keeps, and
// the Draft on which a leader turns requests into transactions.
//
// A Node is never changed once made. A transaction lists the new Nodes, so that
// the rules run once, on the leader, and all replicas share their results.
package znode

import (
	"strings"

	"github.com/zkhavoc/zkhavoc/internal/wire"
)

// Node is one state of a node. Its times are Unix milliseconds.
type Node struct {
	Data []byte
	ACL  []wire.ACL

	Czxid, Mzxid, Pzxid int64
	ctime, mtime        int64
	// Owner is the session of an ephemeral node.
	Owner int64
	// ttl is positive for a node that lapses, and container for a container.
	ttl               int64
	Version, aversion int32
	// creates counts the children ever made, and is the next sequence suffix.
	creates  int32
	children int32
}

const container = -1

// Stat returns the metadata that clients see.
func (n *Node) Stat() wire.Stat {
	return wire.Stat{
		Czxid: n.Czxid, Mzxid: n.Mzxid, Pzxid: n.Pzxid, Ctime: n.ctime, Mtime: n.mtime,
		Version: n.Version, Aversion: n.aversion, Cversion: 2*n.creates - n.children,
		EphemeralOwner: n.Owner, DataLength: int32(len(n.Data)), NumChildren: n.children,
	}
}

func (n *Node) lapsed(now int64) bool {
	return n.children == 0 && (n.ttl == container && n.creates > 0 || n.ttl > 0 && now-n.mtime > n.ttl)
}

// Split returns the parent and the name of a path that holds a slash.
func Split(path string) (parent, name string) {
	i := strings.LastIndexByte(path, '/')
	if i == 0 {
		return "/", path[1:]
	}
	return path[:i], path[i+1:]
}

func validPath(path string) bool {
	if path == "/" {
		return true
	}
	if !strings.HasPrefix(path, "/") {
		return false
	}
	start := 1
	for i, r := range path[1:] {
		if r == '/' {
			if !validName(path[start : i+1]) {
				return false
			}
			start = i + 2
		} else if r < ' ' || r > '~' && (r <= 0x9f || 0xd800 <= r && r <= 0xf8ff || r >= 0xfff0) {
			return false
		}
	}
	return validName(path[start:])
}

func validName(name string) bool { return name != "" && name != "." && name != ".." }

// hasParent is the little that ZooKeeper asks of a path before it looks for the parent.
func hasParent(path string) bool {
	return strings.IndexByte(path, '/') >= 0 && strings.IndexByte(path, 0) < 0
}

func builtIn(path string) bool {
	return path == "/" || path == "/zookeeper" || path == "/zookeeper/quota" || path == "/zookeeper/config"
}
