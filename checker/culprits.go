package checker

import (
	"slices"

	"github.com/zkhavoc/zkhavoc/history"
)

const (
	// culpritCalls is how far before the stuck call Culprits looks.
	culpritCalls  = 64
	culpritBudget = DefaultBudget / 400
)

// Culprits narrows a failed search down to the few calls that contradict each
// other: those that leave a short stretch impossible even if the outcomes of all
// its other calls are taken as unknown. It returns their indexes, or the stuck
// call alone if there is no such stretch.
func Culprits[S, Op any](model Model[S, Op], calls []Call[Op], stuck int) []int {
	model = model.complete()
	for length := 1; length <= culpritCalls; length *= 2 {
		start, from := model, calls[max(0, stuck-length)].Invoke
		if stuck <= length {
			start.Unsure = model.Init
		} else if model.Unsure == nil {
			continue
		}
		m, part, members := stretch(start, calls, from, calls[stuck].Return)
		if len(part) > 2*culpritCalls || guidedSearch(m, part, culpritBudget).Verdict != history.Failed {
			continue
		}
		var culprits []int
		for i := 1; i < len(part); i++ {
			if returned := part[i].Return; returned != Never {
				if part[i].Return = Never; guidedSearch(m, part, culpritBudget).Verdict != history.Failed {
					part[i].Return, culprits = returned, append(culprits, members[i])
				}
			}
		}
		if slices.Contains(culprits, stuck) {
			return culprits
		}
	}
	return []int{stuck}
}
