package harness_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/zkhavoc/zkhavoc/docker/dockertest"
	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
	"github.com/zkhavoc/zkhavoc/sim"
	"github.com/zkhavoc/zkhavoc/workloads"
)

func simulator(t *testing.T, more ...*workloads.Workload) harness.InProcess {
	return harness.InProcess{Backend: sim.Virtual(t), Catalog: append(workloads.Builtin(), more...), Repeatable: true}
}

func planOf(t testing.TB, recipe string, seed uint64, o history.Options) nemesis.Plan {
	t.Helper()
	plan, err := nemesis.Generate(recipe, seed, nemesis.WithDefaults(o))
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func faults(kinds ...string) history.Options { return history.Options{Faults: kinds} }

// mistake is what a recipe that is not sound must be caught as.
type mistake struct {
	caughtAs []history.Property
	// needsFault says that it passes without any.
	needsFault bool
}

func mistakes() map[string]mistake {
	as := func(p ...history.Property) []history.Property { return p }
	return map[string]mistake{
		"lock/fast":                    {as(history.MutualExclusion), true},
		"flawed/lock-retry-create":     {as(history.Progress, history.NoOrphans), true},
		"flawed/lock-lost-wakeup":      {as(history.Progress), false},
		"flawed/lock-no-recheck":       {as(history.LiveExclusion), false},
		"flawed/lock-blind-unlock":     {as(history.Ownership), true},
		"flawed/lock-document-counter": {as(history.MutualExclusion, history.Progress), true},
		"flawed/id-read-then-write":    {as(history.Unique), false},
		"flawed/id-parent-recreated":   {as(history.Unique), false},
		"flawed/config-torn":           {as(history.AtomicView), false},
		"flawed/config-deaf":           {as(history.Convergence), true},
		"flawed/naming-node-exists":    {as(history.Convergence), true},
		"peer/go-zookeeper-lock":       {as(history.Progress), true},
	}
}

func TestSoundRecipesPassAndRepeatExactly(t *testing.T) {
	runner := simulator(t)
	for _, w := range runner.Catalog {
		if _, flawed := mistakes()[w.Name]; flawed || w.RealTime {
			continue
		}
		for seed := range (harness.Seeds{First: 1, Last: 8}).All() {
			job := harness.Job{Plan: planOf(t, w.Name, seed, history.Options{})}
			r := runner.Run(t.Context(), job)
			if r.Verdict != history.Passed {
				t.Errorf("%+v", r)
			}
			if seed <= 2 && runner.Run(t.Context(), job).Digest != r.Digest {
				t.Errorf("%s, seed %d: a second run had another history", w.Name, seed)
			}
		}
	}
}

func TestEveryMistakeIsCaughtAndShrinks(t *testing.T) {
	runner := simulator(t)
	for recipe, m := range mistakes() {
		t.Run(recipe, func(t *testing.T) {
			var plan nemesis.Plan
			var violation history.Violation
			caught := errors.New("caught")
			if err := harness.Sweep(t.Context(), runner, 1, func(yield func(harness.Job) bool) {
				for seed := uint64(1); seed <= 200 && yield(harness.Job{Plan: planOf(t, recipe, seed, history.Options{})}); {
					seed++
				}
			}, func(job harness.Job, r *history.Result) error {
				i := slices.IndexFunc(r.Violations, func(v history.Violation) bool { return slices.Contains(m.caughtAs, v.Property) })
				if i < 0 {
					return nil
				}
				plan, violation = job.Plan, r.Violations[i]
				return caught
			}); !errors.Is(err, caught) {
				t.Fatalf("not caught as %v in 200 seeds: %v", m.caughtAs, err)
			}
			small, err := harness.Shrinker{Runner: runner, Trials: 4, Retries: 3}.Shrink(t.Context(), plan, violation)
			r := runner.Run(t.Context(), harness.Job{Plan: small})
			if err != nil || len(small.Faults) > 3 || small.Seed != plan.Seed || !slices.ContainsFunc(r.Violations, violation.SameKind) {
				t.Errorf("%v; %s shrank to\n%s\nwhich gives %+v", err, violation.Kind, small.Text(), r)
			}
			if r := runner.Run(t.Context(), harness.Job{Plan: planOf(t, recipe, plan.Seed, faults("none"))}); m.needsFault && r.Verdict != history.Passed {
				t.Errorf("without faults: %+v", r)
			}
		})
	}
}

// The leader is frozen with the waiter's node at the head, and thaws just as the
// waiter, whose session the others have expired, knocks again.
func TestAWaiterTakesNoGrantFromADeposedLeader(t *testing.T) {
	runner := simulator(t)
	for seed := range (harness.Seeds{First: 1, Last: 30}).All() {
		plan := planOf(t, "lock/fast", seed, history.Options{Duration: seconds(12), Clients: 3})
		plan.Faults = []nemesis.Fault{
			{At: seconds(1), Kind: nemesis.Reset, Client: nemesis.Waiter, For: seconds(8)},
			{At: seconds(2), Kind: nemesis.ServerPause, For: seconds(7.3 + float64(seed%5)/3)},
		}
		if r := runner.Run(t.Context(), harness.Job{Plan: plan}); r.Verdict != history.Passed {
			t.Errorf("%+v", r)
		}
	}
}

func TestTheMainJobOnContainers(t *testing.T) {
	runner := harness.InProcess{Backend: dockertest.Backend(t), Catalog: workloads.Builtin()}
	for i, recipe := range []string{"lock/stable", "lock/fenced", "id/sequential", "config/atomic", "store/register"} {
		plan := planOf(t, recipe, uint64(i+1), history.Options{Duration: seconds(8), SessionTimeout: seconds(2), RegistryTTL: seconds(10)})
		if r := runner.Run(t.Context(), harness.Job{Plan: plan}); r.Verdict != history.Passed {
			t.Errorf("%+v", r)
		}
	}
	plan := planOf(t, "lock/fast", 1, history.Options{Duration: seconds(6), SessionTimeout: seconds(2)})
	plan.Faults = []nemesis.Fault{{At: seconds(1), Kind: nemesis.Pause, For: seconds(4.5), Client: nemesis.Holder}}
	r := runner.Run(t.Context(), harness.Job{Plan: plan})
	if len(r.Violations) != 2 || !r.Broke(history.NoLostUpdate) || !strings.Contains(r.Violations[0].Explanation, "both sold ticket") {
		t.Errorf("a paused holder: %+v", r)
	}
}
