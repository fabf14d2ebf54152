package register

import (
	"slices"

	"github.com/zkhavoc/zkhavoc/checker"
)

// gap is a run of versions that no acknowledged write made, so that writes of
// unknown outcome must have.
type gap struct {
	// at is the position, among the calls with versions, that follows the gap.
	at     int
	length uint64
	// from is the value before the gap, and to the one that it must end with.
	from, to value
	// deadline is the first call to return of those that follow the gap.
	deadline int32
}

// fillGaps returns the known calls, which are sorted by version, with spare
// ones in the place of every missing write. If the budget runs out, it returns
// neither an order nor a conflict.
func (r *register) fillGaps(known, spare []int32) ([]int32, *conflict) {
	gaps := r.findGaps(known)
	lead := &gaps[0]
	first := &r.calls[known[0]].Op
	if base := r.options.InitialVersion; base != nil {
		if first.version < *base || first.version == *base && first.writes {
			return nil, r.conflict("wrong-version", "The %s is impossible, since the register starts at version %d.", ref(known[0]), *base)
		}
		lead.length = missing(*base, first)
	}
	budget, free := r.budget(), r.options.InitialVersion == nil
	for {
		m := newMatching(r.calls, spare, &budget)
		stuck := m.fill(gaps)
		switch {
		case stuck == nil && (lead.length > 0 || lead.to == anything || lead.to == initial):
			return m.merge(known), nil
		case budget < 0:
			return nil, nil
		case stuck != nil && (!free || lead.length == 0):
			return nil, r.unfilled(known, stuck)
		case !free || lead.length >= m.begun(lead):
			return nil, r.unfilled(known, lead)
		}
		// With no first version given, any number of writes may lead up to the
		// first that is known, so they are added one at a time.
		lead.length++
		budget -= checker.Budget(len(spare))
	}
}

// missing counts the writes between a version and a later call.
func missing(version int64, later *op) uint64 {
	if later.writes {
		return uint64(later.version-version) - 1
	}
	return uint64(later.version - version)
}

// findGaps returns the gaps in order, after an empty one that stands for
// whatever precedes the first known version.
func (r *register) findGaps(known []int32) []gap {
	var gaps []gap
	deadline := known[len(known)-1]
	for at := len(known) - 1; at >= 0; at-- {
		c := &r.calls[known[at]]
		if c.Return < r.calls[deadline].Return {
			deadline = known[at]
		}
		g := gap{at: at, from: initial, to: c.Op.from, deadline: deadline}
		if at > 0 {
			before := &r.calls[known[at-1]].Op
			g.length, g.from = missing(before.version, &c.Op), before.to
		}
		if at == 0 || g.length > 0 {
			gaps = append(gaps, g)
		}
	}
	slices.Reverse(gaps)
	return gaps
}

func (r *register) unfilled(known []int32, g *gap) *conflict {
	const kind, lack = "unexplained-version", " No write of unknown outcome that fits had begun by the end of the %s, beyond those that other versions need."
	after, deadline := ref(known[g.at]), ref(g.deadline)
	switch {
	case g.at > 0:
		return r.conflict(kind, "Between the %s and the %s, the versions leave room for exactly %d more %s, which nobody saw succeed."+lack,
			ref(known[g.at-1]), after, g.length, plural(g.length, "write"), deadline)
	case g.to == anything || g.to == initial:
		return r.conflict(kind, "The register starts at version %d, and no acknowledged write leads from there to the %s."+lack,
			*r.options.InitialVersion, after, deadline)
	}
	return r.conflict(kind, "The register starts as %s, and no acknowledged write leads from there to the %s."+lack, initial, after, deadline)
}

func plural(n uint64, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}
