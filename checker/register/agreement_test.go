package register

import (
	"flag"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/registertest"
)

var histories = flag.Int("histories", 2000, "how many random histories each agreement test checks")

// small returns a history that plain Porcupine can decide, disturbed or not.
func small(seed int, stale bool) (*history.History, registertest.Shape) {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	pick := func(choices ...float64) float64 { return choices[random.IntN(len(choices))] }
	shape := registertest.Shape{
		Ops: 2 + random.IntN(22), Clients: int(pick(1, 2, 3, 3, 5, 10)), Values: int(pick(0, 0, 2, 3, 8)),
		Unknown: pick(0, 0.1, 0.3, 0.6), Versions: pick(0, 0, 1, 1, 0.6), NoCAS: random.IntN(5) == 0,
		Stale: stale || random.IntN(8) == 0,
	}
	if shape.Unknown > 0.5 || shape.Clients > 5 || stale {
		shape.Ops = min(shape.Ops, 14)
	}
	h := registertest.Generate(shape, random)
	for range random.IntN(3) {
		registertest.Disturb(h, random)
	}
	return h, shape
}

func judge(check checker.Func, h *history.History) *checker.Findings {
	f := &checker.Findings{}
	check(h, f)
	return f
}

func dump(h *history.History) string {
	var text strings.Builder
	_ = h.Write(&text)
	return text.String()
}

func TestAgreesWithPlainPorcupine(t *testing.T) {
	for name, model := range map[string]struct {
		stale  bool
		check  func(Options) checker.Func
		oracle func(*history.History) history.Verdict
	}{
		"linearizable": {false, Linearizable, func(h *history.History) history.Verdict { return registertest.Linearizable(h, 0) }},
		"zookeeper":    {true, ZooKeeper, registertest.ZooKeeper},
	} {
		t.Run(name, func(t *testing.T) {
			const outOfBudget = "too hard for Porcupine alone"
			kinds := map[string]int{}
			for seed := range *histories {
				h, shape := small(seed, model.stale)
				want := model.oracle(h)
				for _, alone := range []bool{false, true} {
					f := &checker.Findings{Effort: checker.Effort{PorcupineAlone: alone}}
					model.check(Options{})(h, f)
					if alone && f.Verdict() == history.Unknown {
						kinds[outOfBudget]++
					} else if f.Verdict() != want {
						t.Fatalf("seed %d, Porcupine alone %v: got %+v, want %s\n%s", seed, alone, f, want, dump(h))
					}
					for _, v := range f.Violations {
						if len(v.Events) == 0 || strings.Contains(v.Explanation, "%!") {
							t.Fatalf("seed %d: badly explained: %+v", seed, v)
						}
						if !alone {
							kinds[v.Kind]++
						}
					}
				}
				kinds[string(want)]++
				if told := shape.Values == 0 && shape.Versions == 0 || everySuccessHasAVersion(h); told && !decidedDirectly(t, h, model.stale) {
					t.Fatalf("seed %d: needed a search, though the history tells its order\n%s", seed, dump(h))
				}
			}
			t.Log(kinds)
			if kinds[outOfBudget] > *histories/5000 {
				t.Errorf("too many were left undecided: %v", kinds)
			}
			if kinds["fail"] < *histories/10 || kinds["pass"] < *histories/10 {
				t.Errorf("the histories are too much alike: %v", kinds)
			}
		})
	}
}

func everySuccessHasAVersion(h *history.History) bool {
	for _, e := range h.Events {
		if e.Type == history.OK && !e.HasVersion {
			return false
		}
	}
	return true
}

func decidedDirectly(t *testing.T, h *history.History, stale bool) bool {
	t.Helper()
	for _, ops := range checker.ByKey(h, Operations()...) {
		r, err := newRegister(h, ops, Options{}, stale)
		if err != nil {
			t.Fatal(err)
		}
		if _, decided := r.directly(); !decided {
			return false
		}
	}
	return true
}
