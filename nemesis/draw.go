package nemesis

import (
	"time"

	"github.com/zkhavoc/zkhavoc/history"
)

// This file says how a seed fills in each kind of fault.

// aim chooses the client: the holder, or else a waiter, one at a delicate point
// of a recipe, or one by number.
func (g *generator) aim(f *Fault, holder bool) {
	switch choice := g.rand.IntN(4); {
	case holder:
		f.Client = Holder
	case choice == 0:
		f.Client = Waiter
	case choice == 1:
		f.Client, f.When = Any, pick(g, "after-create", "after-create", "before-delete", "after-list", "after-read", "before-write")
	default:
		f.Client = Numbered(1 + g.rand.IntN(g.options.Clients))
		return
	}
	g.await(f)
}

func drawAim(g *generator, f *Fault) { g.aim(f, deal(g, string(f.Kind), true, false)) }

// drawOutage deals the holder and others, for long and short, in turn.
func drawOutage(g *generator, f *Fault) {
	card := deal(g, string(f.Kind), 0, 1, 2, 3)
	g.aim(f, card&1 != 0)
	f.For = g.outage(card&2 != 0)
	// A paused or crashed holder does no work to stretch.
	f.Busy = f.Client == Holder && f.Kind != Pause && f.Kind != Crash && f.Kind != RegistryPartition && pick(g, true, false)
}

func drawClientPartition(g *generator, f *Fault) {
	drawOutage(g, f)
	f.Server = pick(g, All, All, Own)
}

func drawExpire(g *generator, f *Fault) {
	drawAim(g, f)
	f.For = g.take(g.options.SessionTimeout.D()*5/4 + time.Second)
	f.Busy = f.Client == Holder && pick(g, true, false)
}

// drawServer chooses among roles, and for Own also the client and its moment.
func (g *generator) drawServer(f *Fault, roles ...Target) {
	if f.Server = deal(g, string(f.Kind), roles...); f.Server == Own {
		g.aim(f, pick(g, true, false))
	} else if pick(g, true, false, false) {
		// With a write on its way, which may then survive or vanish.
		f.Client, f.When = Any, "before-write"
		g.await(f)
	}
}

func drawServerOutage(g *generator, f *Fault) {
	g.drawServer(f, Leader, Leader, Follower, Own, All)
	f.For = g.outage(pick(g, true, false, false))
}

func drawPartition(g *generator, f *Fault) {
	g.drawServer(f, Leader, Leader, Follower, Own)
	f.Shape, f.For = deal(g, "shapes", shapes()...), g.outage(pick(g, true, false))
	f.Busy = f.Client == Holder && pick(g, true, false)
}

func drawLatency(g *generator, f *Fault) {
	if g.options.Servers > 1 && pick(g, true, false) {
		f.Server = pick(g, Follower, Follower, Leader)
	} else {
		g.aim(f, false)
	}
	f.Delay = history.Duration(g.between(10*time.Millisecond, pick(g, 100*time.Millisecond, 400*time.Millisecond, 900*time.Millisecond)))
	f.For = g.outage(pick(g, true, false, false))
}

func drawReset(g *generator, f *Fault) {
	switch card := deal(g, "what to reset", 0, 1, 2); {
	case card == 0 && g.options.Servers > 1:
		f.Server = pick(g, Leader, Follower)
		return
	case card == 1:
		f.Client, f.When = Any, pick(g, "after-create", "after-create", "after-list", "after-watch", "before-write")
		g.await(f)
	default:
		drawAim(g, f)
	}
	g.drawAftermath(f)
}

func drawLostRequest(g *generator, f *Fault) { g.drawLost(f, "before-") }

func drawLostReply(g *generator, f *Fault) { g.drawLost(f, "after-") }

func (g *generator) drawLost(f *Fault, side string) {
	// A plan does not know its recipe, so the first waits for a request of any
	// kind: the others may wait in vain.
	request := "any"
	if _, dealt := g.decks[side]; dealt {
		request = deal(g, side, "create", "create", "delete", "set", "write", "list", "read", "watch")
	} else {
		g.decks[side] = nil
	}
	f.Client, f.When = Any, side+request
	g.await(f)
	g.drawAftermath(f)
}

// drawAftermath lets an outage follow half of the broken connections.
func (g *generator) drawAftermath(f *Fault) {
	if pick(g, true, false) {
		f.Mode, f.For = pick(g, Refuse, Silent), g.outage(pick(g, true, false))
	}
}
