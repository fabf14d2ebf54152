package nemesis

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/zkhavoc/zkhavoc/history"
)

const (
	// recovery is the least time between two episodes: an election, or nearly.
	recovery = 1500 * time.Millisecond
	// planStream keeps the plan's random numbers apart from the clients'.
	planStream = 1 << 63
)

// Generate returns the plan of a seed. Its faults come in episodes of one to
// three that may overlap; no episode is longer than MaxOutage, and a gap
// follows each. The seed also chooses which kinds are in play and how dense,
// since a run with few kinds reaches states that a run with all does not.
func Generate(recipe string, seed uint64, o history.Options) (Plan, error) {
	plan := Plan{Format: history.Format, Recipe: recipe, Seed: seed, Options: o}
	if err := CheckOptions(o); err != nil {
		return plan, err
	}
	kinds, _ := allowedKinds(o)
	if len(kinds) == 0 {
		return plan, nil
	}
	g := &generator{rand: rand.New(rand.NewPCG(seed, planStream)), options: o, decks: map[string][]int{}}
	g.rand.Shuffle(len(kinds), func(i, j int) { kinds[i], kinds[j] = kinds[j], kinds[i] })
	kinds = kinds[:min(len(kinds), pick(g, 2, 3, 5, 8, len(kinds)))]
	slack, most := pick(g, 500*time.Millisecond, 1500*time.Millisecond, 3*time.Second), pick(g, 2, 3, 3)

	// The run opens and closes on a healthy ensemble.
	calm := min(time.Second, o.Duration.D()/8)
	last := o.Duration.D() - calm
	for start := g.between(calm, 2*calm); last-start >= min(recovery, o.Duration.D()/2); {
		limit, end := min(start+o.MaxOutage.D(), last), start
		for i := range 1 + g.rand.IntN(most) {
			f := Fault{At: history.Duration(start), Kind: deal(g, "kinds", kinds...)}
			if i > 0 {
				f.At = history.Duration(g.between(start, min(end, start+(limit-start)/3)))
			}
			g.room = limit - f.At.D()
			f.Kind.spec().draw(g, &f)
			plan.Faults, end = append(plan.Faults, f), max(end, f.End())
		}
		start = end + g.between(recovery, recovery+slack)
	}
	slices.SortStableFunc(plan.Faults, func(a, b Fault) int { return cmp.Compare(a.At, b.At) })
	return plan, nil
}

type generator struct {
	rand    *rand.Rand
	options history.Options
	// room is what is left of the episode for the fault being drawn.
	room  time.Duration
	decks map[string][]int
}

// between returns a whole number of milliseconds, so that plans read well.
func (g *generator) between(lo, hi time.Duration) time.Duration {
	return (lo + time.Duration(g.rand.Int64N(int64(max(hi-lo, 0))+1))).Truncate(time.Millisecond)
}

// take returns as much of d as the episode has room for.
func (g *generator) take(d time.Duration) history.Duration {
	d = max(min(d, g.room).Truncate(time.Millisecond), time.Microsecond)
	g.room -= d
	return history.Duration(d)
}

// outage returns a time that a session survives, or one that it does not.
func (g *generator) outage(long bool) history.Duration {
	timeout := g.options.SessionTimeout.D()
	if !long {
		return g.take(g.between(timeout/40, pick(g, timeout/4, timeout)))
	}
	// Most long outages end soon after the expiry; one in four may fill the episode.
	return g.take(g.between(timeout*3/2, pick(g, 2*timeout, 2*timeout, 2*timeout, g.room)))
}

// await makes f wait for its moment, for a small part of the room.
func (g *generator) await(f *Fault) { f.Within = g.take(min(time.Second, g.room/6)) }

func pick[T any](g *generator, choices ...T) T { return choices[g.rand.IntN(len(choices))] }

// deal draws without replacement, so that even a short run sees each card.
func deal[T any](g *generator, deck string, cards ...T) T {
	if len(g.decks[deck]) == 0 {
		g.decks[deck] = g.rand.Perm(len(cards))
	}
	i := g.decks[deck][0]
	g.decks[deck] = g.decks[deck][1:]
	return cards[i]
}
