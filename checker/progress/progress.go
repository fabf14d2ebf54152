// Package progress checks that a run recovered: in the healed phase, every
// client finished new work within the bound that the history states.
package progress

import (
	"fmt"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// client is what one client did last.
type client struct {
	done bool
	// pending has the invocation in flight of each of its processes.
	pending map[history.Process]int
	// failures counts its operations that went wrong in the healed phase, and
	// lastFailure is the last of them.
	failures, lastFailure int
}

// Check is a checker.Func for history.Progress.
func Check(h *history.History, f *checker.Findings) {
	phases := h.Phases()
	if phases.Heal < 0 || phases.End < 0 {
		f.Doubt(history.Progress, "the history stops before the end of the healed phase")
		return
	}
	clients := make([]client, h.Header.Options.Clients+1)
	for i := range clients {
		clients[i].pending = map[history.Process]int{}
	}
	for i := range h.Events {
		e := &h.Events[i]
		if e.Client < 0 || int(e.Client) >= len(clients) {
			continue
		}
		switch c := &clients[e.Client]; {
		case e.Is(history.Harness, history.FactDone):
			c.done = phases.Healed(i) && e.Time-h.Events[phases.Heal].Time <= phases.Bound
		case e.Type == history.Invoke:
			c.pending[e.Process] = i
		case e.Process.IsClient():
			delete(c.pending, e.Process)
			if phases.Healed(i) && e.Type != history.OK {
				c.failures, c.lastFailure = c.failures+1, i
			}
		}
	}
	for id := 1; id < len(clients); id++ {
		if !clients[id].done {
			clients[id].violate(h, f, id, phases)
		}
	}
}

func (c *client) violate(h *history.History, f *checker.Findings, id int, phases history.Phases) {
	heal, end, bound := phases.Heal, phases.End, phases.Bound
	healed := fmt.Sprintf("The faults were over at %s, and %v is allowed for recovery.", checker.Seconds(h.Events[heal].Time), bound)
	oldest := end
	for _, i := range c.pending {
		oldest = min(oldest, i)
	}
	switch op := &h.Events[oldest]; {
	case h.Events[end].Time-op.Time > bound/2:
		f.Violate(h, history.Progress, "stuck-waiting", func() string {
			return checker.Sentence(fmt.Sprintf("%s called %s at %s and was still waiting at %s",
				checker.Who(op), op.F, checker.Seconds(op.Time), checker.Seconds(h.Events[end].Time))) + " " + healed
		}, oldest, heal)
	case c.failures > 0:
		last := &h.Events[c.lastFailure]
		f.Violate(h, history.Progress, "keeps-failing", func() string {
			return fmt.Sprintf("%s Client %d then failed %d times, last in %s at %s with %q.",
				healed, id, c.failures, last.F, checker.Seconds(last.Time), last.Note)
		}, heal, c.lastFailure)
	default:
		f.Violate(h, history.Progress, "too-slow", func() string {
			return fmt.Sprintf("%s Client %d finished no new work in that time.", healed, id)
		}, heal, end)
	}
}
