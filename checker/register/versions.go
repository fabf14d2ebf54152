package register

import (
	"cmp"
	"slices"
)

// orderByVersions orders the calls by their versions. If every call that
// returned has one, it gives either a valid order or a conflict. Otherwise it
// leaves out the reads that have none, and takes the writes that have none for
// writes of unknown outcome: a conflict still stands, but the order may not.
func (r *register) orderByVersions() ([]int32, *conflict) {
	if !r.versioned {
		return nil, nil
	}
	order := r.inferVersions()
	unwritten := len(order)
	var spare []int32
	for i := range r.calls {
		if o := &r.calls[i].Op; o.versioned {
			order = append(order, int32(i))
		} else if o.writes {
			spare = append(spare, int32(i))
		}
	}
	known := order[unwritten:]
	r.sortByVersion(known)
	if c := r.againstVersions(known); c != nil {
		return nil, c
	}
	if c := r.againstTime(order, "their versions"); c != nil {
		return nil, c
	}
	if c := r.againstSessions(r.positions(order)); c != nil {
		return nil, c
	}
	whole, c := r.fillGaps(known, spare)
	return append(order[:unwritten:unwritten], whole...), c
}

// inferVersions gives a call with no version that of another call, if both saw
// a value that was written only once. It returns the reads that are left with
// none but must have come before every write, as reads of a missing node do.
func (r *register) inferVersions() (unwritten []int32) {
	unwritten = make([]int32, 0, len(r.calls))
	writers, versioned := make([]int32, len(r.values)), filled(len(r.values))
	writers[initial]++
	for i := range r.calls {
		o := &r.calls[i].Op
		if o.writes {
			writers[o.to]++
		}
		if o.versioned {
			versioned[o.to] = int32(i)
		}
	}
	for i := range r.calls {
		switch c := &r.calls[i]; {
		case c.Op.versioned || writers[c.Op.to] != 1 || !returned(c):
		case versioned[c.Op.to] != none:
			c.Op.version, c.Op.versioned = r.calls[versioned[c.Op.to]].Op.version, true
		case c.Op.to == initial:
			unwritten = append(unwritten, int32(i))
		}
	}
	return unwritten
}

// sortByVersion puts each version's write before its reads, and otherwise keeps
// the order of invocation.
func (r *register) sortByVersion(calls []int32) {
	slices.SortFunc(calls, func(i, j int32) int {
		switch a, b := &r.calls[i].Op, &r.calls[j].Op; {
		case a.version != b.version:
			return cmp.Compare(a.version, b.version)
		case a.writes == b.writes:
			return cmp.Compare(i, j)
		case a.writes:
			return -1
		}
		return 1
	})
}

// againstVersions checks that each version has one write and one value, and
// that a compare-and-set expected the value of the version before.
func (r *register) againstVersions(order []int32) *conflict {
	for at := 1; at < len(order); at++ {
		i, j := order[at-1], order[at]
		switch a, b := &r.calls[i].Op, &r.calls[j].Op; {
		case a.version == b.version && b.writes:
			return r.conflict("same-version", "The %s and the %s made the same version.", ref(i), ref(j))
		case a.version == b.version && a.to != b.to:
			return r.conflict("wrong-value", "The %s and the %s disagree on the value of that version.", ref(i), ref(j))
		case a.version == b.version-1 && b.writes && b.from != anything && b.from != a.to:
			return r.conflict("wrong-value", "The %s succeeded, but the version before it held %s, as the %s shows.", ref(j), a.to, ref(i))
		}
	}
	return nil
}
