package workloads_test

import (
	"context"
	"math"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
	"github.com/zkhavoc/zkhavoc/recipes/cache"
	"github.com/zkhavoc/zkhavoc/recipes/session"
	"github.com/zkhavoc/zkhavoc/sim"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// simulate runs the plan of a seed, after any edits.
func simulate(t *testing.T, w *workloads.Workload, seed uint64, o history.Options, edits ...func(*nemesis.Plan)) history.Result {
	t.Helper()
	plan, err := nemesis.Generate(w.Name, seed, nemesis.WithDefaults(o))
	if err != nil {
		t.Fatal(err)
	}
	for _, edit := range edits {
		edit(&plan)
	}
	return harness.InProcess{Backend: sim.Virtual(t), Catalog: workloads.Catalog{w}, Repeatable: true}.Run(t.Context(), harness.Job{Plan: plan})
}

func builtin(t *testing.T, name string) *workloads.Workload {
	t.Helper()
	w, err := workloads.Builtin().Find(name)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func wantPass(t *testing.T, r history.Result) {
	t.Helper()
	if r.Verdict != history.Passed {
		t.Errorf("%s, seed %d: %s %s%s %+v", r.Recipe, r.Seed, r.Verdict, r.Error, r.Reason, r.Violations)
	}
}

func TestAShortRunOfOneClientHasEnoughToJudge(t *testing.T) {
	small := history.Options{Clients: 1, Servers: 1, Duration: history.Duration(20 * time.Second), Faults: []string{"none"}}
	for _, name := range []string{
		"id/sequential", "id/block", "config/atomic", "naming/registry", "cache/node", "cache/children",
		"counter/shared", "queue/fifo", "store/register", "store/multi",
	} {
		wantPass(t, simulate(t, builtin(t, name), 1, small))
	}
}

func TestIDsStayUniqueAtTheEndOfTheSequence(t *testing.T) {
	r := simulate(t, builtin(t, "id/sequential"), 1, history.Options{}, func(p *nemesis.Plan) { p.Sequence = math.MaxInt32 - 50 })
	if wantPass(t, r); r.Reached["end of the sequence counter"] == 0 {
		t.Errorf("the end was not reached: %v", r.Reached)
	}
}

// oneNode reads one key of the configuration. If it is forgetful, it goes on
// showing the first value that it got.
type oneNode struct {
	*session.Session
	node      *cache.Node
	forgetful bool
	values    map[string]string
}

func (r *oneNode) Read(ctx context.Context) (map[string]string, error) {
	entry, err := r.node.Get(ctx)
	if err == nil && (r.values == nil || !r.forgetful) {
		r.values = map[string]string{"url": string(entry.Data)}
	}
	return r.values, err
}

func TestAReaderOfOneNode(t *testing.T) {
	run := func(forgetful bool) history.Result {
		return simulate(t, workloads.ConfigRecipe{
			Name: "one-node", Keys: []string{"url"},
			Open: func(_ context.Context, c *workloads.Client) (workloads.ConfigReader, error) {
				s, err := c.Open()
				if err != nil {
					return nil, err
				}
				return &oneNode{Session: s, node: cache.WatchNode(s, workloads.ConfigPath+"/url"), forgetful: forgetful}, nil
			},
		}.Workload(), 1, history.Options{})
	}
	wantPass(t, run(false))
	if r := run(true); !r.Broke(history.Convergence) {
		t.Errorf("got %+v", r)
	}
}
