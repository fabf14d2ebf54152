package register

import (
	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// none is the index of no call, and the number of no session.
const none int32 = -1

// op finds the register holding from, and leaves it holding to. For a read the
// two are the same, and for a write from is anything.
type op struct {
	from, to value
	version  int64
	// session is none unless reads may be stale and the operation succeeded.
	session           int32
	writes, versioned bool
	// last marks the last operation of its session.
	last bool
}

type call = checker.Call[op]

// register is the history of one key.
type register struct {
	history *history.History
	options Options
	effort  checker.Effort
	// stale says that reads may be stale.
	stale bool
	// calls are in the order invoked, without reads of unknown outcome.
	calls    []call
	values   []history.Value
	sessions int
	// versioned says that at least one call has a version.
	versioned bool
}

func newRegister(h *history.History, ops []checker.Operation, o Options, stale bool) (*register, error) {
	r := &register{history: h, options: o, stale: stale, calls: make([]call, 0, len(ops))}
	numbers := newNumbering(o.Initial, len(ops))
	for _, operation := range ops {
		began := &h.Events[operation.Invoke]
		o := op{from: anything, session: none, writes: began.F == Write || began.F == CAS}
		if !o.writes && operation.Outcome != history.OK {
			continue
		}
		from, to, err := arguments(h, operation)
		if err != nil {
			return nil, err
		}
		switch o.to = numbers.of(to); {
		case began.F == CAS:
			o.from = numbers.of(from)
		case !o.writes:
			o.from = o.to
		}
		if operation.Outcome == history.OK && h.Events[operation.Return].HasVersion {
			o.version, o.versioned, r.versioned = h.Events[operation.Return].Version, true, true
		}
		r.calls = append(r.calls, call{Op: o, Process: began.Process, Invoke: operation.Invoke, Return: operation.Return})
	}
	r.values = numbers.values
	if stale {
		r.assignSessions()
	}
	return r, nil
}

// arguments returns the value that an operation read or wrote and, for a
// compare-and-set, the one that it expected.
func arguments(h *history.History, operation checker.Operation) (expected, result history.Value, err error) {
	e := &h.Events[operation.Invoke]
	if operation.Outcome == history.OK {
		switch ended := &h.Events[operation.Return]; {
		case e.F == Read || e.F == SyncRead || e.Value == history.Null:
			e = ended
		case ended.Value != history.Null && ended.Value != e.Value:
			return "", "", ended.Errorf("the %s was invoked with %s, but its ok has %s; repeat the value, or leave it out", e.F, e.Value.Brief(), ended.Value.Brief())
		}
	}
	if e.F != CAS {
		return "", e.Value, nil
	}
	pair, _ := e.Value.List()
	if len(pair) != 2 {
		return "", "", e.Errorf("the value of a cas must be a pair [expected new], but is %s", e.Value.Brief())
	}
	return pair[0], pair[1], nil
}

// Validate returns a *history.LineError for the first operation whose values
// make no sense. The checkers doubt such a history, and never pass it.
func Validate(h *history.History) error {
	for _, operation := range checker.Operations(h) {
		if f := h.Events[operation.Invoke].F; operation.Outcome != history.Fail && (f == Write || f == CAS) {
			if _, _, err := arguments(h, operation); err != nil {
				return err
			}
		}
	}
	return nil
}

// early reports whether o may take effect before it was invoked.
func (r *register) early(o op) bool { return r.stale && !o.writes }

// begins returns the event before which call i cannot have taken effect.
func (r *register) begins(i int32) int {
	if r.early(r.calls[i].Op) {
		return -1
	}
	return r.calls[i].Invoke
}

// positions returns each call's place in order, or none. Only sessions need them.
func (r *register) positions(order []int32) []int32 {
	if r.sessions == 0 {
		return nil
	}
	positions := filled(len(r.calls))
	for at, i := range order {
		positions[i] = int32(at)
	}
	return positions
}

// filled returns n times none.
func filled(n int) []int32 {
	indexes := make([]int32, n)
	for i := range indexes {
		indexes[i] = none
	}
	return indexes
}

func returned(c *call) bool { return c.Return != checker.Never }
