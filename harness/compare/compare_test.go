package compare

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
	"github.com/zkhavoc/zkhavoc/sim"
	"github.com/zkhavoc/zkhavoc/workloads"
)

func run(t *testing.T, recipes ...string) (*history.Comparison, error) {
	t.Helper()
	study := Study{
		Recipes: recipes, Faults: Faults(), Outages: []time.Duration{time.Second, 6 * time.Second, 14 * time.Second},
		Seeds: harness.Seeds{First: 1, Last: 2}, Options: nemesis.WithDefaults(history.Options{RegistryTTL: history.Duration(10 * time.Second)}),
	}
	return study.Run(t.Context(), harness.InProcess{Backend: sim.Virtual(t), Catalog: workloads.Builtin()}, 1, Observer{})
}

func TestEachModeStopsBeingSafeAtItsOwnTimeout(t *testing.T) {
	c, err := run(t, "lock/fast", "lock/stable", "lock/fenced")
	if err != nil || len(c.Cells) != 36 {
		t.Fatalf("%d cells, %v", len(c.Cells), err)
	}
	for _, cell := range c.Cells {
		unsafe, crashCost := cell.Fault == "pause" && cell.OutageS > 4, 4.0
		if cell.Recipe == "lock/stable" {
			unsafe, crashCost = (cell.Fault == "pause" || cell.Fault == "isolate") && cell.OutageS > 10, 10
		}
		if unsafe != (cell.OverlapRuns == cell.Runs) || unsafe != (cell.OverlapRuns > 0) ||
			(cell.LostUpdates > 0) != (unsafe && cell.Recipe != "lock/fenced") ||
			cell.Fault == "crash" && math.Abs(cell.BlockedS-crashCost) > 1.5 {
			t.Errorf("%+v", cell)
		}
	}
	for i, want := range []string{
		"lock/fast: it had two holders once the holder was paused for 6 s (2 of 2 runs; none at 1 s).",
		"or cut off from the registry too for 14 s (2 of 2 runs; none at 6 s)", "It lost none of",
		"kept every update: lock/fenced, through every outage tried",
	} {
		if !strings.Contains(c.Conclusion[i], want) {
			t.Errorf("%q lacks %q", c.Conclusion[i], want)
		}
	}
}

func TestARecipeThatIsNoLockIsRefused(t *testing.T) {
	if _, err := run(t, "id/sequential"); err == nil || !strings.Contains(err.Error(), "only locks") {
		t.Error(err)
	}
}

func TestIntervalsMatchTheTables(t *testing.T) {
	var twenty []float64
	for i := range 20 {
		twenty = append(twenty, float64(20-i))
	}
	for name, c := range map[string][2]history.Estimate{
		"none of 20": {share(0, 20), {High: 1 - math.Pow(0.025, 1.0/20)}},
		"5 of 10":    {share(5, 10), {Value: 0.5, Low: 0.1871, High: 0.8129}},
		"all of 20":  {share(20, 20), {Value: 1, Low: math.Pow(0.025, 1.0/20), High: 1}},
		"mean":       {mean([]float64{9, 10, 11}), {Value: 10, Low: 10 - 4.3027/math.Sqrt(3), High: 10 + 4.3027/math.Sqrt(3)}},
		"mean of 1":  {mean([]float64{3}), {Value: 3, Low: 3, High: 3}},
		"median":     {median(twenty), {Value: 10.5, Low: 6, High: 15}},
	} {
		if got, want := c[0], c[1]; !(math.Abs(got.Value-want.Value)+math.Abs(got.Low-want.Low)+math.Abs(got.High-want.High) < 1e-3) {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}
