package harness_test

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/sim"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// BenchmarkDefaultRun is a worker's job in this process, where it can be profiled.
func BenchmarkDefaultRun(b *testing.B) {
	for _, recipe := range []string{"lock/fenced", "lock/document", "config/atomic"} {
		b.Run(recipe, func(b *testing.B) { benchmarkRun(b, recipe) })
	}
}

func benchmarkRun(b *testing.B, recipe string) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	// Virtual time needs a test, and a blank one will do.
	runner := harness.InProcess{Backend: sim.Virtual(new(testing.T)), Catalog: workloads.Builtin(), Repeatable: true}
	var simulated time.Duration
	b.ReportAllocs()
	for seed := uint64(1); b.Loop(); seed++ {
		r := runner.Run(b.Context(), harness.Job{Plan: planOf(b, recipe, seed, history.Options{})})
		if r.Verdict != history.Passed {
			b.Fatalf("%+v", r)
		}
		runtime.GC()
		simulated += time.Duration(r.DurationS * float64(time.Second))
	}
	b.ReportMetric(float64(simulated)/float64(b.Elapsed()), "×real-time")
}
