package register

import (
	"iter"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// assignSessions numbers the sessions of the calls that succeeded. Where the
// calls of a session overlap, the history does not tell in which order the
// server got them, so each of its processes is followed on its own.
func (r *register) assignSessions() {
	busyUntil, shared := map[int64]int{}, map[int64]bool{}
	for _, c := range r.calls {
		if c.Return != checker.Never {
			id := r.history.Events[c.Return].Session
			if c.Invoke < busyUntil[id] {
				shared[id] = true
			}
			busyUntil[id] = c.Return
		}
	}
	type session struct {
		id      int64
		process history.Process
	}
	numbers := map[session]int32{}
	for i := len(r.calls) - 1; i >= 0; i-- {
		c := &r.calls[i]
		if c.Return == checker.Never {
			continue
		}
		s := session{id: r.history.Events[c.Return].Session}
		if s.id == 0 || shared[s.id] {
			s.process = c.Process
		}
		number, later := numbers[s]
		if !later {
			number = int32(len(numbers))
			numbers[s] = number
		}
		c.Op.session, c.Op.last = number, !later
	}
	r.sessions = len(numbers)
}

// successions yields each two calls that follow one another in a session, of
// those that have a position.
func (r *register) successions(positions []int32) iter.Seq2[int32, int32] {
	return func(yield func(before, after int32) bool) {
		latest := filled(r.sessions)
		for i := range r.calls {
			session := r.calls[i].Op.session
			if session == none || positions[i] == none {
				continue
			}
			if latest[session] != none && !yield(latest[session], int32(i)) {
				return
			}
			latest[session] = int32(i)
		}
	}
}

// againstSessions looks for a session that goes back in an order.
func (r *register) againstSessions(positions []int32) *conflict {
	for before, after := range r.successions(positions) {
		if positions[after] < positions[before] {
			return r.wentBack(before, after)
		}
	}
	return nil
}

func (r *register) wentBack(before, after int32) *conflict {
	return r.conflict("session-went-back", "The %s came first in its session, yet the later %s saw an older state of the register.", ref(before), ref(after))
}
