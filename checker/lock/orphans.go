package lock

import (
	"fmt"
	"slices"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// checkOrphans looks at the nodes left at the end. An instance may have one for
// each of its processes that holds or waits; any older ones are orphans.
func (r *run) checkOrphans(f *checker.Findings) {
	if r.phases.End < 0 {
		f.Doubt(history.NoOrphans, "the history stops before the end of the healed phase")
		return
	}
	claims := r.claims()
	for _, n := range slices.Backward(r.nodes) {
		owner := n.session.owner
		if n.end != never || owner.client == 0 {
			continue
		}
		// A young node may be on its way out; the run waits longer for that.
		if claims[owner]--; claims[owner] >= 0 || r.h.Events[r.phases.End].Time-r.h.Events[n.startEvent].Time < r.phases.Bound/2 {
			continue
		}
		f.Violate(r.h, history.NoOrphans, "orphan", func() string {
			return checker.Sentence(fmt.Sprintf("client %d created %s at %s", owner.client, n.path, r.when(n.startEvent)),
				fmt.Sprintf("it was still there at %s, after the faults, with nobody holding the lock or waiting for it through that node", r.when(r.phases.End)))
		}, append(r.lastCall(owner.client, n.startEvent), n.startEvent, r.phases.End)...)
	}
}

// claims counts each instance's processes that hold or wait at the end.
func (r *run) claims() map[instance]int {
	lives, pending := map[int32]int32{}, map[history.Process]instance{}
	for i := range r.h.Events[:r.phases.End] {
		switch e := &r.h.Events[i]; {
		case crashes(e):
			lives[e.Client]++
		case e.Type == history.Invoke && e.F != history.OpSell:
			pending[e.Process] = instance{e.Client, lives[e.Client]}
		case e.Process.IsClient():
			delete(pending, e.Process)
		}
	}
	claims := map[instance]int{}
	for _, who := range pending {
		if who.life == lives[who.client] {
			claims[who]++
		}
	}
	for i := range r.holds {
		if r.holds[i].End > r.phases.End {
			claims[r.holds[i].owner]++
		}
	}
	return claims
}
