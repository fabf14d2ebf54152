package lock

import (
	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// countRareStates notes the delicate situations that the run got into, so that
// a sweep can show what its passes are worth.
func (r *run) countRareStates(f *checker.Findings) {
	granted := make(map[*node]bool, len(r.holds))
	for i := range r.holds {
		h := &r.holds[i]
		granted[h.node] = true
		if h.downgrade {
			f.Reach("downgrade")
		}
		if h.End == len(r.h.Events) {
			continue
		}
		switch end := &r.h.Events[h.End]; {
		case crashes(end):
			f.Reach("holder crashed")
		case end.Value == history.SawLoss:
			f.Reach("holder saw the loss signal")
		}
		if h.session.end <= r.frontier[h.End] {
			f.Reach("holder outlived its session")
		}
	}
	for _, n := range r.nodes {
		switch {
		case n.end == never:
		case n.remover == nil && !granted[n]:
			f.Reach("waiter's session ended")
		case n.remover != nil && n.remover.owner != n.session.owner:
			f.Reach("node removed by another client")
		case n.remover != nil && n.firstAt == never && !granted[n]:
			f.Reach("waiter left the queue")
		}
	}
}
