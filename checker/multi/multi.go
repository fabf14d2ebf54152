// Package multi checks that transactions are applied whole or not at all.
//
// Each transaction writes data of its own to several keys, on condition that they
// are at the versions it read. So it is known beforehand which version of each
// key it would make, and a snapshot that shows one of its writes proves them all,
// even if its outcome was unknown.
package multi

import (
	"maps"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// The operations.
const (
	// Transact has a list of the Cells that it would make on its invocation.
	Transact = "transact"
	// Snapshot has a list of Cells on its OK: the keys at one moment of the call.
	Snapshot = "snapshot"
)

// Cell returns a key's data at a version. Version 0 is nobody's write.
func Cell(key string, version int64, data string) history.Value {
	return history.List(history.Text(key), history.Int(version), history.Text(data))
}

type slot struct {
	key     history.Value
	version int64
}

type cell struct {
	slot
	data history.Value
}

type transaction struct {
	checker.Operation
	cells   []cell
	applied bool
}

type run struct {
	h *history.History
	f *checker.Findings
	// writers has who asked for each cell, and winners who is known to have got each slot.
	writers map[cell]*transaction
	winners map[slot]*transaction
}

// Check is a checker.Func for all-or-nothing.
func Check(h *history.History, f *checker.Findings) {
	r := &run{h, f, map[cell]*transaction{}, map[slot]*transaction{}}
	acked := map[history.Value]int64{} // the highest version of each key
	floors := map[history.Process]map[history.Value]int64{}
	lastAck, confirmed := -1, false
	for i, op := range checker.Steps(h) {
		e := &h.Events[i]
		if e.F == Snapshot && e.Type == history.Invoke {
			floors[e.Process] = maps.Clone(acked)
		}
		if e.Type != history.OK && (e.F != Transact || e.Type != history.Invoke) || e.F != Transact && e.F != Snapshot {
			continue
		}
		cells, ok := parse(r.value(op))
		switch {
		case !ok:
			f.Doubt(history.AllOrNothing, "the value "+r.value(op).Brief()+" is not a list of [key, version, data]")
			return
		case e.F == Snapshot:
			r.checkSnapshot(op, cells, floors[e.Process])
			confirmed = confirmed || op.Invoke > lastAck
		case e.Type == history.Invoke:
			t := &transaction{Operation: op, cells: cells}
			for _, c := range cells {
				r.writers[c] = t
			}
		default:
			r.apply(r.writers[cells[0]])
			for _, c := range cells {
				acked[c.key] = max(acked[c.key], c.version)
			}
			lastAck, confirmed = i, false
		}
	}
	if !confirmed {
		f.Doubt(history.AllOrNothing, "no snapshot was taken after the last transaction")
	}
}

func (r *run) value(op checker.Operation) history.Value {
	if e := &r.h.Events[op.Invoke]; e.F == Transact {
		return e.Value
	}
	return r.h.Events[op.Return].Value
}

func parse(v history.Value) ([]cell, bool) {
	items, _ := v.List()
	cells := make([]cell, len(items))
	for i, item := range items {
		parts, _ := item.List()
		if len(parts) != 3 {
			return nil, false
		}
		version, ok := parts[1].Int()
		if !ok {
			return nil, false
		}
		cells[i] = cell{slot{parts[0], version}, parts[2]}
	}
	return cells, len(cells) > 0
}

// apply gives a transaction that is known to have happened all its slots.
func (r *run) apply(t *transaction) {
	if t.applied {
		return
	}
	if t.applied = true; t.Outcome == history.Info {
		r.f.Reach("transaction applied whose outcome was unknown")
	}
	for _, c := range t.cells {
		if rival := r.winners[c.slot]; rival != nil {
			r.violate("partial", "The %s and the %s both took effect, but only one of them can have made that version of a key they share.", rival.Operation, t.Operation)
		}
		r.winners[c.slot] = t
	}
}

func (r *run) checkSnapshot(op checker.Operation, cells []cell, floor map[history.Value]int64) {
	for _, c := range cells {
		if c.version < floor[c.key] {
			r.violate("lost", "The %s was acknowledged, but the later %s lacks one of its writes.", r.winners[slot{c.key, floor[c.key]}].Operation, op)
		}
		switch t := r.writers[c]; {
		case c.version == 0:
		case t == nil:
			r.violate("never-written", "The %s shows data at a version that no transaction had asked for.", op)
		case t.Outcome == history.Fail:
			r.violate("refused-but-applied", "The %s was refused, but the %s shows one of its writes.", t.Operation, op)
		default:
			if r.apply(t); lacks(cells, t) {
				r.violate("partial", "The %s shows one write of the %s, but not another.", op, t.Operation)
			}
		}
	}
}

// lacks reports whether a snapshot has a key as it was before t wrote it.
func lacks(snapshot []cell, t *transaction) bool {
	for _, written := range t.cells {
		for _, shown := range snapshot {
			if shown.key == written.key && shown.version < written.version {
				return true
			}
		}
	}
	return false
}

func (r *run) violate(kind, format string, ops ...checker.Operation) {
	checker.Accuse(r.h, r.f, history.AllOrNothing, kind, format, func(op checker.Operation) string {
		if r.h.Events[op.Invoke].F == Transact {
			return "transaction " + r.value(op).String()
		}
		return "snapshot " + r.value(op).String()
	}, ops...)
}
