package naming

import (
	"fmt"
	"math"
	"path"
	"sort"
	"strings"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// OneOwner returns the checker for members that are the ephemeral nodes
// ROOT/GROUP/NAME. ZooKeeper allows one node a path, so a name has one owner if
// every Join that succeeds is backed by its client's own node, and nobody removes
// another's but by deleting the group. A Join may fail only for a name that had
// an owner. All of it is judged by zxid.
func OneOwner(root string) checker.Func {
	return func(h *history.History, f *checker.Findings) {
		o := &owners{h: h, f: f, prefix: root + "/", clients: map[int64]int32{}, tenures: map[claim][]*tenure{}, sweeps: map[sweeper]*sweeps{}}
		o.readClients()
		if !o.readTenures() {
			f.Doubt(history.OneOwner, "the observer did not see all of the run's transactions: run the plan again")
			return
		}
		for _, t := range o.evicted {
			o.checkEviction(t)
		}
		for _, join := range o.joins {
			o.checkJoin(join)
		}
	}
}

// These stand for a client in a claim.
const (
	stranger = -1
	anybody  = -2
)

type owners struct {
	h      *history.History
	f      *checker.Findings
	prefix string

	clients map[int64]int32 // by session
	joins   []span
	sweeps  map[sweeper]*sweeps
	tenures map[claim][]*tenure
	evicted []*tenure
}

// span is an operation, with a zxid that all its writes came after.
type span struct {
	checker.Operation
	after int64
}

// tenure is the life of one node. The numbers are indexes of facts.
type tenure struct {
	claim
	created, deleted int
	end              int64
}

type sweeper struct {
	group   string
	session int64
}

// sweeps are the deletions of a group that a session may have worked on.
type sweeps struct {
	done []span
	// open is the zxid after which one of unknown outcome may act.
	open int64
}

func (o *owners) readClients() {
	var frontier int64
	began, session := map[history.Process]int64{}, map[int32]int64{}
	// sweeping has the deletion of a group that each client has under way.
	sweeping := map[int32]span{}
	for i, op := range checker.Steps(o.h) {
		e := &o.h.Events[i]
		frontier = max(frontier, e.Zxid)
		switch {
		case e.Is(history.Wire, history.FactSession):
			o.clients[e.Session], session[e.Client] = e.Client, e.Session
			if s, ok := sweeping[e.Client]; ok {
				o.noteSweep(e.Session, s)
			}
		case e.F == DeleteGroup && e.Type == history.Invoke:
			sweeping[e.Client] = span{op, frontier}
			o.noteSweep(session[e.Client], sweeping[e.Client])
		case e.F == DeleteGroup:
			delete(sweeping, e.Client)
		case e.F != Join:
		case e.Type == history.Invoke:
			began[e.Process] = frontier
		case e.Type != history.Info:
			o.joins = append(o.joins, span{op, began[e.Process]})
		}
	}
}

// until is the last zxid that an operation which returned can have written.
func (o *owners) until(s span) int64 { return o.h.Events[s.Return].Zxid }

func (o *owners) noteSweep(session int64, s span) {
	by := sweeper{o.h.Events[s.Invoke].Key, session}
	all := o.sweeps[by]
	if all == nil {
		all = &sweeps{open: math.MaxInt64}
		o.sweeps[by] = all
	}
	if s.Outcome == history.Info {
		all.open = min(all.open, s.after)
	} else {
		all.done = append(all.done, s)
	}
}

// readTenures reports whether the facts are complete.
func (o *owners) readTenures() (complete bool) {
	living, bySession := map[string]*tenure{}, map[int64][]*tenure{}
	for i := range o.h.Events {
		e := &o.h.Events[i]
		key, ours := strings.CutPrefix(e.Path, o.prefix)
		switch t := living[key]; {
		case e.Is(history.Harness, history.FactEnd):
			complete = true
		case e.Process != history.Observer:
		case e.F == history.FactGap:
			return false
		case e.F == history.FactCreate && ours && e.Value == history.Ephemeral:
			client, known := o.clients[e.Session]
			if !known {
				client = stranger
			}
			t = &tenure{claim: claim{key, client}, created: i, end: math.MaxInt64}
			living[key], bySession[e.Session] = t, append(bySession[e.Session], t)
			for _, c := range []claim{t.claim, {key, anybody}} {
				o.tenures[c] = append(o.tenures[c], t)
			}
		case e.F == history.FactDelete && ours && t != nil:
			if t.deleted, t.end = i, e.Zxid; o.clients[e.Session] != t.client {
				o.evicted = append(o.evicted, t)
			}
			delete(living, key)
		case e.F == history.FactSessionEnd:
			for _, t := range bySession[e.Session] {
				if t.end > e.Zxid {
					t.end = e.Zxid
					delete(living, t.key)
					o.f.Reach("member lost with its session")
				}
			}
			delete(bySession, e.Session)
		}
	}
	return complete
}

func (o *owners) checkEviction(t *tenure) {
	created, deleted := &o.h.Events[t.created], &o.h.Events[t.deleted]
	if all := o.sweeps[sweeper{path.Dir(t.key), deleted.Session}]; all != nil {
		at := sort.Search(len(all.done), func(i int) bool { return o.until(all.done[i]) >= t.end })
		if all.open < t.end || at < len(all.done) && all.done[at].after < t.end {
			o.f.Reach("member evicted with its group")
			return
		}
	}
	o.f.Violate(o.h, history.OneOwner, "removed-another", func() string {
		return fmt.Sprintf("Client %d joined as %s at %s. At %s client %d deleted that node, though it was not deleting the group, and so freed a name that was in use.",
			t.client, t.key, checker.Seconds(created.Time), checker.Seconds(deleted.Time), o.clients[deleted.Session])
	}, t.created, t.deleted)
}

// backing returns the node that a client had under a name during a span, if any.
func (o *owners) backing(c claim, s span) *tenure {
	all := o.tenures[c]
	at := sort.Search(len(all), func(i int) bool { return o.h.Events[all[i].created].Zxid > o.until(s) })
	if at > 0 && all[at-1].end > s.after {
		return all[at-1]
	}
	return nil
}

func (o *owners) checkJoin(join span) {
	ack := &o.h.Events[join.Return]
	owner := o.backing(claim{ack.Key, anybody}, join)
	switch {
	case ack.Type == history.Fail && owner != nil:
		o.f.Reach("join of a name that is taken")
	case ack.Type == history.Fail:
		o.f.Violate(o.h, history.OneOwner, "refused-a-free-name", func() string {
			return fmt.Sprintf("At %s %s was refused the name %s, which had no owner at any time during the call.",
				checker.Seconds(ack.Time), checker.Who(ack), ack.Key)
		}, join.Invoke, join.Return)
	case o.backing(claim{ack.Key, ack.Client}, join) == nil:
		o.f.Violate(o.h, history.OneOwner, "not-the-owner", func() string {
			text := fmt.Sprintf("At %s %s was told that it had joined as %s, but it had no such node at any time during the call.",
				checker.Seconds(ack.Time), checker.Who(ack), ack.Key)
			if owner != nil {
				text += fmt.Sprintf(" The name had been client %d's since %s.", owner.client, checker.Seconds(o.h.Events[owner.created].Time))
			}
			return text
		}, join.Invoke, join.Return)
	}
}
