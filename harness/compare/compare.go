// Package compare sets locks' safety against their availability. It runs each on
// the same seeds while a holder suffers one fault, for outages from well under
// the session timeout to well over the registry's TTL.
package compare

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// File is the name under which a comparison is saved.
const File = "comparison.json"

// Study says what to compare.
type Study struct {
	Recipes []string
	// Faults are among those of the function Faults.
	Faults  []nemesis.Kind
	Outages []time.Duration
	Seeds   harness.Seeds
	// Options give the ensemble and the timeouts; the study sets the rest.
	Options history.Options
}

// Faults returns what can happen to the holder.
func Faults() []nemesis.Kind {
	return []nemesis.Kind{nemesis.Pause, nemesis.ClientPartition, nemesis.Isolate, nemesis.Crash}
}

// Outages returns lengths on both sides of the two timeouts.
func Outages(o history.Options) []time.Duration {
	session, ttl := o.SessionTimeout.D(), o.RegistryTTL.D()
	return slices.Compact(slices.Sorted(slices.Values([]time.Duration{
		session / 4, session / 2, session * 3 / 4, session * 3 / 2, 3 * session, ttl * 4 / 5, ttl * 6 / 5, 2 * ttl,
	})))
}

// Runs returns how many runs the study makes.
func (s Study) Runs() int { return len(s.Recipes) * len(s.Faults) * len(s.Outages) * s.Seeds.Len() }

// Plan returns one run of the study. The fault comes at a time of the seed's
// choosing, so that it meets every phase of the heartbeats.
func (s Study) Plan(recipe string, kind nemesis.Kind, outage time.Duration, seed uint64) nemesis.Plan {
	at := time.Second + time.Duration(rand.New(rand.NewPCG(seed, 0)).IntN(2000))*time.Millisecond
	o := s.Options
	if w, err := workloads.Builtin().Find(recipe); err == nil && !w.Driven {
		o.Driver = "" // It is for another of the recipes.
	}
	o.Duration, o.MaxOutage, o.Faults = history.Duration(outage+5*time.Second), history.Duration(max(outage, time.Second)), []string{string(kind)}
	return nemesis.Plan{Format: history.Format, Recipe: recipe, Seed: seed, Options: o, Faults: []nemesis.Fault{{
		At: history.Duration(at), Kind: kind, For: history.Duration(outage), Client: nemesis.Holder,
		// Otherwise a holder that is only cut off would finish long before it mattered.
		Busy: kind == nemesis.ClientPartition || kind == nemesis.Isolate,
	}}}
}

// Observer follows a study. Either function may be nil.
type Observer struct {
	Run  func(*history.Result)
	Cell func(history.Cell) error
}

// Run carries out the study. After an error, the comparison has the cells that
// were finished.
func (s Study) Run(ctx context.Context, runner harness.Runner, parallel int, tell Observer) (*history.Comparison, error) {
	c := &history.Comparison{Format: history.Format, Options: s.Options}
	var runs []*history.Result
	err := harness.Sweep(ctx, runner, parallel, s.jobs, func(job harness.Job, r *history.Result) error {
		fault := job.Plan.Faults[0]
		if err := usable(r); err != nil {
			return fmt.Errorf("%s, %s for %v, seed %d: %w", r.Recipe, fault.Kind, fault.For, r.Seed, err)
		}
		if tell.Run != nil {
			tell.Run(r)
		}
		// After an interruption, runs may be missing from a cell.
		if r.Seed == s.Seeds.First {
			runs = runs[:0]
		}
		if runs = append(runs, r); len(runs) < s.Seeds.Len() || ctx.Err() != nil {
			return nil
		}
		cell := measure(runs)
		cell.Recipe, cell.Fault, cell.OutageS = r.Recipe, string(fault.Kind), fault.For.D().Seconds()
		if c.Backend, c.Cells = r.Backend, append(c.Cells, cell); tell.Cell != nil {
			return tell.Cell(cell)
		}
		return nil
	})
	c.Conclusion = conclude(c.Cells)
	return c, err
}

func (s Study) jobs(yield func(harness.Job) bool) {
	for _, recipe := range s.Recipes {
		for _, kind := range s.Faults {
			for _, outage := range s.Outages {
				for seed := range s.Seeds.All() {
					if !yield(harness.Job{Plan: s.Plan(recipe, kind, outage, seed)}) {
						return
					}
				}
			}
		}
	}
}

// usable refuses a run that would count as safe without having been tested.
func usable(r *history.Result) error {
	switch {
	case r.Error != "":
		return errors.New(r.Error)
	case r.Sales == nil:
		return fmt.Errorf("only locks and elections can be compared, and %s is neither", r.Recipe)
	case r.Reached[checker.FaultOnHolder] == 0:
		return fmt.Errorf("nobody held the lock when the fault was due, so the run says nothing; try 'zkhavoc run %s --faults none'", r.Recipe)
	}
	return nil
}
