package lock

import (
	"slices"

	"github.com/zkhavoc/zkhavoc/history"
)

// hold is a history.Hold with what stood behind it.
type hold struct {
	history.Hold
	owner instance
	// downgrade is a shared grant to a process that held the lock already.
	downgrade bool
	// node is the caller's, or nil if it had none at any time during the call.
	node *node
	// backed says that node was at the head at some instant of the call.
	backed bool
	// session backed the grant when it was made.
	session *session
}

// actor is what one instance did.
type actor struct {
	nodes []*node
	// passed counts the nodes at the front that can back no later grant.
	passed int
	// asks are its acquires, in the order invoked.
	asks []ask
	// listings are the facts of its first listings in each session.
	listings  []int
	processes map[history.Process]bool
}

type ask struct {
	invoke int
	shared bool
	// grant is the event of its grant if that settles all earlier asks, or 0.
	grant int
}

func (r *run) readHolds() {
	actors, owners := r.readActors()
	held := map[history.Process]int{} // the latest exclusive hold of each
	for _, plain := range r.h.Holds() {
		grant := &r.h.Events[plain.Grant]
		h := hold{Hold: plain, owner: owners[plain.Invoke]}
		if at, ok := held[grant.Process]; ok && h.Shared && r.holds[at].End > h.Grant {
			h.downgrade = true
		} else if !h.Shared {
			held[grant.Process] = len(r.holds)
		}
		if a := actors[h.owner]; !h.downgrade {
			if i, ok := slices.BinarySearchFunc(a.asks, h.Invoke, func(a ask, invoke int) int { return a.invoke - invoke }); ok {
				a.asks[i].grant = h.Grant
			}
		}
		r.holds = append(r.holds, h)
	}
	for _, a := range actors {
		r.markShared(a)
	}
	r.replayQueues()
	for i := range r.holds {
		h := &r.holds[i]
		if process := r.h.Events[h.Grant].Process; h.downgrade {
			write := &r.holds[held[process]]
			h.node, h.backed, h.session = write.node, true, write.session
		} else if r.back(h, actors[h.owner]); !h.Shared {
			held[process] = i
		}
	}
}

// readActors also returns the instance behind the invocation of each acquire.
func (r *run) readActors() (map[instance]*actor, map[int]instance) {
	actors, owners, lives := map[instance]*actor{}, map[int]instance{}, map[int32]int32{}
	of := func(who instance) *actor {
		if actors[who] == nil {
			actors[who] = &actor{processes: map[history.Process]bool{}}
		}
		return actors[who]
	}
	for i := range r.h.Events {
		switch e := &r.h.Events[i]; {
		case crashes(e):
			lives[e.Client]++
		case e.Is(history.Wire, history.FactList):
			a := of(instance{e.Client, lives[e.Client]})
			a.listings = append(a.listings, i)
		case e.Type == history.Invoke && acquires(e):
			who := instance{e.Client, lives[e.Client]}
			a := of(who)
			a.asks, a.processes[e.Process], owners[i] = append(a.asks, ask{invoke: i, shared: e.F == history.OpAcquireShared}), true, who
		}
	}
	for _, n := range r.nodes {
		a := of(n.session.owner)
		a.nodes = append(a.nodes, n)
	}
	return actors, owners
}

func acquires(e *history.Event) bool {
	return e.Process.IsClient() && (e.F == history.OpAcquire || e.F == history.OpAcquireShared)
}

// markShared tells readers' nodes by the calls that could have made them, since
// every library names them differently. In doubt a node is a reader's, which
// can only excuse.
func (r *run) markShared(a *actor) {
	begun, lastShared, settled := 0, -1, -1
	for _, n := range a.nodes {
		for ; begun < len(a.asks) && r.frontier[a.asks[begun].invoke] < n.start; begun++ {
			if a.asks[begun].shared {
				lastShared = begun
			}
		}
		for i := begun - 1; i > settled && len(a.processes) == 1; i-- {
			if grant := a.asks[i].grant; grant > 0 && r.frontier[grant] < n.start {
				settled = i
			}
		}
		n.shared = lastShared > settled
	}
}

// back finds the node and the session behind a grant.
func (r *run) back(h *hold, a *actor) {
	grant := &r.h.Events[h.Grant]
	from, to := r.frontier[h.Invoke], r.frontier[h.Grant]
	for a.passed < len(a.nodes) && len(a.processes) == 1 && a.nodes[a.passed].end <= from {
		a.passed++
	}
	candidates := a.nodes[a.passed:]
	if grant.Path != "" {
		candidates = r.byPath[grant.Path]
	}
	last, _ := slices.BinarySearchFunc(candidates, to, func(n *node, to int64) int {
		if n.start > to {
			return 1
		}
		return -1
	})
	for _, n := range slices.Backward(candidates[:last]) {
		if n.session.owner != h.owner || n.end <= from {
			continue
		}
		if at := n.headAt(h.Shared); at <= to && at < n.end {
			h.node, h.backed = n, true
			break
		}
		if h.node == nil {
			h.node = n
		}
	}
	if h.node == nil {
		h.session = r.session(grant.Session)
		return
	}
	h.session = h.node.session
	if len(a.processes) > 1 || grant.Path != "" && h.node.ephemeral {
		return
	}
	// A caller that went on to list the queue in a later session took the lock
	// in that one, whether or not it still had a node.
	at, _ := slices.BinarySearch(a.listings, h.Invoke)
	for ; at < len(a.listings) && a.listings[at] < h.Grant; at++ {
		list := &r.h.Events[a.listings[at]]
		if s := r.session(list.Session); list.Path == folderOf(h.node.path) && s.opened > h.session.opened {
			h.session = s
		}
	}
}

// sessionAt returns the session that backs the hold at a zxid. A holder whose node
// outlives its session is live again once it has claimed the node in a new one.
func (h *hold) sessionAt(zxid int64) *session {
	if h.node != nil {
		if s := h.node.sessionAt(zxid); s.opened > h.session.opened {
			return s
		}
	}
	return h.session
}

// lapsed reports whether the hold had no session behind it at a zxid.
func (h *hold) lapsed(zxid int64) bool { return h.sessionAt(zxid).end <= zxid }

// nodeless reports whether the caller had no node in the session of its grant.
func (h *hold) nodeless() bool {
	return h.node == nil || h.node.ephemeral && h.node.session != h.session
}
