package suite

import (
	"cmp"
	"slices"
	"time"

	"github.com/zkhavoc/zkhavoc/history"
)

const (
	// A simulated case's turn is a part of its equal share of the budget, within
	// these bounds: the workers idle a little between turns.
	turnsAShare               = 4
	shortestTurn, longestTurn = 10 * time.Millisecond, 3 * time.Second
	// startAndHeal is about what a real run takes beyond its time under faults.
	startAndHeal = 10 * time.Second
)

func (r *running) left() time.Duration { return r.Budget - time.Since(r.began) }

// next returns the case whose turn it is, or nil if there is no time for any.
//
// Without a budget, cases run in order. With one, plans come first, for up to half
// of it; then the cases that more runs could still bring to be met; then the rest.
// Among equals the turn goes to the case that will have had the least time when
// the turn is over, so that each gets all it needs or as much as any other.
func (r *running) next() *track {
	left := r.left()
	fitting := slices.DeleteFunc(slices.Clone(r.tracks), func(t *track) bool { return r.Budget > 0 && (left <= 0 || r.cost(t) > left) })
	switch {
	case len(fitting) == 0:
		return nil
	case r.Budget == 0:
		return fitting[0]
	}
	rank := func(t *track) int {
		switch {
		case t.Plan != nil && left-r.cost(t) >= r.Budget/2:
			return 0
		case t.Standing == history.Undecided || t.Standing == history.Unmet && t.Surprises == 0:
			return 1
		}
		return 2
	}
	return slices.MinFunc(fitting, func(a, b *track) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(a.spent+r.cost(a), b.spent+r.cost(b)))
	})
}

// cost is how long a case's next turn should take.
func (r *running) cost(t *track) time.Duration {
	switch judged := t.Summary.Runs - t.Summary.Errors; {
	case t.venue.Virtual:
		share := r.Budget / time.Duration(len(r.folder.Suite.Cases))
		return min(max(share/turnsAShare, shortestTurn), longestTurn, r.left()/2)
	case judged > 0:
		return time.Duration(t.Summary.WallS / float64(judged) * float64(time.Second))
	}
	return t.Options.Duration.D() + startAndHeal
}
