package sim_test

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/wire"
)

// raw is a connection without a client library: it can send anything, never
// reconnects, and shows the order in which frames came.
type raw struct {
	net.Conn
	hello  wire.Hello
	xid    int32
	events []string
}

type answer struct {
	xid  int32
	zxid int64
	code wire.Code
	body wire.Decoder
}

func fresh(timeout time.Duration) wire.Hello {
	return wire.Hello{Timeout: int32(timeout.Milliseconds()), Password: make([]byte, 16)}
}

func helloFrame(h wire.Hello) []byte {
	e := wire.NewFrame(nil).Int32(0).Int64(h.LastZxid).Int32(h.Timeout).Int64(h.Session).Bytes(h.Password)
	if h.KnowsReadOnly {
		e = e.Bool(false)
	}
	return e.Frame()
}

// greet shakes hands. The result's hello is the one with which to resume its session.
func greet(conn net.Conn, h wire.Hello) (*raw, error) {
	r := &raw{Conn: conn}
	if _, err := conn.Write(helloFrame(h)); err != nil {
		return nil, err
	}
	d, err := r.frame()
	d.Int32()
	r.hello = wire.Hello{LastZxid: h.LastZxid, Timeout: d.Int32(), Session: d.Int64(), Password: d.Bytes(), KnowsReadOnly: d.Len() > 0}
	return r, err
}

func (s *scene) greet(client, server int, h wire.Hello) (*raw, error) {
	return greet(must(s.Dial(s.ctx, client, cluster.Server(server))), h)
}

func (s *scene) raw(client, server int) *raw { return must(s.greet(client, server, fresh(timeout))) }

func (r *raw) frame() (wire.Decoder, error) {
	check(r.SetReadDeadline(time.Now().Add(30 * time.Second)))
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return wire.Decoder{}, err
	}
	body := make([]byte, size)
	_, err := io.ReadFull(r, body)
	return wire.NewDecoder(body), err
}

func encodeFields(e wire.Encoder, q wire.Request) wire.Encoder {
	switch q.Op {
	case wire.OpCreate, wire.OpCreate2, wire.OpCreateContainer:
		return e.Text(q.Path).Bytes(q.Data).ACL(q.ACL).Int32(q.Mode)
	case wire.OpCreateTTL:
		return e.Text(q.Path).Bytes(q.Data).ACL(q.ACL).Int32(q.Mode).Int64(q.TTL)
	case wire.OpDelete, wire.OpCheck:
		return e.Text(q.Path).Int32(q.Version)
	case wire.OpSetData:
		return e.Text(q.Path).Bytes(q.Data).Int32(q.Version)
	case wire.OpSetACL:
		return e.Text(q.Path).ACL(q.ACL).Int32(q.Version)
	case wire.OpExists, wire.OpGetData, wire.OpGetChildren, wire.OpGetChildren2:
		return e.Text(q.Path).Bool(q.Watch)
	case wire.OpGetACL, wire.OpSync, wire.OpGetEphemerals, wire.OpGetAllChildrenNumber:
		return e.Text(q.Path)
	case wire.OpAddWatch, wire.OpCheckWatches, wire.OpRemoveWatches:
		return e.Text(q.Path).Int32(q.Mode)
	case wire.OpAuth:
		return e.Int32(0).Text(q.Path).Bytes(q.Data)
	case wire.OpSetWatches:
		return e.Int64(q.Watches.Since).Texts(q.Watches.Data).Texts(q.Watches.Exist).Texts(q.Watches.Child)
	case wire.OpSetWatches2:
		q.Op = wire.OpSetWatches
		return encodeFields(e, q).Texts(q.Watches.Persistent).Texts(q.Watches.Recursive)
	case wire.OpMulti, wire.OpMultiRead:
		for _, part := range q.Parts {
			e = encodeFields(e.Part(part.Op), part)
		}
		return e.EndParts()
	default:
		return e
	}
}

func requestFrame(xid int32, q wire.Request) []byte {
	return encodeFields(wire.NewFrame(nil).Int32(xid).Int32(int32(q.Op)), q).Frame()
}

func (r *raw) send(q wire.Request) {
	r.xid++
	must(r.Write(requestFrame(r.xid, q)))
}

// receive returns the next reply, and adds the notifications before it to events.
func (r *raw) receive() (answer, error) {
	for {
		d, err := r.frame()
		a := answer{xid: d.Int32(), zxid: d.Int64(), code: wire.Code(d.Int32())}
		if err == nil && a.xid == wire.XidPing {
			continue
		}
		if a.body = d; err != nil || a.xid != wire.XidNotification {
			r.hello.LastZxid = max(r.hello.LastZxid, a.zxid)
			return a, err
		}
		event, state := d.Int32(), d.Int32()
		name := [...]string{"none", "created", "deleted", "changed", "children"}[event]
		if a.zxid != -1 || state != 3 {
			name = fmt.Sprintf("%s (zxid %d, state %d)", name, a.zxid, state)
		}
		r.events = append(r.events, name+" "+d.Text())
	}
}

func (r *raw) try(q wire.Request) (answer, error) {
	r.send(q)
	return r.receive()
}

func (r *raw) call(q wire.Request) answer { return must(r.try(q)) }

var anyone = []wire.ACL{{Perms: wire.PermAll, Identity: wire.Anyone()}}

func create(path string, mode int32) wire.Request {
	return wire.Request{Op: wire.OpCreate, Path: path, ACL: anyone, Mode: mode}
}

func setX(data string) wire.Request {
	return wire.Request{Op: wire.OpSetData, Path: "/x", Data: []byte(data), Version: -1}
}

func on(op wire.Op, path string) wire.Request { return wire.Request{Op: op, Path: path, Version: -1} }

func watch(op wire.Op, path string) wire.Request {
	return wire.Request{Op: op, Path: path, Watch: true}
}

func (r *raw) get(path string) string {
	a := r.call(on(wire.OpGetData, path))
	return a.body.Text()
}

func (r *raw) has(path string) bool {
	r.call(on(wire.OpSync, path))
	return r.call(on(wire.OpExists, path)).code == wire.OK
}
