package lock

import (
	"fmt"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// checkOwnership decides ownership and fifo.
func (r *run) checkOwnership(f *checker.Findings) {
	if len(r.nodes) == 0 && len(r.holds) > 0 {
		for _, p := range []history.Property{history.Ownership, history.FIFO} {
			f.Doubt(p, "no node ever stood behind a grant: a lock of another design must be judged on other properties")
		}
		return
	}
	for i := range r.holds {
		switch h := &r.holds[i]; {
		case !r.observed(h.Grant):
		case h.node == nil:
			f.Violate(r.h, history.Ownership, "no-node", func() string {
				return checker.Sentence(r.tellGrant(h) + ", but no node of its own stood behind that at any time since it asked, at " + r.when(h.Invoke))
			}, h.Invoke, h.Grant)
		case !h.backed:
			explain := func() string { return r.tellOvertaking(h) }
			f.Violate(r.h, history.Ownership, "not-at-head", explain, h.Invoke, h.Grant)
			f.Violate(r.h, history.FIFO, "overtaking", explain, h.Invoke, h.Grant)
		case r.robbed(h):
			f.Violate(r.h, history.Ownership, "node-removed", func() string {
				return checker.Sentence(r.tellGrant(h), fmt.Sprintf("client %d deleted its node %s at %s, while it held the lock and its session was alive",
					h.node.remover.owner.client, h.node.path, r.when(h.node.endEvent)))
			}, append(r.lastCall(h.node.remover.owner.client, h.node.endEvent), h.Grant, h.node.endEvent)...)
		}
	}
}

// robbed reports whether another client removed the node of a live holder.
func (r *run) robbed(h *hold) bool {
	n := h.node
	return n.remover != nil && n.remover.owner.client != 0 && n.remover.owner != h.owner &&
		n.end <= r.frontierAt(h.End) && !h.lapsed(n.end)
}

// lastCall returns the client's last invocation before an event, if any.
func (r *run) lastCall(client int32, before int) []int {
	for i := before; i >= 0; i-- {
		if e := &r.h.Events[i]; e.Client == client && e.Type == history.Invoke {
			return []int{i}
		}
	}
	return nil
}

func (r *run) tellOvertaking(h *hold) string {
	other := r.ahead(h.node, h.Shared, min(r.frontier[h.Grant], h.node.end-1))
	if other == nil {
		return checker.Sentence(r.tellGrant(h) + ", but its node " + h.node.path + " had not reached the head of the queue")
	}
	return checker.Sentence(fmt.Sprintf("%s, but client %d's node %s still stood ahead of its own, %s",
		r.tellGrant(h), other.session.owner.client, other.path, h.node.path))
}
