package register

import (
	"cmp"
	"slices"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// past is the state of a register whose reads may be stale: every value that it
// has held, and how far each session has got.
type past struct {
	latest *entry
	// seen is sorted by session. Sessions that are over are left out.
	seen []progress
}

// entry is the register after a number of writes.
type entry struct {
	previous *entry
	value    value
	writes   int32
	// hash covers this value and all before it.
	hash uint64
}

type progress struct{ session, writes int32 }

// staleModel is the model of a ZooKeeper node whose first version is base.
func (r *register) staleModel(base int64) checker.Model[past, op] {
	return checker.Model[past, op]{
		Init:          func() past { return past{latest: &entry{value: initial}} },
		Step:          func(p past, o op) (past, bool) { return p.step(o, base) },
		Equal:         past.equal,
		Hash:          past.hash,
		Describe:      r.describe,
		DescribeState: func(p past) string { return r.name(p.latest.value) },
	}
}

func (p past) step(o op, base int64) (past, bool) {
	fits := func(e *entry) bool { return e.value == o.to && (!o.versioned || o.version == base+int64(e.writes)) }
	at, known := slices.BinarySearchFunc(p.seen, o.session, func(s progress, session int32) int { return cmp.Compare(s.session, session) })
	var saw *entry
	if o.writes {
		saw = &entry{p.latest, o.to, p.latest.writes + 1, mix(p.latest.hash, int32(o.to))}
		if o.from != anything && o.from != p.latest.value || !fits(saw) {
			return p, false
		}
		p.latest = saw
	} else {
		// The oldest state that fits leaves the session the most to choose from later.
		for e := p.latest; e != nil && (!known || e.writes >= p.seen[at].writes); e = e.previous {
			if fits(e) {
				if saw = e; o.last || o.versioned {
					break
				}
			}
		}
	}
	if saw != nil && o.session != none {
		if p.seen = slices.Clone(p.seen); known {
			p.seen = slices.Delete(p.seen, at, at+1)
		}
		if !o.last {
			p.seen = slices.Insert(p.seen, at, progress{o.session, saw.writes})
		}
	}
	return p, saw != nil
}

func (p past) equal(q past) bool {
	if p.latest.writes != q.latest.writes || !slices.Equal(p.seen, q.seen) {
		return false
	}
	for a, b := p.latest, q.latest; a != b; a, b = a.previous, b.previous {
		if a.value != b.value {
			return false
		}
	}
	return true
}

func (p past) hash() uint64 {
	hash := p.latest.hash
	for _, s := range p.seen {
		hash = mix(mix(hash, s.session), s.writes)
	}
	return hash
}

// mix adds n to a hash. It has no random seed, since collisions draw on the budget.
func mix(hash uint64, n int32) uint64 { return (hash + uint64(n) + 1) * 0x9e3779b97f4a7c15 }

// bases returns the versions that the register may have started with.
func (r *register) bases() []int64 {
	if r.options.InitialVersion != nil {
		return []int64{*r.options.InitialVersion}
	}
	first := slices.IndexFunc(r.calls, func(c call) bool { return c.Op.versioned })
	if first < 0 {
		return []int64{0}
	}
	bases := []int64{r.calls[first].Op.version}
	for _, c := range r.calls {
		if c.Op.writes && c.Invoke < r.calls[first].Return {
			bases = append(bases, bases[len(bases)-1]-1)
		}
	}
	return bases
}

// searchStale is decide by search, for a register whose reads may be stale.
func (r *register) searchStale() (*conflict, int32) {
	effort, bases := r.effort, r.bases()
	var furthest checker.Outcome
	for i, base := range bases {
		out := checker.Consult(effort, r.staleModel(base), r.calls)
		if out.Verdict != history.Failed || len(bases) == 1 {
			return conclude(r, r.staleModel(base), out)
		}
		if i == 0 || r.calls[out.Stuck].Return > r.calls[furthest.Stuck].Return {
			furthest = out
		}
		effort.Budget = max(1, cmp.Or(effort.Budget, checker.DefaultBudget)-out.Steps)
	}
	return r.inexplicable([]int{furthest.Stuck}), none
}
