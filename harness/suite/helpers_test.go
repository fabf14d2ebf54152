package suite_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/harness/suite"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/workloads"
)

const pausePlan = `{"recipe": "lock/fast", "seed": 9, "options": {"duration": "8s"}, "faults": [{"at": "1s", "kind": "pause", "for": "6s"}]}`

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		ok(t, err)
		return value
	}
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got the error %v, want one with %q", err, part)
	}
}

func loader() suite.Loader {
	return suite.Loader{Catalog: workloads.Builtin(), Backends: []string{"sim", "docker", "local"}}
}

// load reads a suite that has pause.json and driven.json beside it.
func load(t testing.TB, text string) (*suite.Definition, error) {
	dir := t.TempDir()
	driven := strings.Replace(pausePlan, `"duration"`, `"driver": "./stranger", "duration"`, 1)
	for name, content := range map[string]string{"s.yaml": text, "pause.json": pausePlan, "driven.json": driven} {
		ok(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666))
	}
	return loader().Load(filepath.Join(dir, "s.yaml"))
}

// choose selects the whole suite on 4 January 2027, unless by says otherwise.
func choose(t testing.TB, d *suite.Definition, by suite.Selection) *history.Suite {
	t.Helper()
	if by.Date.IsZero() {
		by.Date = time.Date(2027, 1, 4, 0, 0, 0, 0, time.UTC)
	}
	if by.Shard.Of == 0 {
		by.Shard = history.Shard{Index: 1, Of: 1}
	}
	by.Place = func(*history.CaseSpec) (bool, error) { return true, nil }
	return must(d.Select(by))(t)
}

func suiteOf(t testing.TB, text string, by suite.Selection) *history.Suite {
	t.Helper()
	return choose(t, must(load(t, text))(t), by)
}

func shard(i, n int) suite.Selection { return suite.Selection{Shard: history.Shard{Index: i, Of: n}} }

// stage stands in for the backends. Outcome returns "", "unknown", "error", or
// the properties that break.
type stage struct {
	outcome func(job harness.Job) string
	// A simulated run takes so long, and a real one 100 times that.
	takes time.Duration

	mu sync.Mutex
	// log has "backend recipe seed" for each run, in the order begun.
	log           []string
	busy, crowded int
}

type stagedRunner struct {
	*stage
	backend string
}

func (s stagedRunner) Run(_ context.Context, job harness.Job) history.Result {
	takes, weight := s.takes, 1
	if s.backend != "sim" {
		takes, weight = 100*s.takes, 1000
	}
	s.mu.Lock()
	s.log = append(s.log, fmt.Sprint(s.backend, " ", job.Plan.Recipe, " ", job.Plan.Seed))
	if s.busy += weight; s.busy > 1000 {
		s.crowded++
	}
	s.mu.Unlock()
	time.Sleep(takes)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.busy -= weight
	r := history.Result{
		Format: history.Format, Recipe: job.Plan.Recipe, Backend: s.backend, Seed: job.Plan.Seed, Verdict: history.Passed,
		Faults: len(job.Plan.Faults), Digest: job.Plan.Digest(), WallS: takes.Seconds(), LatencyS: takes.Seconds(), Reproduce: job.Reproduce,
	}
	outcome := ""
	if s.outcome != nil {
		outcome = s.outcome(job)
	}
	switch outcome {
	case "":
	case "error":
		return job.Failed(s.backend, os.ErrClosed)
	case "unknown":
		r.Verdict = history.Unknown
	default:
		for _, name := range strings.Fields(outcome) {
			property, kind, _ := strings.Cut(name, "/")
			r.Verdict, r.Violations = history.Failed, append(r.Violations, history.Violation{Property: history.Property(property), Kind: kind})
		}
	}
	if job.Keep == harness.KeepAll || job.Keep == harness.KeepFailures && r.Verdict != history.Passed {
		r.Dir = job.Dir
		_ = os.MkdirAll(job.Dir, 0o777)
		_ = os.WriteFile(filepath.Join(job.Dir, harness.PlanFile), job.Plan.Text(), 0o666)
		if err := harness.WriteJSON(filepath.Join(job.Dir, harness.ResultFile), &r); err != nil {
			return job.Failed(s.backend, err)
		}
	}
	return r
}

func (s *stage) execution() suite.Execution {
	on := func(backend string) suite.Venue {
		if backend == "sim" {
			return suite.Venue{Runner: stagedRunner{s, backend}, Virtual: true, Parallel: 2}
		}
		return suite.Venue{Runner: stagedRunner{s, backend}, Parallel: 1}
	}
	return suite.Execution{
		Venue:     func(c *history.CaseSpec) suite.Venue { return on(c.Backend) },
		Simulator: func(*history.CaseSpec) suite.Venue { return on("sim") },
	}
}

// bySeed gives the outcomes of seeds 1, 2 and so on. Others pass.
func bySeed(outcomes ...string) *stage {
	return &stage{outcome: func(job harness.Job) string {
		if i := job.Plan.Seed - 1; i < uint64(len(outcomes)) {
			return outcomes[i]
		}
		return ""
	}}
}

func runIn(ctx context.Context, t testing.TB, dir string, s *history.Suite, how suite.Execution) (*suite.Folder, error) {
	t.Helper()
	f := must(suite.Begin(dir, s))(t)
	defer func() { ok(t, f.Close()) }()
	return f, f.Run(ctx, how)
}

func run(t testing.TB, s *history.Suite, how suite.Execution) *suite.Folder {
	t.Helper()
	return must(runIn(t.Context(), t, t.TempDir(), s, how))(t)
}
