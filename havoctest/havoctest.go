// Package havoctest tests your own ZooKeeper recipe from go test. Describe it as
// a Lock, ReadWriteLock, Election, IDs, Config or Operations, and pass it to Run.
//
// Run plays seeded plans of faults against it in the simulator, or on a backend
// of your choice. A failure is explained, shrunk and saved under testdata, and
// saved plans run first from then on. A run that cannot be judged fails the test.
//
// Simulated runs are made by copies of the test binary, one for each core, which
// execute the test up to its call of Run. Variables that the recipe changes are
// therefore the copy's, not the test's. docs/havoctest.md is the manual.
package havoctest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/suggest"
	"github.com/zkhavoc/zkhavoc/nemesis"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// Recipe is the code under test: a Lock, ReadWriteLock, Election, IDs, Config or
// Operations.
type Recipe interface {
	workload(name string) (*workloads.Workload, error)
}

// Options adjust a test. The zero value is the usual search.
type Options struct {
	// Seeds is how many plans to try, numbered from 1: by default 200, or 20
	// under -short or -race, or 3 on a Backend.
	Seeds int
	// Faults are the kinds to draw from, as 'zkhavoc list' names them, or "none".
	// By default, all.
	Faults []string
	// Clients and Servers default to 5 and 3.
	Clients, Servers int
	// Duration is the time under faults, a minute by default. SessionTimeout is
	// 4 s by default, and MaxOutage three times that.
	Duration, SessionTimeout, MaxOutage time.Duration
	// Require makes promises of properties that are only measured, such as
	// "mutual-exclusion". Waive does the opposite.
	Require, Waive []history.Property
	// Backend, such as docker.New returns, replaces the simulator. Runs then take
	// real time, in this process. The caller closes it.
	Backend cluster.Backend
	// ShrinkTime bounds the search for a smaller plan: a minute by default.
	ShrinkTime time.Duration
	// Dir holds the saved plans: testdata/zkhavoc/<the test's name> by default.
	Dir string
}

// The environment variables that steer Run. Flags would have to be registered
// in every package that is tested along with yours.
const (
	// seedsVariable names the seeds to try, as "7" or "1..5000", and nothing else.
	seedsVariable = "ZKHAVOC_SEEDS"
	// planVariable names the one plan file to run.
	planVariable = "ZKHAVOC_PLAN"
	// inProcessVariable, if set, keeps simulated runs where a debugger sees them.
	inProcessVariable = "ZKHAVOC_IN_PROCESS"
)

// Run tests the recipe, and marks t as failed unless every promise held in every
// run. It stops at the first failure.
func Run(t *testing.T, recipe Recipe, options Options) {
	t.Helper()
	notes, err := try(t, recipe, options)
	if err != nil {
		t.Error(err)
	}
	for _, note := range notes {
		t.Log(note)
	}
}

func try(t *testing.T, recipe Recipe, options Options) (notes []string, err error) {
	call, err := identify(t)
	if err != nil {
		return nil, fmt.Errorf("havoctest: %w", err)
	}
	s, err := newSearch(call, recipe, options)
	if err != nil {
		return nil, fmt.Errorf("havoctest: %w", err)
	}
	if wanted, isWorker := os.LookupEnv(workerVariable); isWorker {
		if wanted == call.name() {
			serve(t, s.workload)
		}
		return nil, nil
	}
	ctx, cancel := beforeDeadline(t)
	defer cancel()
	defer s.start(t, options.Backend)()
	if err = s.run(ctx); errors.Is(err, harness.ErrInterrupted) {
		err = errors.New("inconclusive: the test's time ran out first; raise -timeout, or try fewer seeds")
	}
	return s.notes, err
}

// beforeDeadline leaves time to save and tell what was found before -timeout
// ends the process.
func beforeDeadline(t *testing.T) (context.Context, context.CancelFunc) {
	deadline, ok := t.Deadline()
	if !ok {
		return context.WithCancel(t.Context())
	}
	return context.WithDeadline(t.Context(), deadline.Add(-min(10*time.Second, time.Until(deadline)/4)))
}

func newSearch(c call, recipe Recipe, o Options) (s *search, err error) {
	if recipe == nil {
		return nil, errors.New("the recipe is nil: pass a Lock, ReadWriteLock, Election, IDs, Config or Operations")
	}
	s = &search{call: c, dir: cmp.Or(o.Dir, c.dir()), shrinkTime: cmp.Or(o.ShrinkTime, time.Minute)}
	if s.workload, err = recipe.workload(c.name()); err != nil {
		return nil, err
	}
	s.options = nemesis.WithDefaults(history.Options{
		Clients: o.Clients, Servers: o.Servers, Faults: o.Faults, Require: o.Require, Duration: history.Duration(o.Duration),
		SessionTimeout: history.Duration(o.SessionTimeout), MaxOutage: history.Duration(o.MaxOutage),
	})
	if err := cmp.Or(nemesis.CheckOptions(s.options), waive(s.workload, o.Waive), s.workload.Accepts(s.options)); err != nil {
		return nil, fmt.Errorf("in the Options: %w", err)
	}
	if o.Seeds < 0 {
		return nil, fmt.Errorf("in the Options: %d is no number of seeds", o.Seeds)
	}
	s.seeds = harness.Seeds{First: 1, Last: uint64(cmp.Or(o.Seeds, usualSeeds(o)))}
	return s, nil
}

func usualSeeds(o Options) int {
	switch {
	case o.Backend != nil:
		return 3
	case testing.Short() || racing():
		return 20
	}
	return 200
}

func racing() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func waive(w *workloads.Workload, properties []history.Property) error {
	for _, p := range properties {
		if known := slices.Concat(w.Promises, w.Measured); !slices.Contains(known, p) {
			return suggest.Unknown("property", p, known)
		}
		w.Promises = slices.DeleteFunc(w.Promises, func(promise history.Property) bool { return promise == p })
		w.Measured = append(w.Measured, p)
	}
	if len(w.Promises) == 0 {
		return errors.New("every promise is waived, so nothing would be tested")
	}
	return nil
}
