package register

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/registertest"
)

// story reads steps such as "1 invoke write 5" and "1 ok write 5 :version 2",
// which are separated by semicolons. The type "did" stands for invoke, then ok.
func story(t *testing.T, steps string) *history.History {
	t.Helper()
	var text strings.Builder
	for step := range strings.SplitSeq(steps, ";") {
		words := strings.SplitN(strings.TrimSpace(step), " ", 4)
		types := []string{words[1]}
		if words[1] == "did" {
			types = []string{"invoke", "ok"}
		}
		for _, typ := range types {
			fmt.Fprintf(&text, "{:process %s :type :%s :f :%s :value %s}\n", words[0], typ, words[2], words[3])
		}
	}
	h, err := history.Read(strings.NewReader(text.String()), "story")
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func TestStories(t *testing.T) {
	const same = "same"
	for _, c := range []struct {
		name, steps string
		options     Options
		// These are the kinds of violation that each model finds, if any.
		linearizable, zookeeper string
	}{
		{name: "an empty register reads as null", steps: "1 did read nil; 1 did write 1; 2 did read 1"},
		{name: "null is not a wildcard", steps: "1 did write 1; 2 did read nil", linearizable: "stale-read"},
		{name: "an initial value", steps: "1 did cas [0 1]", options: Options{Initial: "0"}},
		{name: "no initial value", steps: "1 did cas [0 1]", linearizable: "unwritten-value", zookeeper: same},
		{name: "a failed write did not happen", steps: "1 invoke write 1; 1 fail write 1; 2 did read 1", linearizable: "unwritten-value", zookeeper: same},
		{name: "a failed cas says nothing", steps: "1 did write 1; 1 invoke cas [1 2]; 1 fail cas [1 2]; 1 did read 1"},
		{name: "an unknown write may land much later", steps: "1 invoke write 1; 1 info write 1; 1 did write 2; 1 did read 2; 1 did read 1"},
		{name: "but only once", steps: "1 invoke write 1; 2 did read 1; 2 did write 2; 2 did read 1", linearizable: "stale-read", zookeeper: "session-went-back"},
		{name: "a read from the future", steps: "1 did read 1; 2 did write 1", linearizable: "future-read", zookeeper: same},
		{name: "a lost update", steps: "1 did write 1; 1 invoke cas [1 2]; 2 did cas [1 3]; 1 ok cas [1 2]", linearizable: "lost-update", zookeeper: same},
		{name: "another session lags, even after a sync", steps: "1 did write 1; 1 did write 2; 2 did sync-read 1", linearizable: "stale-read"},
		{name: "a session misses its own write", steps: "1 did write 1; 1 did write 2; 1 did read 1", linearizable: "stale-read", zookeeper: "session-went-back"},
		{name: "a new session reads older state", steps: "1 did write 1 :session 7; 1 did write 2 :session 7; 1 did read 1 :session 8", linearizable: "stale-read"},
		{name: "a session spans processes", steps: "1 did write 1; 1 did write 2 :session 7; 2 did read 1 :session 7", linearizable: "stale-read", zookeeper: "session-went-back"},
		{name: "a cas is never stale", steps: "1 did write 1; 1 did write 2; 2 did cas [1 3]", linearizable: "stale-read", zookeeper: same},
		{name: "what one session saw had been written", steps: "1 invoke write 1; 2 did read 1; 3 did write 2; 3 did read 1", linearizable: "stale-read", zookeeper: "session-went-back"},
		{name: "keys are independent", steps: "1 did write 1 :key :a; 1 did read nil :key :b; 1 did read 1 :key :a"},
		{name: "other operations are ignored", steps: "1 did write 1; 1 did add 5; 1 did read 1"},
		{name: "versions may start anywhere", steps: "1 did write 1 :version 40; 1 did write 1 :version 41"},
		{name: "unless told", steps: "1 did write 1 :version 40", options: Options{InitialVersion: new(int64(0))}, linearizable: "unexplained-version", zookeeper: same},
		{name: "a write raises the first version", steps: "1 did write 1 :version 3", options: Options{InitialVersion: new(int64(3))}, linearizable: "wrong-version", zookeeper: same},
		{name: "a version made twice", steps: "1 invoke write 1; 2 did write 2 :version 1; 1 ok write 1 :version 1", linearizable: "same-version", zookeeper: same},
		{name: "a version skipped", steps: "1 did write 1 :version 1; 1 did write 2 :version 3", linearizable: "unexplained-version", zookeeper: same},
		{name: "by an unknown write", steps: "1 did write 1 :version 1; 2 invoke write 9; 1 did write 2 :version 3"},
		{name: "that began too late", steps: "1 did write 1 :version 1; 1 did write 2 :version 3; 2 invoke write 9", linearizable: "unexplained-version", zookeeper: same},
		{name: "a vast gap", steps: "1 did write 1 :version -9223372036854775807; 1 did write 2 :version 9223372036854775807", linearizable: "unexplained-version", zookeeper: same},
		{name: "unknown cas in a row", steps: "1 did write 1 :version 1; 2 invoke cas [2 3]; 3 invoke cas [1 2]; 4 invoke cas [1 4]; 1 did read 3 :version 3"},
		{name: "that do not meet", steps: "1 did write 1 :version 1; 2 invoke cas [2 3]; 3 invoke cas [5 2]; 4 invoke cas [1 4]; 1 did read 3 :version 3", linearizable: "unexplained-version", zookeeper: same},
		{name: "a missing node has no version", steps: "1 did write 1 :version 0; 1 did write 1 :version 1; 2 did read nil", linearizable: "stale-read"},
		{name: "repeated values", steps: "1 invoke write 1; 2 invoke write 1; 3 did read 1; 3 did write 2; 3 did read 1; 3 did write 2; 3 did read 1", linearizable: "no-order", zookeeper: same},
	} {
		t.Run(c.name, func(t *testing.T) {
			if c.zookeeper == same {
				c.zookeeper = c.linearizable
			}
			h := story(t, c.steps)
			for i, check := range []checker.Func{Linearizable(c.options), ZooKeeper(c.options)} {
				f, alone := judge(check, h), &checker.Findings{Effort: checker.Effort{PorcupineAlone: true}}
				check(h, alone)
				got := ""
				for _, v := range f.Violations {
					got += v.Kind
					t.Log(v.Explanation)
				}
				if want := []string{c.linearizable, c.zookeeper}[i]; got != want || len(f.Doubts) > 0 || alone.Verdict() != f.Verdict() {
					t.Errorf("model %d: want %q, got %+v, and from Porcupine alone %+v", i, want, f, alone)
				}
			}
		})
	}
}

func TestAViolationNamesTheOperationsThatContradictEachOther(t *testing.T) {
	h := story(t, "1 did write 1 :key :a; 2 did write 7 :key :b; 1 did write 2 :key :a :time 2500000000; 3 did read 2 :key :a; 3 did read 1 :key :a")
	v := judge(Linearizable(Options{}), h).Violations[0]
	const want = `Key "a": The read of 1 by process 3 (lines 9-10) saw a value that was gone. It was last written by the write of 1 by process 1 (lines 1-2), ` +
		`and then overwritten by the write of 2 by process 1 (lines 5-6, 2.5000 s to 2.5000 s), which had ended before the read of 1 by process 3 began.`
	if v.Explanation != want || fmt.Sprint(v.Events) != "[0 1 4 5 8 9]" {
		t.Errorf("got %+v", v)
	}
}

func TestMalformedValuesNeverPass(t *testing.T) {
	for _, steps := range []string{"1 did cas 3", "1 invoke cas [1 2 3]", "1 invoke write 1; 1 ok write 2"} {
		h := story(t, steps)
		if f := judge(Linearizable(Options{}), h); f.Verdict() != history.Unknown || Validate(h) == nil {
			t.Errorf("%s: got %+v and %v", steps, f, Validate(h))
		}
	}
}

func TestHardHistoriesAreDecidedWithoutASearch(t *testing.T) {
	for _, shape := range []registertest.Shape{
		{Clients: 5, Unknown: 0.02, Values: 5, Versions: 1},
		{Clients: 50, Unknown: 0.3, Values: 5, Versions: 1},
		{Clients: 50, Unknown: 0.3, Versions: 1},
		{Clients: 50, Unknown: 0.3},
		{Clients: 50, Unknown: 0.3, Stale: true},
		{Clients: 50, Unknown: 0.3, Stale: true, Values: 5, Versions: 1},
	} {
		shape.Ops = 5000
		h := registertest.Generate(shape, rand.New(rand.NewPCG(1, 0)))
		check := Linearizable(Options{})
		if shape.Stale {
			check = ZooKeeper(Options{})
		}
		if f := judge(check, h); f.Verdict() != history.Passed || !decidedDirectly(t, h, shape.Stale) {
			t.Errorf("%+v, valid: got %+v", shape, f)
		}
		registertest.Rewind(h)
		if f := judge(Linearizable(Options{}), h); f.Verdict() != history.Failed || len(f.Violations[0].Events) > 12 {
			t.Errorf("%+v, broken: got %+v", shape, f)
		}
	}
}

func TestRepeatedValuesAreSearchedUnderTheBudget(t *testing.T) {
	h := registertest.Generate(registertest.Shape{Ops: 3000, Clients: 20, Values: 5, Unknown: 0.02}, rand.New(rand.NewPCG(1, 0)))
	if f := judge(Linearizable(Options{}), h); f.Verdict() != history.Passed {
		t.Errorf("got %+v", f)
	}
	f := &checker.Findings{Effort: checker.Effort{Budget: 100}}
	Linearizable(Options{})(h, f)
	if f.Verdict() != history.Unknown || !strings.Contains(f.Doubts[0].Reason, "record a version") {
		t.Errorf("with a small budget: got %+v", f)
	}
}

func TestViewDrawsTheKeyThatBroke(t *testing.T) {
	h := story(t, `1 did write "fine" :key :a; 1 did write "older" :key :b; 1 did write "newer" :key :b; 1 did read "older" :key :b`)
	for want, violations := range map[string][]history.Violation{"fine": nil, "older": judge(ZooKeeper(Options{}), h).Violations} {
		var page strings.Builder
		if err := View(&page, h, violations); err != nil || !strings.Contains(page.String(), `write of \"`+want) {
			t.Errorf("the page lacks the write of %s (%v)", want, err)
		}
	}
}

func TestViewAllowsStaleReadsUnlessTheyAreTheViolation(t *testing.T) {
	h := story(t, "1 did write 1 :version 5; 1 did write 2 :version 6; 2 did read 1 :version 5")
	for want, violations := range map[bool][]history.Violation{true: nil, false: judge(Linearizable(Options{}), h).Violations} {
		var page strings.Builder
		if err := View(&page, h, violations); err != nil || strings.Contains(page.String(), `{"Index":2,`) != want {
			t.Errorf("want the stale read in a valid order: %v (%v)", want, err)
		}
	}
}
