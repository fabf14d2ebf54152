package wire

import "bytes"

// Hello is the first frame that a client sends.
type Hello struct {
	LastZxid int64
	// Timeout is in milliseconds.
	Timeout int32
	// Session is 0 to ask for a new one.
	Session int64
	// Password shares the frame's memory.
	Password []byte
	// KnowsReadOnly says that the frame ended in the flag that ZooKeeper 3.4 added.
	KnowsReadOnly bool
}

// DecodeHello reads the body of a connection's first frame.
func DecodeHello(body []byte) (Hello, error) {
	d := NewDecoder(body)
	d.Int32() // the protocol version, which is always 0
	h := Hello{LastZxid: d.Int64(), Timeout: d.Int32(), Session: d.Int64(), Password: d.Bytes()}
	h.KnowsReadOnly = d.Len() > 0
	return h, d.Err()
}

// Request is any later frame, or one part of a multi. Op says which fields count.
type Request struct {
	Xid int32
	Op  Op
	// Path is the scheme in an OpAuth, whose credentials are in Data.
	Path string
	Data []byte
	ACL  []ACL
	// Version is the one expected, or -1 for any.
	Version int32
	// Mode is the kind of node to create, or of watch to add, check or remove.
	Mode int32
	// TTL is in milliseconds, and -1 in a create that has none.
	TTL     int64
	Watch   bool
	Parts   []Request
	Watches *Watches
}

// Watches is what a client was watching on its previous connection.
type Watches struct {
	// Since is the last zxid that it saw.
	Since                                     int64
	Data, Exist, Child, Persistent, Recursive []string
}

// Decode reads the body of a frame, and keeps none of its memory. Of an unknown
// operation it reads only the header.
func (r *Request) Decode(body []byte) error {
	d := NewDecoder(body)
	*r = Request{Xid: d.Int32(), Op: Op(d.Int32())}
	if r.Op == OpMulti || r.Op == OpMultiRead {
		r.decodeParts(&d)
	} else {
		r.decodeFields(&d)
	}
	return d.Err()
}

func (r *Request) decodeParts(d *Decoder) {
	for {
		op, last, _ := Op(d.Int32()), d.Bool(), d.Int32()
		if last || d.Err() != nil {
			return
		}
		if container(op) != r.Op {
			d.fail()
			return
		}
		r.Parts = append(r.Parts, Request{Op: op})
		r.Parts[len(r.Parts)-1].decodeFields(d)
	}
}

// container returns the kind of multi that op may be a part of, or OpError.
func container(op Op) Op {
	switch op {
	case OpCreate, OpCreate2, OpCreateContainer, OpCreateTTL, OpDelete, OpSetData, OpCheck:
		return OpMulti
	case OpGetData, OpGetChildren:
		return OpMultiRead
	default:
		return OpError
	}
}

func (r *Request) decodeFields(d *Decoder) {
	switch r.Op {
	case OpCreate, OpCreate2, OpCreateContainer, OpCreateTTL:
		r.Path, r.Data, r.ACL, r.Mode, r.TTL = d.Text(), bytes.Clone(d.Bytes()), d.acl(), d.Int32(), -1
		if r.Op == OpCreateTTL {
			r.TTL = d.Int64()
		}
	case OpDelete, OpCheck:
		r.Path, r.Version = d.Text(), d.Int32()
	case OpSetData:
		r.Path, r.Data, r.Version = d.Text(), bytes.Clone(d.Bytes()), d.Int32()
	case OpSetACL:
		r.Path, r.ACL, r.Version = d.Text(), d.acl(), d.Int32()
	case OpExists, OpGetData, OpGetChildren, OpGetChildren2:
		r.Path, r.Watch = d.Text(), d.Bool()
	case OpGetACL, OpSync, OpGetEphemerals, OpGetAllChildrenNumber:
		r.Path = d.Text()
	case OpAddWatch, OpCheckWatches, OpRemoveWatches:
		r.Path, r.Mode = d.Text(), d.Int32()
	case OpAuth:
		_, r.Path, r.Data = d.Int32(), d.Text(), bytes.Clone(d.Bytes())
	case OpSetWatches, OpSetWatches2:
		r.Watches = &Watches{Since: d.Int64(), Data: d.texts(), Exist: d.texts(), Child: d.texts()}
		if r.Op == OpSetWatches2 {
			r.Watches.Persistent, r.Watches.Recursive = d.texts(), d.texts()
		}
	}
}

// count reads the length of a list whose items take at least size bytes each.
func (d *Decoder) count(size int) int {
	n := int(d.Int32())
	if n < -1 || n > d.Len()/size {
		d.fail()
		return 0
	}
	return max(n, 0)
}

func (d *Decoder) texts() []string {
	list := make([]string, d.count(4))
	for i := range list {
		list[i] = d.Text()
	}
	return list
}

// Anyone returns the identity that everybody has.
func Anyone() Identity { return Identity{"world", "anyone"} }

func (d *Decoder) acl() []ACL {
	list := make([]ACL, d.count(12))
	for i := range list {
		list[i] = ACL{d.Int32(), Anyone()}
		if scheme, id := d.Bytes(), d.Bytes(); string(scheme) != list[i].Scheme || string(id) != list[i].ID {
			list[i].Identity = Identity{string(scheme), string(id)}
		}
	}
	return list
}
