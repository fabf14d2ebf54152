package checker

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/zkhavoc/zkhavoc/history"
)

// change finds a cell holding from, and leaves it holding to.
type change struct{ from, to int }

const whatever = -1

func cell() Model[int, change] {
	return Model[int, change]{
		Step: func(s int, c change) (int, bool) {
			return c.to, c.from == whatever || s == whatever || s == c.from
		},
		Unsure:   func() int { return whatever },
		ReadOnly: func(c change) bool { return c.from == c.to },
	}
}

func write(v int) change { return change{whatever, v} }
func read(v int) change  { return change{v, v} }

// inTurn returns calls that follow one another.
func inTurn(changes ...change) []Call[change] {
	calls := make([]Call[change], len(changes))
	for i, c := range changes {
		calls[i] = Call[change]{Op: c, Invoke: 2 * i, Return: 2*i + 1}
	}
	return calls
}

// randomCalls returns calls that are valid, unless a value has been changed by chance.
func randomCalls(random *rand.Rand) []Call[change] {
	n, reach, state := 1+random.IntN(30), 1+random.IntN(5), 0
	calls := make([]Call[change], n)
	for i := range calls {
		c := [...]change{read(state), read(state), write(random.IntN(3)), {state, random.IntN(3)}}[random.IntN(4)]
		calls[i] = Call[change]{Op: c, Invoke: (10+i-random.IntN(reach))*100 + i, Return: (10+i+random.IntN(reach))*100 + 50 + i}
		if random.IntN(8) == 0 {
			calls[i].Return = Never
		}
		if calls[i].Return != Never || random.IntN(2) == 0 {
			state = c.to
		}
		if random.IntN(12) == 0 {
			state = random.IntN(3)
		}
	}
	slices.SortFunc(calls, func(a, b Call[change]) int { return a.Invoke - b.Invoke })
	return calls
}

func plainVerdict(calls []Call[change]) history.Verdict {
	ops := make([]porcupine.Operation, len(calls))
	for i, c := range calls {
		ops[i] = porcupine.Operation{Input: c, Call: int64(c.Invoke), Return: int64(c.Return)}
	}
	if porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return 0 },
		Step: func(s, input, _ any) (bool, any) {
			c := input.(Call[change])
			if c.Op.from == whatever || c.Op.from == s {
				return true, c.Op.to
			}
			return c.Return == Never, s
		},
	}, ops) {
		return history.Passed
	}
	return history.Failed
}

func TestEverySearchAgreesWithPlainPorcupine(t *testing.T) {
	verdicts := map[history.Verdict]int{}
	blind := cell()
	blind.Unsure, blind.ReadOnly = nil, nil
	for seed := range uint64(4000) {
		random := rand.New(rand.NewPCG(seed, 0))
		calls, size := randomCalls(random), 1+random.IntN(12)
		want := plainVerdict(calls)
		verdicts[want]++
		for name, out := range map[string]Outcome{
			"whole":               Search(cell(), calls, 0),
			"guided":              guidedSearch(cell().complete(), calls, 0),
			"in pieces":           decide(cell().complete(), calls, DefaultBudget, size),
			"in pieces, no hints": decide(blind.complete(), calls, DefaultBudget, size),
		} {
			if out.Verdict != want {
				t.Fatalf("seed %d, %s: got %s, want %s for %v", seed, name, out.Verdict, want, calls)
			}
		}
		if want == history.Passed {
			continue
		}
		culprits := Culprits(cell(), calls, Decide(cell(), calls, 0).Stuck)
		for i := range calls {
			if !slices.Contains(culprits, i) && calls[i].Invoke > calls[culprits[0]].Return {
				calls[i].Return = Never
			}
		}
		if len(culprits) > 1 && guidedSearch(cell().complete(), calls, 0).Verdict != history.Failed {
			t.Fatalf("seed %d: the culprits %v do not contradict each other", seed, culprits)
		}
	}
	if verdicts[history.Passed] < 400 || verdicts[history.Failed] < 400 {
		t.Errorf("the histories are too much alike: %v", verdicts)
	}
}

func TestAnExhaustedBudgetIsUnknownAndRepeatable(t *testing.T) {
	var calls []Call[change]
	for i := range 24 {
		calls = append(calls, Call[change]{Op: write(i), Invoke: i, Return: 100 + i})
	}
	calls = append(calls, Call[change]{Op: read(99), Invoke: 200, Return: 201})
	for _, effort := range []Effort{{Budget: 10_000}, {Budget: 10_000, PorcupineAlone: true}} {
		first := Consult(effort, cell(), calls)
		if again := Consult(effort, cell(), calls); first.Verdict != history.Unknown || first != again {
			t.Errorf("%+v: got %+v, then %+v", effort, first, again)
		}
	}
}

func TestTheBudgetBoundsComparisonsAndAHashSparesThem(t *testing.T) {
	// Each order of the same calls leads to a state of its own.
	var calls []Call[int]
	for digit := range 8 {
		calls = append(calls, Call[int]{Op: 1 + digit, Invoke: digit, Return: 100 + digit})
	}
	calls = append(calls, Call[int]{Op: 0, Invoke: 200, Return: 201})
	const budget = 2_000_000
	comparisons := 0
	model := Model[int, int]{
		Step:  func(s, digit int) (int, bool) { return 10*s + digit, digit != 0 },
		Equal: func(a, b int) bool { comparisons++; return a == b },
	}
	if out := Search(model, calls, budget); out.Verdict != history.Unknown || comparisons > budget*missesPerStep {
		t.Errorf("with no hash: got %+v after %d comparisons", out, comparisons)
	}
	model.Hash = func(s int) uint64 { return uint64(s) << 16 }
	if out := Search(model, calls, budget); out.Verdict != history.Failed {
		t.Errorf("with a hash: got %+v", out)
	}
}

func TestALongHistoryIsNotUndecidedForItsLength(t *testing.T) {
	var changes []change
	for i := range 10_000 {
		changes = append(changes, write(i%5), read(i%5))
	}
	const budget = 100_000
	calls := inTurn(changes...)
	if out := Decide(cell(), calls, budget); out.Verdict != history.Passed || out.Steps <= budget {
		t.Errorf("valid: got %+v", out)
	}
	calls[19_001].Op = read(3)
	out := Decide(cell(), calls, budget)
	if out.Verdict != history.Failed || out.Stuck != 19_001 {
		t.Fatalf("with a wrong read: got %+v", out)
	}
	if culprits := Culprits(cell(), calls, out.Stuck); !slices.Equal(culprits, []int{19_000, 19_001}) {
		t.Errorf("got the culprits %v, want the read and the write before it", culprits)
	}
}

func TestVerifyRefusesEveryKindOfWrongOrder(t *testing.T) {
	calls := append(inTurn(write(1), read(1), write(1)), Call[change]{Op: write(2), Invoke: 10, Return: Never})
	for name, c := range map[string]struct {
		order []int32
		want  bool
	}{
		"without the unknown call": {[]int32{0, 1, 2}, true},
		"with the unknown call":    {[]int32{0, 1, 2, 3}, true},
		"a call missing":           {[]int32{0, 1}, false},
		"a call twice":             {[]int32{0, 1, 2, 2}, false},
		"against time":             {[]int32{0, 2, 1}, false},
		"unknown call too early":   {[]int32{3, 0, 1, 2}, false},
	} {
		if got := Verify(cell(), calls, c.order, nil); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
	stale := inTurn(write(1), read(0))
	if Verify(cell(), stale, []int32{0, 1}, cell().ReadOnly) {
		t.Error("accepted an order that the model refuses")
	}
	if Verify(cell(), stale, []int32{1, 0}, nil) || !Verify(cell(), stale, []int32{1, 0}, cell().ReadOnly) {
		t.Error("a read may go before its invocation only if it is early")
	}
}

func TestViewKeepsDescriptionsAsTextAndStaysSmall(t *testing.T) {
	model := cell()
	model.Describe = func(change) string { return "</script><b>op" }
	model.DescribeState = func(int) string { return "<img src=x>" }
	var page strings.Builder
	if err := ViewAround(&page, model, inTurn(slices.Repeat([]change{write(1), read(1)}, 5000)...), 15_000); err != nil {
		t.Fatal(err)
	}
	for _, markup := range []string{"</script><b>", "<img src=x", `\u003cimg`} {
		if strings.Contains(page.String(), markup) {
			t.Errorf("the page holds %s", markup)
		}
	}
	if !strings.Contains(page.String(), "earlier history left out") || page.Len() > 300_000 {
		t.Errorf("want a short stretch, got %d bytes", page.Len())
	}
}
