package havoctest_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/havoctest"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/sim"
)

func quick(t *testing.T) havoctest.Options {
	return havoctest.Options{Seeds: 2, Duration: 10 * time.Second, Clients: 3, Dir: t.TempDir()}
}

// fails wants the recipe to fail, with a report that has each of the phrases.
func fails(t *testing.T, recipe havoctest.Recipe, options havoctest.Options, phrases ...string) {
	t.Helper()
	notes, err := havoctest.Try(t, recipe, options)
	if err == nil {
		t.Fatalf("it passed: %q", notes)
	}
	says(t, err.Error()+"\n"+strings.Join(notes, "\n"), phrases...)
}

func says(t *testing.T, report string, phrases ...string) {
	t.Helper()
	t.Log(report)
	for _, phrase := range phrases {
		if !strings.Contains(report, phrase) {
			t.Errorf("the report lacks %q", phrase)
		}
	}
}

// before returns a sound lock that does something before each Lock.
func before(do func(context.Context)) havoctest.Lock {
	return havoctest.Lock{Path: "/job", Open: func(ctx context.Context, c *havoctest.Client) (havoctest.Locker, error) {
		l, err := queueLock(ctx, c)
		lock := l.Lock
		l.Lock = func(ctx context.Context) error { do(ctx); return lock(ctx) }
		return l, err
	}}
}

func soundLock() havoctest.Lock { return havoctest.Lock{Path: "/job", Open: queueLock} }

func libraryLock() havoctest.Lock {
	return havoctest.Lock{Path: "/job", Open: func(_ context.Context, c *havoctest.Client) (havoctest.Locker, error) {
		l := zk.NewLock(c.Conn(), "/job", open)
		return havoctest.Locker{
			Lock:   func(context.Context) error { return l.Lock() },
			Unlock: func(context.Context) error { return l.Unlock() },
		}, nil
	}}
}

func TestAFailureIsShrunkSavedAndRunFirst(t *testing.T) {
	options := havoctest.Options{Seeds: 20, Duration: 20 * time.Second, Faults: []string{"session-kill"}, Dir: t.TempDir()}
	t.Run("found", func(t *testing.T) {
		fails(t, libraryLock(), options, "is broken", "shrunk from", "The plan has 1 fault(s)", options.Dir,
			`ZKHAVOC_PLAN=`, `go test -count=1 -run`)
	})
	options.Faults = []string{"none"}
	t.Run("found again without a search", func(t *testing.T) {
		fails(t, libraryLock(), options, "The saved plan", "attempt 1 of")
	})
	t.Run("run alone", func(t *testing.T) {
		plans, _ := filepath.Glob(filepath.Join(options.Dir, "*.json"))
		t.Setenv("ZKHAVOC_PLAN", strings.Join(plans, ""))
		fails(t, libraryLock(), quick(t), "The saved plan")
	})
	options.Seeds = 1
	t.Run("mended", func(t *testing.T) { havoctest.Run(t, soundLock(), options) })
}

func TestADamagedPlanIsNamed(t *testing.T) {
	options := quick(t)
	if err := os.WriteFile(filepath.Join(options.Dir, "plan.json"), []byte("{\n\"zkhavoc\": 1,,"), 0o666); err != nil {
		t.Fatal(err)
	}
	fails(t, soundLock(), options, "plan.json:2")
}

func TestRequireMakesAPromise(t *testing.T) {
	options := quick(t)
	options.Faults, options.Require, options.Seeds = []string{"pause"}, []history.Property{"mutual-exclusion"}, 20
	options.ShrinkTime = time.Nanosecond
	fails(t, soundLock(), options, "mutual-exclusion is broken", "was paused", "Shrinking ran out of time", "It is saved")
}

func TestTroubleIsNeverAPass(t *testing.T) {
	var mu sync.Mutex
	with := func(open openLock) havoctest.Lock { return havoctest.Lock{Path: "/job", Open: open} }
	for name, c := range map[string]struct {
		recipe func(*testing.T) havoctest.Lock
		says   []string
	}{
		"mutex held across a wait": {func(*testing.T) havoctest.Lock {
			return before(func(context.Context) { mu.Lock(); time.Sleep(time.Second); mu.Unlock() })
		}, []string{"virtual clock stopped", "havoctest_test.go:", "channel of capacity 1", "ZKHAVOC_SEEDS=1 go test"}},
		"panic on a goroutine of its own": {func(*testing.T) havoctest.Lock {
			return before(func(context.Context) { go func() { panic("boom") }() })
		}, []string{"panic: boom", "havoctest_test.go:"}},
		"t.Error in a worker": {func(t *testing.T) havoctest.Lock {
			return before(func(context.Context) { t.Error("my own check") })
		}, []string{"my own check"}},
		"wrong path": {func(*testing.T) havoctest.Lock {
			return havoctest.Lock{Path: "/elsewhere", Open: queueLock}
		}, []string{"inconclusive", "/elsewhere"}},
		"never opens": {func(*testing.T) havoctest.Lock {
			return with(func(context.Context, *havoctest.Client) (havoctest.Locker, error) {
				return havoctest.Locker{}, errors.New("no such tenant")
			})
		}, []string{"progress is broken", "no such tenant"}},
		"no functions": {func(*testing.T) havoctest.Lock {
			return with(func(context.Context, *havoctest.Client) (havoctest.Locker, error) { return havoctest.Locker{}, nil })
		}, []string{"needs Lock and Unlock"}},
		"no path": {func(*testing.T) havoctest.Lock { return havoctest.Lock{Open: queueLock} }, []string{"no ZooKeeper path"}},
	} {
		t.Run(name, func(t *testing.T) { fails(t, c.recipe(t), quick(t), c.says...) })
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	for want, options := range map[string]havoctest.Options{
		`"pause"`:            {Faults: []string{"puase"}},
		"does not measure":   {Require: []history.Property{"unique"}},
		`"ownership"`:        {Waive: []history.Property{"ownerships"}},
		"nothing would be":   {Waive: []history.Property{"live-exclusion", "ownership", "progress", "no-orphans"}},
		"no number of seeds": {Seeds: -1},
	} {
		t.Run(want, func(t *testing.T) { fails(t, soundLock(), options, want) })
	}
}

func TestChanceIsNamedButIsNoFailure(t *testing.T) {
	notes, err := havoctest.Try(t, before(func(context.Context) { time.Sleep(rand.N(time.Millisecond)) }), quick(t))
	if err != nil {
		t.Error(err)
	}
	says(t, strings.Join(notes, "\n"), "not deterministic", "The first difference is event", `{"process":`)
}

func TestAFailureOfChanceIsRetried(t *testing.T) {
	// Half of all runs, whatever their plan, hand out one ID for ever.
	recipe := havoctest.IDs{Open: func(ctx context.Context, c *havoctest.Client) (havoctest.Generator, error) {
		if c.Name == "client-1.0" && rand.N(2) == 0 {
			return havoctest.Generator{Next: func(context.Context) (int64, error) { return -1, nil }}, nil
		}
		return sequentialIDs(ctx, c)
	}}
	options := havoctest.Options{Seeds: 40, Clients: 2, Duration: 8 * time.Second, Faults: []string{"none"}, Dir: t.TempDir()}
	t.Run("found", func(t *testing.T) { fails(t, recipe, options, "unique is broken", "It is saved") })
	t.Run("replayed", func(t *testing.T) { fails(t, recipe, options, "unique is broken", "The saved plan") })
}

func TestEachCallOfATestGetsItsOwnRecipe(t *testing.T) {
	havoctest.Run(t, soundLock(), quick(t))
	fails(t, before(func(context.Context) { panic("the second") }), quick(t), "the second")
}

func TestALoopNeedsSubtests(t *testing.T) {
	for _, want := range []string{"no Open", "t.Run"} {
		fails(t, havoctest.IDs{}, quick(t), want)
	}
}

func TestRunsInThisProcess(t *testing.T) {
	calls := make(chan struct{}, 1<<16)
	recipe := before(func(context.Context) { calls <- struct{}{} })
	t.Run("on request", func(t *testing.T) {
		t.Setenv("ZKHAVOC_IN_PROCESS", "1")
		havoctest.Run(t, recipe, quick(t))
	})
	simulated := len(calls)
	t.Run("on a backend", func(t *testing.T) {
		_, err := havoctest.Try(t, recipe, havoctest.Options{Backend: sim.RealTime(), Seeds: 1, Duration: time.Second, Faults: []string{"none"}})
		if err != nil && !strings.Contains(err.Error(), "too little happened") { // as it may on a busy machine
			t.Error(err)
		}
	})
	if simulated == 0 || len(calls) == simulated {
		t.Errorf("this process saw %d calls in simulation, and %d in all", simulated, len(calls))
	}
}

func TestImportingCompilesNoDockerOrPlottingCode(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, heavy := range []string{"docker", "moby", "testcontainers", "toxiproxy", "gonum", "cobra"} {
		if strings.Contains(string(out), heavy) {
			t.Errorf("havoctest depends on %s", heavy)
		}
	}
}
