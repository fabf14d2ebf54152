package znode

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/zkhavoc/zkhavoc/internal/wire"
)

// Draft is a leader's tree as it will be once all that it has proposed commits.
// Its methods fill in a Txn whose Zxid, Session, Time and Op are set.
type Draft struct {
	tree  *Tree
	ahead map[string]revision
	// undo holds what the multi in hand has replaced in ahead.
	undo []replaced
}

type revision struct {
	node *Node // nil if deleted
	zxid int64
}

type replaced struct {
	path string
	revision
}

// NewDraft returns a Draft with nothing proposed.
func NewDraft(t *Tree) *Draft { return &Draft{tree: t, ahead: map[string]revision{}} }

func (d *Draft) get(path string) *Node {
	if r, ok := d.ahead[path]; ok {
		return r.node
	}
	n, _ := d.tree.Get(path)
	return n
}

func (d *Draft) put(txn *Txn, path string, n *Node) {
	if txn.Op == wire.OpMulti {
		d.undo = append(d.undo, replaced{path, d.ahead[path]})
	}
	d.ahead[path] = revision{n, txn.Zxid}
}

func (d *Draft) record(txn *Txn, c Change) {
	if c.Event == wire.NodeDeleted {
		d.put(txn, c.Path, nil)
	} else {
		d.put(txn, c.Path, c.Node)
	}
	if c.Parent != nil {
		dir, _ := Split(c.Path)
		d.put(txn, dir, c.Parent)
	}
	txn.add(c)
}

// Applied tells the Draft that its tree has caught up with a transaction, and
// whether that was the last one proposed.
func (d *Draft) Applied(txn *Txn, last bool) {
	if last && len(d.ahead) <= 8 {
		clear(d.ahead)
		return
	}
	for _, c := range txn.Changes {
		dir, _ := Split(c.Path)
		for _, path := range [...]string{c.Path, dir} {
			if d.ahead[path].zxid == txn.Zxid {
				delete(d.ahead, path)
			}
		}
	}
}

// Write prepares a client's write: all of it, or none.
func (d *Draft) Write(txn *Txn, r *wire.Request, who Credentials) {
	if r.Op != wire.OpMulti {
		txn.Code = d.write(txn, r, who)
		return
	}
	d.undo = d.undo[:0]
	for i := range r.Parts {
		if txn.Code = d.write(txn, &r.Parts[i], who); txn.Code != wire.OK {
			txn.Failed, txn.Changes = i, nil
			d.rollBack()
			return
		}
	}
}

func (d *Draft) rollBack() {
	for _, old := range slices.Backward(d.undo) {
		if old.zxid == 0 {
			delete(d.ahead, old.path)
		} else {
			d.ahead[old.path] = old.revision
		}
	}
}

// write makes its checks in ZooKeeper's order, which decides the error of a
// request with several things wrong.
func (d *Draft) write(txn *Txn, r *wire.Request, who Credentials) wire.Code {
	switch r.Op {
	case wire.OpDelete:
		return d.delete(txn, r, who)
	case wire.OpSetData, wire.OpSetACL, wire.OpCheck:
		return d.update(txn, r, who)
	default:
		return d.create(txn, r, who)
	}
}

// The modes of a create.
const (
	modeEphemeral           = 1
	modeSequential          = 2
	modeEphemeralSequential = 3
	modeContainer           = 4
	modeTTL                 = 5
	modeTTLSequential       = 6

	maxTTL = 1<<40 - 1
)

// CreateOp returns the operation that a create counts as inside a multi, where
// the mode decides and not the header.
func CreateOp(r *wire.Request) wire.Op {
	switch r.Mode {
	case modeContainer:
		return wire.OpCreateContainer
	case modeTTL, modeTTLSequential:
		return wire.OpCreateTTL
	default:
		return wire.OpCreate
	}
}

func (d *Draft) create(txn *Txn, r *wire.Request, who Credentials) wire.Code {
	op, timed := r.Op, CreateOp(r) == wire.OpCreateTTL
	if txn.Op == wire.OpMulti {
		if op = CreateOp(r); timed && r.Op != op {
			return wire.MarshallingError
		}
	}
	if r.Mode < 0 || r.Mode > modeTTLSequential || !hasParent(r.Path) ||
		timed && (r.TTL <= 0 || r.TTL > maxTTL) || !timed && op == wire.OpCreateTTL {
		return wire.BadArguments
	}
	acl := who.resolve(r.ACL)
	if acl == nil {
		return wire.InvalidACL
	}
	dir, _ := Split(r.Path)
	parent := d.get(dir)
	if code := allowed(who, wire.PermCreate, parent); code != wire.OK {
		return code
	}
	path := r.Path
	if r.Mode == modeSequential || r.Mode == modeEphemeralSequential || r.Mode == modeTTLSequential {
		path = suffixed(path, parent.creates)
	}
	switch {
	case !validPath(path):
		return wire.BadArguments
	case d.get(path) != nil:
		return wire.NodeExists
	case parent.Owner != 0:
		return wire.NoChildrenForEphemerals
	}
	n := &Node{Data: r.Data, ACL: acl, Czxid: txn.Zxid, Mzxid: txn.Zxid, Pzxid: txn.Zxid, ctime: txn.Time, mtime: txn.Time}
	switch {
	case op == wire.OpCreateContainer:
		n.ttl = container
	case op == wire.OpCreateTTL:
		n.ttl = r.TTL
	case r.Mode == modeEphemeral || r.Mode == modeEphemeralSequential:
		n.Owner = txn.Session
	}
	next := *parent
	next.creates, next.children, next.Pzxid = next.creates+1, next.children+1, txn.Zxid
	d.record(txn, Change{wire.NodeCreated, path, n, &next})
	return wire.OK
}

func suffixed(path string, n int32) string {
	if n < 0 {
		return fmt.Sprintf("%s%010d", path, n)
	}
	var buf [11]byte
	return path + string(strconv.AppendInt(buf[:0], 1e10+int64(n), 10)[1:])
}

func allowed(who Credentials, perms int32, n *Node) wire.Code {
	switch {
	case n == nil:
		return wire.NoNode
	case !who.May(perms, n):
		return wire.NoAuth
	default:
		return wire.OK
	}
}

func (d *Draft) delete(txn *Txn, r *wire.Request, who Credentials) wire.Code {
	if !hasParent(r.Path) || builtIn(r.Path) {
		return wire.BadArguments
	}
	dir, _ := Split(r.Path)
	parent := d.get(dir)
	if code := allowed(who, wire.PermDelete, parent); code != wire.OK {
		return code
	}
	switch n := d.get(r.Path); {
	case n == nil:
		return wire.NoNode
	case r.Version != -1 && r.Version != n.Version:
		return wire.BadVersion
	case n.children > 0:
		return wire.NotEmpty
	}
	d.remove(txn, r.Path)
	return wire.OK
}

func (d *Draft) remove(txn *Txn, path string) {
	dir, _ := Split(path)
	parent := *d.get(dir)
	parent.children, parent.Pzxid = parent.children-1, txn.Zxid
	d.record(txn, Change{wire.NodeDeleted, path, d.get(path), &parent})
}

func (d *Draft) update(txn *Txn, r *wire.Request, who Credentials) wire.Code {
	if !validPath(r.Path) {
		return wire.BadArguments
	}
	perm, acl := wire.PermRead, []wire.ACL(nil)
	switch r.Op {
	case wire.OpSetData:
		perm = wire.PermWrite
	case wire.OpSetACL:
		if perm, acl = wire.PermAdmin, who.resolve(r.ACL); acl == nil {
			return wire.InvalidACL
		}
	}
	n := d.get(r.Path)
	if code := allowed(who, perm, n); code != wire.OK {
		return code
	}
	version := n.Version
	if r.Op == wire.OpSetACL {
		version = n.aversion
	}
	if r.Version != -1 && r.Version != version {
		return wire.BadVersion
	}
	if r.Op == wire.OpCheck {
		return wire.OK
	}
	next, event := *n, newACL
	if r.Op == wire.OpSetACL {
		next.ACL, next.aversion = acl, version+1
	} else {
		next.Data, next.Version, next.Mzxid, next.mtime, event = r.Data, version+1, txn.Zxid, txn.Time, wire.NodeDataChanged
	}
	d.record(txn, Change{Event: event, Path: r.Path, Node: &next})
	return wire.OK
}

// CloseSession prepares the deletion of the session's ephemeral nodes.
func (d *Draft) CloseSession(txn *Txn) {
	paths := d.tree.Ephemerals(txn.Session)
	for path := range d.ahead {
		paths = append(paths, path)
	}
	slices.Sort(paths)
	for _, path := range paths {
		if n := d.get(path); n != nil && n.Owner == txn.Session {
			d.remove(txn, path)
		}
	}
}

// Reap prepares the deletion of a node that Tree.Lapsed named.
func (d *Draft) Reap(txn *Txn, path string) {
	switch n := d.get(path); {
	case n == nil:
		txn.Code = wire.NoNode
	case !n.lapsed(txn.Time):
		txn.Code = wire.NotEmpty
	default:
		d.remove(txn, path)
	}
}

// Preset prepares what no real server offers: moving a node's sequence counter.
func (d *Draft) Preset(txn *Txn, path string, next int32) {
	n := d.get(path)
	if n == nil {
		txn.Code = wire.NoNode
		return
	}
	preset := *n
	preset.creates = next
	d.record(txn, Change{Event: presetCounter, Path: path, Node: &preset})
}
