package lock

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// This file words what happened, for explanations.

func (r *run) when(event int) string { return checker.Seconds(r.h.Events[event].Time) }

func (r *run) tellGrant(h *hold) string {
	e, lock := &r.h.Events[h.Grant], "the lock"
	if h.Shared {
		lock = "the read lock"
	}
	s := fmt.Sprintf("%s took %s at %s", checker.Who(e), lock, r.when(h.Grant))
	if e.Value != history.Null {
		s += " with token " + e.Value.String()
	}
	return s
}

func (r *run) tellOverlap(earlier, later *hold) string {
	type clause struct {
		event int
		text  string
	}
	// A client's fact may trail the grant that followed from it.
	byGrant := func(event int) int { return min(event, later.Grant-1) }
	story := []clause{{earlier.Grant, r.tellGrant(earlier)}, {later.Grant, r.tellGrant(later)}}
	for _, h := range []*hold{earlier, later} {
		who := checker.Who(&r.h.Events[h.Grant])
		for _, fault := range r.faultsOn(h, later.Grant) {
			story = append(story, clause{fault, checker.Tell(&r.h.Events[fault])})
		}
		switch now := r.frontier[later.Grant]; {
		case h.lapsed(now):
			ended := h.sessionAt(now).endEvent
			story = append(story, clause{byGrant(ended), who + "'s session ended at " + r.when(ended)})
		case h.node != nil && h.nodeless():
			story = append(story, clause{byGrant(h.node.endEvent), who + "'s node went with its earlier session at " + r.when(h.node.endEvent)})
		case h.node != nil && h.node.remover != nil && h.node.end <= now && !h.downgrade:
			story = append(story, clause{byGrant(h.node.endEvent),
				fmt.Sprintf("client %d deleted %s's node at %s", h.node.remover.owner.client, who, r.when(h.node.endEvent))})
		}
	}
	slices.SortStableFunc(story, func(a, b clause) int { return cmp.Compare(a.event, b.event) })
	var clauses []string
	for _, c := range story {
		clauses = append(clauses, c.text)
	}
	who := checker.Who(&r.h.Events[earlier.Grant])
	if earlier.End < len(r.h.Events) {
		clauses = append(clauses, who+" went on holding it until "+r.when(earlier.End))
	} else {
		clauses = append(clauses, who+" never let go")
	}
	if ticket := r.ticket(earlier); ticket != history.Null && ticket == r.ticket(later) {
		clauses = append(clauses, "both sold ticket "+ticket.String())
	}
	return checker.Sentence(slices.Compact(clauses)...)
}

// faultsOn returns the last few faults that struck a holder between its call and
// an event.
func (r *run) faultsOn(h *hold, until int) (faults []int) {
	for i := h.Invoke; i < until; i++ {
		if e := &r.h.Events[i]; e.Process == history.Nemesis && e.Client == h.owner.client && e.Value != history.FaultStop {
			faults = append(faults, i)
		}
	}
	return faults[max(0, len(faults)-2):]
}

// ticket returns the one that was sold during a hold, if any.
func (r *run) ticket(h *hold) history.Value {
	for i := h.Grant; i < h.End; i++ {
		if e := &r.h.Events[i]; sells(e) && e.Process == r.h.Events[h.Grant].Process {
			return e.Value
		}
	}
	return history.Null
}
