package lock

import (
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/zkhavoc/zkhavoc/history"
)

// never is the zxid of what did not happen.
const never = math.MaxInt64

// instance is one life of a client, between crashes.
type instance struct{ client, life int32 }

// session is what the facts say of one ZooKeeper session.
type session struct {
	// owner is zero for the harness's own sessions.
	owner instance
	// opened is the event at which its client first had it.
	opened int
	// end is the zxid at which it ended, and endEvent the fact of that.
	end      int64
	endEvent int
	nodes    []*node
}

// node is one of the lock's nodes, from its creation to its end.
type node struct {
	path      string
	ephemeral bool
	session   *session
	// It exists from the zxid start up to, but not at, end.
	start, end           int64
	startEvent, endEvent int
	// claims are the writes by which later sessions took over a persistent node.
	claims []claim
	// remover deleted it; nil if it went with its session, or never.
	remover *session
	// shared says that the node may stand for a reader.
	shared bool
	// firstAt is the zxid from which nothing stood ahead of it, and readableAt
	// that from which only readers did.
	firstAt, readableAt int64
}

type claim struct {
	zxid    int64
	session *session
}

// ledger is what the ensemble committed.
type ledger struct {
	sessions map[int64]*session
	// nodes is in the order created, as are the lists in byPath.
	nodes    []*node
	byPath   map[string][]*node
	lastZxid int64
	gap      bool
}

func readLedger(h *history.History, within string) *ledger {
	l := &ledger{sessions: map[int64]*session{}, byPath: map[string][]*node{}}
	isLockNode := lockNodes(h, within)
	lives := map[int32]int32{}
	for i := range h.Events {
		switch e := &h.Events[i]; {
		case crashes(e):
			lives[e.Client]++
		case e.Is(history.Wire, history.FactSession):
			if s := l.session(e.Session); s.owner.client == 0 {
				s.owner, s.opened = instance{e.Client, lives[e.Client]}, i
			}
		case e.Process == history.Observer:
			l.lastZxid = max(l.lastZxid, e.Zxid)
			l.commit(e, i, isLockNode)
		}
	}
	return l
}

func crashes(e *history.Event) bool {
	return e.Is(history.Nemesis, history.FaultCrash) && e.Value != history.FaultStop
}

func (l *ledger) commit(e *history.Event, event int, isLockNode func(*history.Event) bool) {
	switch e.F {
	case history.FactCreate:
		if !isLockNode(e) {
			return
		}
		n := &node{
			path: e.Path, ephemeral: e.Value == history.Ephemeral, session: l.session(e.Session),
			start: e.Zxid, startEvent: event, end: never, firstAt: never, readableAt: never,
		}
		l.nodes, l.byPath[e.Path] = append(l.nodes, n), append(l.byPath[e.Path], n)
		if n.ephemeral {
			n.session.nodes = append(n.session.nodes, n)
		}
	case history.FactSet:
		if n := l.standing(e.Path); n != nil && !n.ephemeral {
			n.claim(e.Zxid, l.session(e.Session))
		}
	case history.FactDelete:
		if n := l.standing(e.Path); n != nil {
			n.end, n.endEvent, n.remover = e.Zxid, event, l.session(e.Session)
		}
	case history.FactSessionEnd:
		s := l.session(e.Session)
		if s.end == never {
			s.end, s.endEvent = e.Zxid, event
		}
		for _, n := range s.nodes {
			if n.end == never {
				n.end, n.endEvent = e.Zxid, event
			}
		}
		s.nodes = nil
	case history.FactGap:
		l.gap = true
	}
}

// standing returns the node that is at a path so far, if any.
func (l *ledger) standing(path string) *node {
	if nodes := l.byPath[path]; len(nodes) > 0 && nodes[len(nodes)-1].end == never {
		return nodes[len(nodes)-1]
	}
	return nil
}

// claim notes a write, if it is the first by a new session of the node's creator.
func (n *node) claim(zxid int64, by *session) {
	if by.owner == n.session.owner && by != n.sessionAt(zxid) {
		n.claims = append(n.claims, claim{zxid, by})
	}
}

// sessionAt returns the session that had last created or claimed the node by a zxid.
func (n *node) sessionAt(zxid int64) *session {
	if made := sort.Search(len(n.claims), func(i int) bool { return n.claims[i].zxid > zxid }); made > 0 {
		return n.claims[made-1].session
	}
	return n.session
}

func (l *ledger) session(id int64) *session {
	s := l.sessions[id]
	if s == nil {
		s = &session{end: never}
		l.sessions[id] = s
	}
	return s
}

// endAfter returns the first zxid after the given one at which a node of that
// path went, or 0.
func (l *ledger) endAfter(path string, zxid int64) int64 {
	nodes := l.byPath[path]
	i, _ := slices.BinarySearchFunc(nodes, zxid, func(n *node, zxid int64) int {
		if n.end > zxid {
			return 1
		}
		return -1
	})
	if i == len(nodes) || nodes[i].end == never {
		return 0
	}
	return nodes[i].end
}

// lockNodes works out which creations are the lock's own, as Checker.Within
// says. A lock with neither sort of node is taken to be those that get deleted.
func lockNodes(h *history.History, within string) func(*history.Event) bool {
	for _, is := range []func(*history.Event) bool{
		func(e *history.Event) bool { return history.Sequential(e.Path) && Inside(e.Path, within) },
		func(e *history.Event) bool { return e.Value == history.Ephemeral && Inside(e.Path, within) },
	} {
		for i := range h.Events {
			if e := &h.Events[i]; e.Is(history.Observer, history.FactCreate) && is(e) {
				return is
			}
		}
	}
	deleted := map[string]bool{}
	for i := range h.Events {
		if e := &h.Events[i]; e.Is(history.Observer, history.FactDelete) {
			deleted[e.Path] = Inside(e.Path, within)
		}
	}
	return func(e *history.Event) bool { return deleted[e.Path] }
}

// Inside reports whether a path is at or below another. All are inside "".
func Inside(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, folder)
	return ok && (rest == "" || rest[0] == '/')
}
