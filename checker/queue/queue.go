// Package queue checks a first-in, first-out queue whose items all differ: that
// nothing acknowledged is doubled or lost, and that nothing overtakes.
//
// A put of unknown outcome may add its item at any later time. A take of unknown
// outcome may account for one item that nobody got, at any time after it began.
// The history must end by taking until the queue is empty.
package queue

import (
	"fmt"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// The operations.
const (
	// Put has the item on its invocation.
	Put = "put"
	// Take has the item on its OK, or null if the queue was empty.
	Take = "take"
)

type item struct {
	put checker.Operation
	// take is the first that got it, or nil.
	take *checker.Operation
	// ahead is the items that had been acknowledged when its put began.
	ahead line
}

// line sums up the items that were acknowledged up to some moment.
type line struct {
	// slowest is the one whose take began last.
	slowest *item
	// vanished counts those that nobody got, and lastVanished is the latest.
	vanished     int
	lastVanished *item
}

type run struct {
	h     *history.History
	f     *checker.Findings
	items map[history.Value]*item
}

// Check is a checker.Func for exactly-once and fifo.
func Check(h *history.History, f *checker.Findings) {
	r := &run{h, f, map[history.Value]*item{}}
	reason := r.match()
	if reason == "" && !r.checkOrder() {
		reason = "nobody found the queue empty after the last put, so what is left in it is not known"
	}
	if reason != "" {
		f.Doubt(history.ExactlyOnce, reason)
		f.Doubt(history.FIFO, reason)
	}
}

// match gives each item its take, or returns why it cannot.
func (r *run) match() string {
	for i, op := range checker.Steps(r.h) {
		e := &r.h.Events[i]
		switch it := r.items[e.Value]; {
		case e.F == Put && e.Type == history.Invoke:
			if it != nil || e.Value == history.Null {
				return fmt.Sprintf("the item %s cannot be told from another: put each value once, and never null", e.Value.Brief())
			}
			r.items[e.Value] = &item{put: op}
		case e.F != Take || e.Type != history.OK || e.Value == history.Null:
		case it == nil:
			r.violate(history.ExactlyOnce, "never-put", "The %s got an item that nobody had put.", op)
		case it.put.Outcome == history.Fail:
			r.violate(history.ExactlyOnce, "never-put", "The %s got an item though the %s was refused.", op, it.put)
		case it.take != nil:
			r.violate(history.ExactlyOnce, "doubled", "The %s and the %s got the same item, from the one %s.", *it.take, op, it.put)
		default:
			if it.take = &op; it.put.Outcome == history.Info {
				r.f.Reach("item taken whose put had an unknown outcome")
			}
		}
	}
	return ""
}

// checkOrder holds each take against the items that stood ahead of what it got.
// It reports whether the queue was found empty after the last put.
func (r *run) checkOrder() (drained bool) {
	var acked line
	asked := map[history.Process]line{}
	unknownTakes, lastPut := 0, -1
	for i, op := range checker.Steps(r.h) {
		switch e := &r.h.Events[i]; {
		case e.F == Put && e.Type == history.Invoke:
			r.items[e.Value].ahead = acked
		case e.F == Put && e.Type == history.OK:
			acked.add(r.items[r.h.Events[op.Invoke].Value])
			drained, lastPut = false, i
		case e.F != Take:
		case e.Type == history.Invoke:
			if asked[e.Process] = acked; op.Outcome == history.Info {
				unknownTakes++
			}
		case e.Type != history.OK:
		case e.Value == history.Null:
			r.checkTake(op, nil, asked[e.Process], unknownTakes)
			drained = drained || op.Invoke > lastPut
		case r.items[e.Value] != nil:
			r.checkTake(op, r.items[e.Value], r.items[e.Value].ahead, unknownTakes)
		}
	}
	if drained && acked.vanished > 0 && acked.vanished <= unknownTakes {
		r.f.Reach("item gone with a take of unknown outcome")
	}
	return drained
}

func (l *line) add(it *item) {
	switch {
	case it.take == nil:
		l.vanished, l.lastVanished = l.vanished+1, it
	case l.slowest == nil || it.take.Invoke > l.slowest.take.Invoke:
		l.slowest = it
	}
}

// checkTake requires that all that stood ahead can have gone by the take's return.
func (r *run) checkTake(take checker.Operation, got *item, ahead line, unknownTakes int) {
	switch late := ahead.slowest; {
	case late == nil || late.take.Invoke < take.Return:
	case got == nil:
		r.violate(history.FIFO, "falsely-empty", "The %s had returned before the %s began. Yet the item was there, until the %s.", late.put, take, *late.take)
	default:
		r.violate(history.FIFO, "overtaken", "The %s returned before the %s began. Yet the %s returned before the %s began.", late.put, got.put, take, *late.take)
	}
	if ahead.vanished > unknownTakes {
		r.violate(history.ExactlyOnce, "lost", fmt.Sprintf("Nobody got the item of the %%s, though the %%s came after it in the queue. "+
			"Items gone by then: %d. Takes of unknown outcome that could account for one: %d.", ahead.vanished, unknownTakes), ahead.lastVanished.put, take)
	}
}

func (r *run) violate(p history.Property, kind, format string, ops ...checker.Operation) {
	checker.Accuse(r.h, r.f, p, kind, format, r.describe, ops...)
}

func (r *run) describe(op checker.Operation) string {
	if e := &r.h.Events[op.Invoke]; e.F == Put {
		return "put of " + e.Value.Brief()
	}
	if got := r.h.Events[op.Return].Value; got != history.Null {
		return "take of " + got.Brief()
	}
	return "take that found nothing"
}
