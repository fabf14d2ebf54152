package register

import (
	"slices"
	"sort"

	"github.com/zkhavoc/zkhavoc/checker"
)

// matching gives each missing version a write of its own, from the spare ones.
//
// A write fits a version if it began in time and its values agree with the
// neighbours', which makes this a bipartite matching. The catch is a
// compare-and-set that follows another missing version, whose value is open.
// Those joints are ignored at first, and then mended one by one.
type matching struct {
	calls []call
	spare []int32
	// offers lists the spare writes by what they fit, each in the order invoked.
	offers map[fit]*offer
	slots  []slot
	// holder is the slot of each spare write, or none.
	holder []int32
	// suspects includes every slot that disagrees with the one before it.
	suspects []int32
	// stuck is the last slot for which no write was found.
	stuck  int32
	budget *checker.Budget

	// round numbers the calls of assign, so that marks need no clearing.
	round int32
	queue []int32
}

// fit is a change of the register's value. Either end may be anything.
type fit struct {
	from, to value
	cas      bool
}

type offer struct {
	// writes are indexes into spare. Those below tried were seen in the given round.
	writes       []int32
	tried, round int32
}

// slot is one missing version.
type slot struct {
	gap      *gap
	from, to value
	// barred are values that its compare-and-set may not expect.
	barred []value
	// write is an index into spare, or none.
	write int32
	// wantedBy is the slot that asked for this one's write in the given round.
	wantedBy, round int32
}

func newMatching(calls []call, spare []int32, budget *checker.Budget) *matching {
	m := &matching{calls: calls, spare: spare, offers: map[fit]*offer{}, holder: filled(len(spare)), budget: budget}
	written := map[value]bool{}
	for _, i := range spare {
		written[calls[i].Op.to] = true
	}
	for w, i := range spare {
		o := calls[i].Op
		fits := []fit{{o.from, o.to, o.from != anything}, {o.from, anything, o.from != anything}}
		if o.from != anything && written[o.from] {
			fits = append(fits, fit{anything, o.to, true}, fit{anything, anything, true})
		}
		for _, f := range fits {
			if m.offers[f] == nil {
				m.offers[f] = &offer{}
			}
			m.offers[f].writes = append(m.offers[f].writes, int32(w))
		}
	}
	return m
}

func (m *matching) op(write int32) *op { return &m.calls[m.spare[write]].Op }

// begun counts the spare writes that began in time for g.
func (m *matching) begun(g *gap) uint64 {
	deadline := m.calls[g.deadline].Return
	return uint64(sort.Search(len(m.spare), func(w int) bool { return m.calls[m.spare[w]].Invoke > deadline }))
}

// fill finds a write for every version in the gaps, or returns one that lacks it.
func (m *matching) fill(gaps []gap) *gap {
	for i := range gaps {
		g := &gaps[i]
		if g.length > m.begun(g)-uint64(len(m.slots)) {
			return g
		}
		first := len(m.slots)
		for range g.length {
			m.slots = append(m.slots, slot{gap: g, from: anything, to: anything, write: none})
		}
		if g.length > 0 {
			m.slots[first].from, m.slots[len(m.slots)-1].to = g.from, g.to
		}
	}
	// The choosy slots go first, so that few have to be moved later.
	for _, choosy := range []bool{true, false} {
		for s := range m.slots {
			if (m.slots[s].to != anything) == choosy && !m.assign(int32(s)) {
				return m.slots[s].gap
			}
		}
	}
	if !m.mend() {
		return m.slots[m.stuck].gap
	}
	return nil
}

// assign finds a write for an empty slot, if need be by passing writes along a
// chain of other slots. If there is none, it changes nothing.
func (m *matching) assign(empty int32) bool {
	m.round++
	m.slots[empty].round, m.queue = m.round, append(m.queue[:0], empty)
	for next := 0; next < len(m.queue); next++ {
		s := m.queue[next]
		write := m.freeWrite(s)
		if write == none {
			continue
		}
		for ; write != none; s = m.slots[s].wantedBy {
			m.holder[write], m.suspects = s, append(m.suspects, s, s+1)
			m.slots[s].write, write = write, m.slots[s].write
		}
		return true
	}
	m.stuck = empty
	return false
}

// freeWrite returns a write that fits s and has no slot. It queues the slots of
// those that it passes over.
func (m *matching) freeWrite(s int32) int32 {
	want := &m.slots[s]
	// A plain write fits more slots than a compare-and-set, so it is kept for
	// them. But after an open value it is the one choice that needs no mending.
	fits := [2]fit{{want.from, want.to, true}, {anything, want.to, false}}
	if want.from == anything {
		fits[0], fits[1] = fits[1], fits[0]
	}
	begun := int32(m.begun(want.gap))
	for _, f := range fits {
		o := m.offers[f]
		if o == nil {
			continue
		}
		if o.round != m.round {
			o.round, o.tried = m.round, 0
		}
		end, _ := slices.BinarySearch(o.writes, begun)
		// The latest write is the likeliest, and of least use to earlier slots.
		for at := int32(end) - 1; at >= o.tried; at-- {
			write := o.writes[at]
			switch holder := m.holder[write]; {
			case len(want.barred) > 0 && slices.Contains(want.barred, m.op(write).from):
			case holder == none:
				return write
			case m.slots[holder].round != m.round:
				m.slots[holder].round, m.slots[holder].wantedBy = m.round, s
				m.queue = append(m.queue, holder)
			}
		}
		if len(want.barred) == 0 {
			o.tried = max(o.tried, int32(end))
		}
	}
	return none
}

// mend makes every compare-and-set agree with the slot before it, and reports
// whether that can be done. Where one does not, either the value between the
// two is the one that it expects, or no write that expects that value goes there.
func (m *matching) mend() bool {
	s := m.brokenJoint()
	if s == none {
		return true
	}
	if *m.budget < 0 {
		return false
	}
	before, after := &m.slots[s-1], &m.slots[s]
	expected := m.op(after.write).from
	before.to, after.from = expected, expected
	if m.reassign(s-1) && m.mend() {
		return true
	}
	before.to, after.from, after.barred = anything, anything, append(after.barred, expected)
	m.suspects = append(m.suspects, s)
	if (m.op(after.write).from != expected || m.reassign(s)) && m.mend() {
		return true
	}
	after.barred, m.suspects = after.barred[:len(after.barred)-1], append(m.suspects, s)
	return false
}

func (m *matching) brokenJoint() int32 {
	for len(m.suspects) > 0 {
		s := m.suspects[len(m.suspects)-1]
		m.suspects = m.suspects[:len(m.suspects)-1]
		if int(s) < len(m.slots) && m.slots[s].from == anything {
			if expected := m.op(m.slots[s].write).from; expected != anything && expected != m.op(m.slots[s-1].write).to {
				return s
			}
		}
	}
	return none
}

// reassign replaces a write that no longer fits its slot, or else leaves it there.
func (m *matching) reassign(s int32) bool {
	write := m.slots[s].write
	m.slots[s].write, m.holder[write] = none, none
	found := m.assign(s)
	if *m.budget -= checker.Budget(10 + len(m.queue)); !found {
		m.slots[s].write, m.holder[write] = write, s
	}
	return found
}

// merge returns the known calls with the slots' writes among them.
func (m *matching) merge(known []int32) []int32 {
	order, done := make([]int32, 0, len(known)+len(m.slots)), 0
	for _, s := range m.slots {
		order, done = append(append(order, known[done:s.gap.at]...), m.spare[s.write]), s.gap.at
	}
	return append(order, known[done:]...)
}
