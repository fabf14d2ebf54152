package register

import (
	"cmp"
	"slices"
	"strings"
)

// chain is a stretch of any valid order: a write and its reads, then the
// compare-and-set that replaced its value and the reads of that, and so on.
// The first chain begins with the initial state instead of a write.
type chain struct {
	// Its calls are members[from:to].
	from, to int32
	// first is its first call to return, at ends; last is its last to begin, at
	// begins. So it precedes every other chain whose begins is after its ends.
	first, last  int32
	ends, begins int
}

// link says that one call, and so its chain, precedes another.
type link struct {
	before, after int32
	// session says that a session demands it, rather than time alone.
	session bool
}

// chains is a register's calls cut into chains.
type chains struct {
	*register
	list    []chain
	members []int32
	// chainOf holds each call's chain, or none.
	chainOf []int32
	// links holds the sessions' links from one chain to another.
	links []link
}

// orderByValues orders the calls by the writes that supplied their values. If
// each of those can be told and there are no versions, it gives either a valid
// order or a conflict. Otherwise it leaves out the reads whose source is open,
// and takes such a compare-and-set for a plain write: a conflict still stands,
// but the order may not.
func (r *register) orderByValues() ([]int32, *conflict) {
	sources, c := r.findSources()
	if c != nil {
		return nil, c
	}
	cs := &chains{register: r, members: make([]int32, 0, len(r.calls)), chainOf: filled(len(r.calls))}
	if c := cs.build(sources); c != nil {
		return nil, c
	}
	positions := r.positions(cs.members)
	for before, after := range r.successions(positions) {
		if cs.chainOf[before] != cs.chainOf[after] {
			cs.links = append(cs.links, link{before, after, true})
		} else if positions[after] < positions[before] {
			return nil, r.wentBack(before, after)
		}
	}
	return cs.arrange()
}

func (cs *chains) build(sources []int32) *conflict {
	// These are indexed by call, and the initial state follows the last call.
	origin := int32(len(cs.calls))
	replacedBy, nextRead := filled(len(cs.calls)+1), filled(len(cs.calls)+1)
	heads := 0
	for i := origin - 1; i >= 0; i-- {
		source := sources[i]
		if source == start {
			source = origin
		}
		switch {
		case source == none:
			heads++
		case source == unused:
		case !changes(&cs.calls[i].Op):
			nextRead[i], nextRead[source] = nextRead[source], i
		case replacedBy[source] != none:
			return cs.conflict("lost-update", "The %s and the %s both replaced %s, which only one write can have supplied to them.",
				ref(i), ref(replacedBy[source]), cs.calls[i].Op.from)
		default:
			replacedBy[source] = i
		}
	}
	cs.list = make([]chain, 0, heads+1)
	follow := func(head int32) *conflict {
		from := len(cs.members)
		for write := head; write != none; write = replacedBy[write] {
			for i := write; i != none; i = nextRead[i] {
				if i != origin {
					cs.members, cs.chainOf[i] = append(cs.members, i), int32(len(cs.list))
				}
			}
		}
		cs.add(from)
		return cs.againstTime(cs.members[from:], "their values")
	}
	c := follow(origin)
	cs.list[0].first, cs.list[0].ends = start, -1
	for i := int32(0); i < origin && c == nil; i++ {
		if sources[i] == none && changes(&cs.calls[i].Op) {
			c = follow(i)
		}
	}
	for i := int32(0); i < origin && c == nil; i++ {
		if replacedBy[i] != none && cs.chainOf[i] == none {
			c = cs.conflict("circular-cas", "The %s can only have followed the %s, and so on round a circle of compare-and-sets that no other write leads into.",
				ref(replacedBy[i]), ref(i))
		}
	}
	return c
}

// add makes a chain of the members from the given one on.
func (cs *chains) add(from int) {
	c := chain{from: int32(from), to: int32(len(cs.members)), first: none, last: none, begins: -1}
	for _, i := range cs.members[from:] {
		if c.first == none || cs.calls[i].Return < c.ends {
			c.first, c.ends = i, cs.calls[i].Return
		}
		if cs.begins(i) > c.begins {
			c.last, c.begins = i, cs.begins(i)
		}
	}
	cs.list = append(cs.list, c)
}

// sortedBy returns the chains' numbers in the order of an event of each.
func (cs *chains) sortedBy(event func(*chain) int) []int32 {
	numbers := make([]int32, len(cs.list))
	for i := range numbers {
		numbers[i] = int32(i)
	}
	slices.SortFunc(numbers, func(a, b int32) int { return cmp.Compare(event(&cs.list[a]), event(&cs.list[b])) })
	return numbers
}

// arrange sorts the chains topologically. Time may link every pair of them, so
// those links are not listed: a chain is clear of them all when it begins
// before the end of every other that is left.
func (cs *chains) arrange() ([]int32, *conflict) {
	byEnd := cs.sortedBy(func(c *chain) int { return c.ends })
	byBegin := cs.sortedBy(func(c *chain) int { return c.begins })
	slices.SortFunc(cs.links, func(a, b link) int { return cmp.Compare(cs.chainOf[a.before], cs.chainOf[b.before]) })
	// waits counts the sessions' links into a chain from those that are left.
	waits := make([]int32, len(cs.list))
	for _, l := range cs.links {
		waits[cs.chainOf[l.after]]++
	}
	cleared, placed := make([]bool, len(cs.list)), make([]bool, len(cs.list))
	var ready []int32
	clearOfTime := func(c int32) {
		if !cleared[c] && waits[c] == 0 {
			ready = append(ready, c)
		}
		cleared[c] = true
	}
	order := make([]int32, 0, len(cs.members))
	for soonest, second := 0, 0; ; {
		for soonest < len(byEnd) && placed[byEnd[soonest]] {
			soonest++
		}
		if soonest == len(byEnd) {
			return order, nil
		}
		for second < len(byEnd) && (second <= soonest || placed[byEnd[second]]) {
			second++
		}
		for ; len(byBegin) > 0 && cs.list[byBegin[0]].begins < cs.list[byEnd[soonest]].ends; byBegin = byBegin[1:] {
			clearOfTime(byBegin[0])
		}
		if second == len(byEnd) || cs.list[byEnd[soonest]].begins < cs.list[byEnd[second]].ends {
			clearOfTime(byEnd[soonest])
		}
		if len(ready) == 0 {
			return nil, cs.explainCircle(cs.findCircle(placed, cleared, byEnd[soonest], byEnd[min(second, len(byEnd)-1)]))
		}
		c := ready[len(ready)-1]
		ready, placed[c] = ready[:len(ready)-1], true
		order = append(order, cs.members[cs.list[c].from:cs.list[c].to]...)
		at, _ := slices.BinarySearchFunc(cs.links, c, func(l link, c int32) int { return cmp.Compare(cs.chainOf[l.before], c) })
		for ; at < len(cs.links) && cs.chainOf[cs.links[at].before] == c; at++ {
			next := cs.chainOf[cs.links[at].after]
			if waits[next]--; waits[next] == 0 && cleared[next] {
				ready = append(ready, next)
			}
		}
	}
}

// findCircle walks back from chain to chain among those that arrange could not
// place, each of which waits for another, and returns the circle that it ends in.
func (cs *chains) findCircle(placed, cleared []bool, soonest, second int32) []link {
	into := map[int32]link{}
	for _, l := range cs.links {
		known, ok := into[cs.chainOf[l.after]]
		if !placed[cs.chainOf[l.before]] && (!ok || l.after < known.after) {
			into[cs.chainOf[l.after]] = l
		}
	}
	var walk []link
	for c, step := soonest, map[int32]int{}; ; {
		if at, again := step[c]; again {
			slices.Reverse(walk[at:])
			return walk[at:]
		}
		step[c] = len(walk)
		if cleared[c] {
			walk, c = append(walk, into[c]), cs.chainOf[into[c].before]
			continue
		}
		before := soonest
		if c == soonest {
			before = second
		}
		walk, c = append(walk, link{before: cs.list[before].first, after: cs.list[c].last}), before
	}
}

func (cs *chains) explainCircle(circle []link) *conflict {
	const mostLinks = 6
	kind, args := "write-order", []any{}
	var format strings.Builder
	for i, l := range circle {
		switch {
		case l.session:
			kind = "session-went-back"
		case kind == "write-order" && !cs.calls[l.after].Op.writes:
			kind = "stale-read"
		}
		switch {
		case i == mostLinks:
			format.WriteString("And so on, back to the first. ")
		case i > mostLinks:
		case l.before == start:
			format.WriteString("The register starts as %s, so that came before the value of the %s. ")
			args = append(args, initial, ref(l.after))
		case l.session:
			format.WriteString("The %s came before the %s in their session, so %s came before %s. ")
			args = append(args, ref(l.before), ref(l.after), cs.calls[l.before].Op.to, cs.calls[l.after].Op.to)
		default:
			format.WriteString("The %s ended before the %s began, so %s came before %s. ")
			args = append(args, ref(l.before), ref(l.after), cs.calls[l.before].Op.to, cs.calls[l.after].Op.to)
		}
		// Where the next link leaves a chain by another value than this one enters it.
		enters, leaves := cs.calls[l.after].Op.to, initial
		if next := circle[(i+1)%len(circle)]; next.before != start {
			leaves = cs.calls[next.before].Op.to
		}
		if i < mostLinks && enters != leaves {
			format.WriteString("Compare-and-sets join %s and %s, leaving no room for another write between them. ")
			args = append(args, leaves, enters)
		}
	}
	return cs.conflict(kind, format.String()+"That is a circle, as only one write can have supplied each of these values.", args...)
}
