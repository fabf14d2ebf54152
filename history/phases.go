package history

import "time"

// Phases says where a run's healed phase lies. Its numbers are indexes into the
// history's events, or -1 if the history stops before that point.
type Phases struct {
	Heal, End int
	// Bound is the time allowed for recovery, from Heal on.
	Bound time.Duration
}

// Phases reads the harness's facts of the healed phase.
func (h *History) Phases() Phases {
	p := Phases{Heal: -1, End: -1}
	// Both lie near the end of a complete run.
	for i := len(h.Events) - 1; i >= 0 && p.Heal < 0; i-- {
		switch e := &h.Events[i]; {
		case e.Is(Harness, FactEnd):
			p.End = i
		case e.Is(Harness, FactHeal):
			bound, _ := e.Value.Int()
			p.Heal, p.Bound = i, time.Duration(bound)
		}
	}
	return p
}

// Healed reports whether an event came after the faults were over.
func (p Phases) Healed(event int) bool { return p.Heal >= 0 && event > p.Heal }
