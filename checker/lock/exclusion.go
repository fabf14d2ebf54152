package lock

import (
	"slices"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// checkExclusion looks for two conflicting holders at once. With leases it also
// decides live exclusion, which forgives a holder whose session had ended.
func (r *run) checkExclusion(f *checker.Findings, leases bool) {
	var active []*hold
	for i := range r.holds {
		later := &r.holds[i]
		active = slices.DeleteFunc(active, func(h *hold) bool { return h.End < later.Grant })
		overlapped := false
		for _, earlier := range active {
			a, b := &r.h.Events[earlier.Grant], &r.h.Events[later.Grant]
			if a.Process == b.Process || a.Key != b.Key || earlier.Shared && later.Shared {
				continue
			}
			overlapped = true
			explain := func() string { return r.tellOverlap(earlier, later) }
			shown := []int{earlier.Grant, later.Grant}
			if earlier.End < len(r.h.Events) {
				shown = append(shown, earlier.End)
			}
			now := r.frontier[later.Grant]
			if earlier.lapsed(now) {
				shown = append(shown, earlier.sessionAt(now).endEvent)
			}
			f.Violate(r.h, history.MutualExclusion, "two-holders", explain, shown...)
			if leases && r.observed(later.Grant) && !earlier.lapsed(now) && !later.lapsed(now) {
				kind := "two-live-holders"
				if len(r.nodes) > 0 && (earlier.nodeless() || later.nodeless()) {
					kind = "holder-without-node"
				}
				f.Violate(r.h, history.LiveExclusion, kind, explain, shown...)
			}
		}
		if overlapped {
			f.Sales.Overlaps++
		}
		active = append(active, later)
	}
}
