package nemesis

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/history"
)

func someOptions() []history.Options {
	second := history.Duration(time.Second)
	return []history.Options{
		{}, {Servers: 1, Clients: 1}, {Servers: 5, Clients: 20}, {Duration: second}, {Duration: second / 1000},
		{MaxOutage: second / 2}, {SessionTimeout: 40 * second}, {SessionTimeout: second / 2, Duration: 600 * second},
	}
}

func generate(t *testing.T, seed uint64, o history.Options) Plan {
	t.Helper()
	plan, err := Generate("lock/fast", seed, WithDefaults(o))
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func TestGeneratedPlansAreValidAndSurviveTheirFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "plan.json")
	for _, o := range someOptions() {
		for seed := range uint64(40) {
			plan := generate(t, seed, o)
			if err := os.WriteFile(path, plan.Text(), 0o600); err != nil {
				t.Fatal(err)
			}
			if read, err := ReadFile(path, nil); err != nil || !reflect.DeepEqual(read, generate(t, seed, o)) {
				t.Fatalf("%v; wrote\n%s\nand read\n%s", err, plan.Text(), read.Text())
			}
		}
	}
}

func TestOverlappingFaultsStayWithinTheMaxOutageAndAGapFollows(t *testing.T) {
	for _, o := range someOptions() {
		for seed := range uint64(300) {
			plan := generate(t, seed, o)
			if len(plan.Faults) == 0 {
				t.Fatalf("seed %d with %+v has no fault", seed, o)
			}
			start, end := plan.Faults[0].At.D(), plan.Faults[0].At.D()
			for _, f := range plan.Faults {
				if f.At.D() >= end+recovery-time.Millisecond {
					start = f.At.D()
				}
				if end = max(end, f.End()); end-start > plan.Options.MaxOutage.D()+time.Millisecond {
					t.Fatalf("an outage from %v to %v in\n%s", start, end, plan.Text())
				}
			}
		}
	}
}

func TestSeedsChooseAmongTheKindsAllowed(t *testing.T) {
	seen, fewest, most := map[Kind]bool{}, len(Kinds()), 0
	for seed := range uint64(200) {
		inPlay := map[Kind]bool{}
		for _, f := range generate(t, seed, history.Options{}).Faults {
			seen[f.Kind], inPlay[f.Kind] = true, true
		}
		fewest, most = min(fewest, len(inPlay)), max(most, len(inPlay))
	}
	if len(seen) != len(Kinds()) || fewest > 2 || most < 10 {
		t.Errorf("%d kinds were seen, %d to %d in a plan", len(seen), fewest, most)
	}
	one := generate(t, 1, history.Options{Faults: []string{"Pause", " crash"}}).Faults
	if other := generate(t, 1, history.Options{Faults: []string{"crash", "pause"}}).Faults; !slices.Equal(one, other) {
		t.Error("the spelling and order of the kinds changed the plan")
	}
	if slices.ContainsFunc(one, func(f Fault) bool { return f.Kind != Pause && f.Kind != Crash }) {
		t.Errorf("a kind that was not allowed is among %v", one)
	}
	if none := generate(t, 1, history.Options{Faults: []string{NoFaults}}).Faults; len(none) > 0 {
		t.Errorf("none gave %v", none)
	}
}

func TestHalfThePausesAimAtTheHolder(t *testing.T) {
	var aimed, all int
	for seed := range uint64(100) {
		for _, f := range generate(t, seed, history.Options{Faults: []string{"pause"}}).Faults {
			if all++; f.Client == Holder {
				aimed++
			}
		}
	}
	if share := float64(aimed) / float64(all); share < 0.45 || share > 0.55 {
		t.Errorf("%d of %d", aimed, all)
	}
}
