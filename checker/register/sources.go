package register

import (
	"slices"
	"sort"
)

// The sources of a value that are not calls. A source that cannot be told is none.
const (
	// start is the register's initial state.
	start int32 = -2
	// unused marks a call of unknown outcome that nothing needs to have happened.
	unused int32 = -3
)

// changes reports whether o writes, as far as values can show.
func changes(o *op) bool { return o.from != o.to }

// supply finds the writes that can have supplied a value to a call.
type supply struct {
	*register
	// The writes of value v are writes[first[v]:first[v+1]], in the order invoked.
	first, writes []int32
	// longest holds, for each entry of writes, the two that returned last of it
	// and the earlier writes of its value.
	longest [][2]int32
	// horizon holds, for each call, the last write to begin of those that had
	// returned when it began. Any write that returned before that one began had
	// been overwritten.
	horizon []int32
}

// findSources returns, for each call that saw a value, the write that supplied
// it. For a plain write, and where several could have, that is none.
func (r *register) findSources() ([]int32, *conflict) {
	s := &supply{register: r}
	s.listWrites()
	s.findHorizons()
	sources := make([]int32, len(r.calls))
	for i := range sources {
		sources[i] = unused
	}
	for i := range r.calls {
		if !returned(&r.calls[i]) {
			continue
		}
		// A write of unknown outcome whose value was seen did happen, and so did its source.
		for at := int32(i); at >= 0 && sources[at] == unused; at = sources[at] {
			var c *conflict
			if sources[at], c = s.source(at); c != nil {
				return nil, c
			}
		}
	}
	return sources, nil
}

func (s *supply) listWrites() {
	s.first = make([]int32, len(s.values)+1)
	for i := range s.calls {
		if o := &s.calls[i].Op; changes(o) {
			s.first[o.to+1]++
		}
	}
	for v := range s.values {
		s.first[v+1] += s.first[v]
	}
	total, next := s.first[len(s.values)], slices.Clone(s.first)
	s.writes, s.longest = make([]int32, total), make([][2]int32, total)
	for i := range s.calls {
		o := &s.calls[i].Op
		if !changes(o) {
			continue
		}
		at, two := next[o.to], [2]int32{none, none}
		if at > s.first[o.to] {
			two = s.longest[at-1]
		}
		if two[0] == none || s.calls[i].Return > s.calls[two[0]].Return {
			two = [2]int32{int32(i), two[0]}
		} else if two[1] == none || s.calls[i].Return > s.calls[two[1]].Return {
			two[1] = int32(i)
		}
		s.writes[at], s.longest[at] = int32(i), two
		next[o.to]++
	}
}

func (s *supply) findHorizons() {
	// Each write is first noted at the call that is the next to begin after it.
	s.horizon = filled(len(s.calls) + 1)
	for i := range s.calls {
		if c := &s.calls[i]; changes(&c.Op) && returned(c) {
			later := s.calls[i:min(len(s.calls), i+c.Return-c.Invoke)]
			s.horizon[i+sort.Search(len(later), func(j int) bool { return later[j].Invoke > c.Return })] = int32(i)
		}
	}
	for i := 1; i < len(s.horizon); i++ {
		s.horizon[i] = max(s.horizon[i], s.horizon[i-1])
	}
}

// source returns the one write that can have supplied the value that call i saw.
func (s *supply) source(i int32) (int32, *conflict) {
	c := &s.calls[i]
	v, horizon := c.Op.from, s.horizon[i]
	if v == anything {
		return none, nil
	}
	if s.early(c.Op) {
		horizon = none
	}
	all := s.writes[s.first[v]:s.first[v+1]]
	begun := sort.Search(len(all), func(j int) bool { return s.calls[all[j]].Invoke > c.Return })
	two := [2]int32{none, none}
	if begun > 0 {
		two = s.longest[int(s.first[v])+begun-1]
	}
	alive := func(w int32) bool {
		return w != none && (horizon == none || s.calls[w].Return > s.calls[horizon].Invoke)
	}
	switch fresh := v == initial && horizon == none; {
	case alive(two[1]) || alive(two[0]) && fresh:
		return none, nil
	case alive(two[0]):
		return two[0], nil
	case fresh:
		return start, nil
	}
	return none, s.unsupplied(i, two[0], horizon, all)
}

// unsupplied explains why nothing supplied the value that call i saw. Latest is
// the last to return of the value's writes that began in time, if any did.
func (s *supply) unsupplied(i, latest, horizon int32, all []int32) *conflict {
	v, seen := s.calls[i].Op.from, ""
	if !returned(&s.calls[i]) {
		seen = " That cas did happen, since its value was seen and nothing else can have supplied it."
	}
	switch {
	case latest != none:
		return s.conflict("stale-read", "The %s saw a value that was gone. It was last written by the %s, and then overwritten by the %s, "+
			"which had ended before the %s began.%s", ref(i), ref(latest), ref(horizon), ref(i), seen)
	case v == initial:
		return s.conflict("stale-read", "The %s saw the initial value, though it began after the %s had ended and nothing had written %s since.%s",
			ref(i), ref(horizon), v, seen)
	case len(all) > 0:
		return s.conflict("future-read", "The %s ended before the first write of that value began, the %s.", ref(i), ref(all[0]))
	}
	return s.conflict("unwritten-value", "The %s saw a value that nobody wrote: the register starts as %s, and no write of %s can have succeeded.%s",
		ref(i), initial, v, seen)
}
