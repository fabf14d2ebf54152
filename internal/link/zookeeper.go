package link

import (
	"bytes"
	"encoding/binary"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/wire"
)

// zookeeper follows one connection's handshake, requests and replies.
type zookeeper struct {
	filter *Filter
	server int

	greeted  bool // the writer has sent the handshake
	answered bool // the reader has had its answer
	session  int64
	// sent is guarded by the filter's mutex. Replies come in its order.
	sent []request
	// done is the request that the latest reply reported as successful.
	done request
}

type request struct {
	xid int32
	ops cluster.Ops
	// unlisted is the path of a listing that this session has not had before.
	unlisted string
}

const nodeDeleted = 2 // the type of a watch event

func (*zookeeper) size(b []byte) int {
	if len(b) < 4 || uint64(len(b)-4) < uint64(binary.BigEndian.Uint32(b)) {
		return 0
	}
	return 4 + int(binary.BigEndian.Uint32(b))
}

func (z *zookeeper) request(frame []byte) cluster.Ops {
	if !z.greeted {
		z.greeted = true
		return 0
	}
	d := wire.NewDecoder(frame[4:])
	r := request{xid: d.Int32()}
	op := wire.Op(d.Int32())
	if op == wire.OpPing {
		return 0
	}
	f := z.filter
	f.mu.Lock()
	defer f.mu.Unlock()
	f.seen.Requests++
	switch r.ops = opsOf(op); {
	case op == wire.OpMulti:
		r.ops = multiOps(&d)
	case r.ops == cluster.List || r.ops == cluster.Read:
		path := d.Bytes()
		if r.ops == cluster.List && !f.listed[listing{z.session, string(path)}] {
			r.unlisted = string(path)
		}
		if d.Bool() {
			r.ops |= cluster.Watch
		}
	}
	if r.ops != 0 {
		z.sent = append(z.sent, r)
	}
	return r.ops
}

func opsOf(op wire.Op) cluster.Ops {
	switch op {
	case wire.OpCreate, wire.OpCreate2, wire.OpCreateContainer, wire.OpCreateTTL:
		return cluster.Create
	case wire.OpDelete:
		return cluster.Delete
	case wire.OpSetData:
		return cluster.Set
	case wire.OpGetChildren, wire.OpGetChildren2:
		return cluster.List
	case wire.OpGetData, wire.OpExists:
		return cluster.Read
	default:
		return 0
	}
}

// multiOps returns all that the parts of a transaction do.
func multiOps(d *wire.Decoder) cluster.Ops {
	var ops cluster.Ops
	for {
		op, last, _ := wire.Op(d.Int32()), d.Bool(), d.Int32()
		if last || d.Err() != nil {
			return ops
		}
		ops |= opsOf(op)
		d.Bytes() // path
		if opsOf(op)&(cluster.Create|cluster.Set) != 0 {
			d.Bytes() // data
		}
		if opsOf(op) == cluster.Create {
			for acls := d.Int32(); acls > 0 && d.Err() == nil; acls-- {
				_, _, _ = d.Int32(), d.Bytes(), d.Bytes()
			}
		}
		d.Int32() // version or flags
		if op == wire.OpCreateTTL {
			d.Int64()
		}
	}
}

func (z *zookeeper) reply(frame []byte) cluster.Ops {
	z.done = request{}
	if !z.answered {
		return 0
	}
	d := wire.NewDecoder(frame[4:])
	xid, _, code := d.Int32(), d.Int64(), d.Int32()
	z.filter.mu.Lock()
	defer z.filter.mu.Unlock()
	if len(z.sent) > 0 && z.sent[0].xid == xid {
		if code == 0 {
			z.done = z.sent[0]
		}
		z.sent = z.sent[:copy(z.sent, z.sent[1:])]
	}
	return z.done.ops
}

func (z *zookeeper) deliver(frame []byte) {
	if fact, ok := z.note(wire.NewDecoder(frame[4:])); ok {
		fact.Process, fact.Client = history.Wire, int32(z.filter.client)
		z.filter.record(fact)
	}
}

// note updates what the client has seen, and returns a fact worth recording.
func (z *zookeeper) note(d wire.Decoder) (history.Event, bool) {
	f := z.filter
	f.mu.Lock()
	defer f.mu.Unlock()
	if !z.answered {
		z.answered = true
		_, timeout, id := d.Int32(), d.Int32(), d.Int64()
		if timeout <= 0 || id == 0 {
			return history.Event{}, false
		}
		z.session, f.session = id, Session{ID: id, Server: z.server, password: bytes.Clone(d.Bytes())}
		return history.Event{F: history.FactSession, Session: id, Value: history.Int(int64(z.server))}, true
	}
	xid, zxid, _ := d.Int32(), d.Int64(), d.Int32()
	if xid == wire.XidNotification {
		if kind, _ := d.Int32(), d.Int32(); kind == nodeDeleted {
			f.seen.deleted, f.seen.deletedAfter = d.Text(), f.seen.Zxid
		}
		return history.Event{}, false
	}
	f.seen.Zxid = max(f.seen.Zxid, zxid)
	if xid != wire.XidPing {
		f.seen.Session, f.seen.deleted = z.session, ""
	}
	if z.done.unlisted == "" {
		return history.Event{}, false
	}
	f.listed[listing{z.session, z.done.unlisted}] = true
	return history.Event{F: history.FactList, Session: z.session, Path: z.done.unlisted}, true
}
