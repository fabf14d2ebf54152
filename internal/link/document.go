package link

import (
	"bytes"
	"sync/atomic"

	"github.com/zkhavoc/zkhavoc/cluster"
)

// document follows an HTTP/1.1 connection to the document store, on which each
// request waits for its reply. It needs only where an exchange begins, so it
// takes whatever was read or written at once for a message.
type document struct {
	awaited atomic.Uint32 // the Ops of the request that has had no reply yet
}

func (*document) size(b []byte) int { return len(b) }

func (d *document) request(message []byte) cluster.Ops {
	method, _, _ := bytes.Cut(message, []byte(" /"))
	var ops cluster.Ops
	switch string(method) {
	case "GET":
		ops = cluster.Read
	case "DELETE":
		ops = cluster.Delete
	case "PUT", "POST":
		ops = cluster.Create | cluster.Set
	default:
		return 0
	}
	d.awaited.Store(uint32(ops))
	return ops
}

func (d *document) reply(message []byte) cluster.Ops {
	ops := cluster.Ops(d.awaited.Swap(0))
	if !bytes.HasPrefix(message, []byte("HTTP/1.1 2")) {
		return 0
	}
	return ops
}

func (*document) deliver([]byte) {}
