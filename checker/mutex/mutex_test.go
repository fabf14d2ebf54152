package mutex

import (
	"flag"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

var histories = flag.Int("histories", 5000, "how many random histories the agreement test checks")

// story reads steps such as "1A" and "1r": a process, then a capital for the
// invocation of an acquire or release, a small letter for its ok, or x for its fail.
func story(steps string) *history.History {
	h, doing := &history.History{}, map[byte]string{}
	for step := range strings.FieldsSeq(steps) {
		e := history.Event{Process: history.Process(step[0] - '0'), Type: history.OK, Key: step[2:]}
		switch step[1] {
		case 'A':
			e.Type, doing[step[0]] = history.Invoke, history.OpAcquire
		case 'R':
			e.Type, doing[step[0]] = history.Invoke, history.OpRelease
		case 'x':
			e.Type = history.Fail
		}
		e.F = doing[step[0]]
		h.Events = append(h.Events, e)
	}
	return h
}

func TestStories(t *testing.T) {
	for steps, want := range map[string]string{
		"1A 1a 2A 1R 2a 1r":       "",
		"1A 1a 2A 2x":             "",
		"1Ap 1ap 2Aq 2aq":         "",
		"1A 1a 1R 2A 2a":          "",
		"1A 2A 2a 2R 2r":          "",
		"1A 1a 2A 2a":             "two-holders",
		"1A 1a 1R 1x 2A 2a":       "two-holders",
		"1A 1a 1R 2A 2a 3A 3a":    "two-holders",
		"1R 1r":                   "release-of-free-lock",
		"1A 1a 1R 1r 1R 1r 2A 2a": "release-of-free-lock",
	} {
		var f checker.Findings
		Linearizable(story(steps), &f)
		got := ""
		for _, v := range f.Violations {
			got += v.Kind
		}
		if got != want || len(f.Doubts) > 0 {
			t.Errorf("%s: want %q, got %+v", steps, want, f)
		}
	}
}

// randomCalls returns calls that mostly take turns, in the order invoked.
func randomCalls(random *rand.Rand) []call {
	calls := make([]call, 1+random.IntN(16))
	acquire, reach := false, 1+random.IntN(8)
	for i := range calls {
		acquire = acquire == (random.IntN(5) == 0)
		calls[i] = call{Op: acquire, Invoke: 100 * i, Return: 100*(i+random.IntN(reach)) + 1 + i}
		if random.IntN(6) == 0 {
			calls[i].Return = checker.Never
		}
	}
	return calls
}

func TestAgreesWithPorcupine(t *testing.T) {
	valid := 0
	for seed := range *histories {
		calls := randomCalls(rand.New(rand.NewPCG(uint64(seed), 0)))
		order, stuck := alternate(calls)
		want := checker.Search(model(), calls, 0).Verdict
		if stuck < 0 != (want == history.Passed) || stuck < 0 && !checker.Verify(model(), calls, order, nil) {
			t.Fatalf("seed %d: Porcupine says %s, but got %v and %d for %v", seed, want, order, stuck, calls)
		}
		if stuck < 0 {
			valid++
		}
	}
	if valid < *histories/10 || valid > *histories*9/10 {
		t.Errorf("the histories are too much alike: %d are valid", valid)
	}
}

func BenchmarkAMillionOperations(b *testing.B) {
	h := story(strings.Repeat("1A 2A 1a 1R 2a 1r 2R 2r ", 250_000))
	for b.Loop() {
		var f checker.Findings
		if Linearizable(h, &f); f.Verdict() != history.Passed {
			b.Fatal(f)
		}
	}
}
