package view

import (
	"fmt"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// Round is one wait for readers to reach the true state.
type Round struct {
	// Truth and Settled are the indexes of its last FactTruth and its FactSettled.
	Truth, Settled int
	// Fair says that the state stood still for long enough, half the healed
	// phase's bound, to blame whoever had not reached it.
	Fair bool
}

// Rounds returns the waits that were completed, in order.
func Rounds(h *history.History) (rounds []Round) {
	truth, phases := -1, h.Phases()
	for i := range h.Events {
		switch e := &h.Events[i]; {
		case e.Process != history.Harness:
		case e.F == FactTruth:
			truth = i
		case e.F == FactSettled && truth >= 0:
			rounds = append(rounds, Round{truth, i, phases.Healed(i) && phases.Bound > 0 && e.Time-h.Events[truth].Time >= phases.Bound/2})
			truth = -1
		}
	}
	return rounds
}

// Blame reports a failure to converge, or only a doubt if the round was not fair.
func (r Round) Blame(h *history.History, f *checker.Findings, kind string, explain func() string, events ...int) {
	if !r.Fair {
		f.Doubt(history.Convergence, "the true state kept changing after the faults, so the readers had no time to reach it")
		return
	}
	f.Violate(h, history.Convergence, kind, func() string {
		truth := &h.Events[r.Truth]
		return fmt.Sprintf("From %s to %s, with no fault in force, ZooKeeper held %s. %s",
			checker.Seconds(truth.Time), checker.Seconds(h.Events[r.Settled].Time), show(truth.Value), explain())
	}, append(events, r.Settled)...)
}

// follower is what one client shows. The numbers are indexes of events, or 0.
type follower struct {
	// since is when it first showed its latest view.
	since int
	// renewed is when it last opened a session other than its first.
	renewed int
	session int64
	arrived bool
}

// Convergence checks that in each Round every client showed the true state.
func Convergence(h *history.History, f *checker.Findings) {
	rounds := Rounds(h)
	if len(rounds) == 0 || h.Header == nil {
		f.Doubt(history.Convergence, "the history stops before the final state was read")
		return
	}
	clients := make([]follower, h.Header.Options.Clients+1)
	for i := 0; len(rounds) > 0; i++ {
		e, round := &h.Events[i], rounds[0]
		truth := h.Events[round.Truth].Value
		if e.Client > 0 && int(e.Client) < len(clients) {
			clients[e.Client].follow(h, i, truth)
		}
		for id := 1; id < len(clients) && (i == round.Truth || i == round.Settled); id++ {
			if c := &clients[id]; i == round.Truth {
				c.arrived = c.since > 0 && h.Events[c.since].Value == truth
			} else if !c.arrived {
				c.blame(h, f, id, round)
			}
		}
		if i == round.Settled {
			rounds = rounds[1:]
		}
	}
}

func (c *follower) follow(h *history.History, i int, truth history.Value) {
	switch e := &h.Events[i]; {
	case e.Is(history.Nemesis, history.FaultCrash) && e.Value == history.FaultStart:
		*c = follower{}
	case e.Is(history.Wire, history.FactSession):
		if c.session != 0 && c.session != e.Session {
			c.renewed = i
		}
		c.session = e.Session
	case e.F == View && e.Type == history.OK:
		if c.since == 0 || h.Events[c.since].Value != e.Value {
			c.since = i
		}
		c.arrived = c.arrived || e.Value == truth
	}
}

func (c *follower) blame(h *history.History, f *checker.Findings, id int, round Round) {
	if c.since == 0 {
		round.Blame(h, f, "no-view", func() string { return fmt.Sprintf("Client %d never showed anything.", id) })
		return
	}
	round.Blame(h, f, "stale-view", func() string {
		stale := &h.Events[c.since]
		text := fmt.Sprintf("Client %d still showed %s, as it had since %s.", id, show(stale.Value), checker.Seconds(stale.Time))
		if c.renewed > c.since {
			text += fmt.Sprintf(" It lost its session after that, and opened a new one at %s.", checker.Seconds(h.Events[c.renewed].Time))
		}
		return text
	}, c.since, max(c.since, c.renewed))
}
