package ensemble

import (
	"slices"
	"strings"

	"github.com/zkhavoc/zkhavoc/internal/wire"
	"github.com/zkhavoc/zkhavoc/sim/internal/znode"
)

// read answers a request from this server's tree, however far behind that is.
func (r *request) read() {
	c := r.client
	if r.Watches != nil {
		// Its notifications go first, and need the scratch frame.
		c.restoreWatches(r.Watches)
	}
	e, code := r.answer(c.reply(r.Xid, wire.OK))
	if code != wire.OK {
		e = c.reply(r.Xid, code)
	}
	c.send(e)
}

func (r *request) answer(e wire.Encoder) (wire.Encoder, wire.Code) {
	c, s := r.client, r.client.server
	switch r.Op {
	case wire.OpPing, wire.OpSetWatches, wire.OpSetWatches2:
		return e, wire.OK
	case wire.OpSync:
		return e.Text(r.Path), wire.OK
	case wire.OpExists, wire.OpGetData, wire.OpGetChildren, wire.OpGetChildren2, wire.OpGetACL, wire.OpGetAllChildrenNumber:
		return r.readNode(e, &r.Request)
	case wire.OpMultiRead:
		for i := range r.Parts {
			part, code := r.readNode(e.Part(r.Parts[i].Op), &r.Parts[i])
			if code != wire.OK {
				part = e.FailedPart(code)
			}
			e = part
		}
		return e.EndParts(), wire.OK
	case wire.OpGetEphemerals:
		prefix := strings.TrimSpace(r.Path)
		return e.Texts(slices.DeleteFunc(s.tree.Ephemerals(r.session.id), func(path string) bool {
			return !strings.HasPrefix(path, prefix)
		})), wire.OK
	case wire.OpWhoAmI:
		e = e.Int32(int32(len(r.who)))
		for _, id := range r.who {
			user, _, _ := strings.Cut(id.ID, ":")
			e = e.Text(id.Scheme).Text(user)
		}
		return e, wire.OK
	case wire.OpAddWatch:
		return e.Int32(0), c.addWatch(r.Path, r.Mode)
	case wire.OpCheckWatches, wire.OpRemoveWatches:
		return e, c.findWatches(r.Path, r.Mode, r.Op == wire.OpRemoveWatches)
	default:
		return e, wire.Unimplemented
	}
}

func (r *request) readNode(e wire.Encoder, ask *wire.Request) (wire.Encoder, wire.Code) {
	s := r.client.server
	if ask.Op == wire.OpExists && strings.IndexByte(ask.Path, 0) >= 0 {
		return e, wire.BadArguments
	}
	n, children := s.tree.Get(ask.Path)
	perms, kind := wire.PermRead, dataWatch
	switch ask.Op {
	case wire.OpGetACL:
		perms |= wire.PermAdmin
	case wire.OpGetChildren, wire.OpGetChildren2:
		kind = childWatch
	}
	code := wire.OK
	if n == nil {
		code = wire.NoNode
	} else if ask.Op != wire.OpExists && !r.who.May(perms, n) {
		code = wire.NoAuth
	}
	if ask.Watch && (code == wire.OK || ask.Op == wire.OpExists) {
		s.watches.add(ask.Path, r.client, kind, once)
	}
	if code != wire.OK {
		return e, code
	}
	switch ask.Op {
	case wire.OpGetAllChildrenNumber:
		return e.Int32(int32(s.tree.Descendants(ask.Path))), code
	case wire.OpGetChildren:
		return listing(e, children), code
	case wire.OpGetChildren2:
		e = listing(e, children)
	case wire.OpGetData:
		e = e.Bytes(n.Data)
	case wire.OpGetACL:
		e = e.ACL(r.who.VisibleACL(n))
	}
	return e.Stat(n.Stat()), code
}

func listing(e wire.Encoder, children []znode.Child) wire.Encoder {
	e = e.Int32(int32(len(children)))
	for _, c := range children {
		e = e.Text(c.Name)
	}
	return e
}
