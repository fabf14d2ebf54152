//go:build unix

// Package examples_test runs the example drivers, and drivers that go wrong,
// against the simulator in real time.
package examples_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/zkhavoc/zkhavoc/cluster/clustertest"
	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
	"github.com/zkhavoc/zkhavoc/sim"
	"github.com/zkhavoc/zkhavoc/workloads"
)

const (
	kazoo   = "python/driver.py"
	curator = "java/driver.sh"
)

func seconds(n float64) history.Duration { return history.Duration(n * float64(time.Second)) }

type scenario struct {
	name, recipe, driver string
	clients              int
	faults               []nemesis.Fault
	require              history.Property
	// The run passes, unless it breaks a property or has an error with these words.
	breaks history.Property
	errs   string
}

func (s scenario) play(t *testing.T) {
	need(t, s.driver)
	plan := nemesis.Plan{Recipe: "external/" + s.recipe, Seed: 1, Faults: s.faults, Options: nemesis.WithDefaults(history.Options{
		Clients: s.clients, Duration: seconds(10), SessionTimeout: seconds(2), Driver: s.driver,
	})}
	if s.require != "" {
		plan.Options.Require = []history.Property{s.require}
	}
	if s.errs != "" {
		plan.Options.Duration, plan.Options.SessionTimeout = seconds(1), seconds(0.4)
	}
	r := harness.InProcess{Backend: sim.RealTime(), Catalog: workloads.Builtin()}.Run(t.Context(), harness.Job{Plan: plan})
	switch {
	case s.errs != "" && strings.Contains(r.Error, s.errs) && r.Verdict == history.Unknown:
	case s.breaks != "" && r.Broke(s.breaks):
	case s.errs == "" && s.breaks == "" && r.Verdict == history.Passed:
	default:
		t.Errorf("want %q broken and the error %q, but the verdict is %s: %s%s %+v", s.breaks, s.errs, r.Verdict, r.Error, r.Reason, r.Violations)
	}
}

func need(t *testing.T, driver string) {
	var missing error
	switch driver {
	case kazoo:
		missing = exec.Command("/usr/bin/python3", "-c", "import kazoo").Run()
	case curator:
		if _, missing = exec.LookPath("javac"); missing == nil {
			_, missing = os.Stat("/usr/share/java/curator-recipes.jar")
		}
	}
	if missing != nil {
		clustertest.Need(t, fmt.Errorf("%s needs Debian's python3-kazoo, or libcurator-recipes-java and default-jdk-headless: %w", driver, missing))
	}
}

// obedient is a driver for the shell that answers so many requests, and then does
// something else.
func obedient(answers int, then string) string {
	return strings.Repeat(`read -r _ || exit; echo '{"ok":true}'; `, answers) + "read -r _ || exit; echo my trouble >&2; " + then
}

func TestDrivers(t *testing.T) {
	dir := t.TempDir()
	if out, err := exec.Command("go", "build", "-o", dir, "./go/driver").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	golang, starts := shellquote.Join(filepath.Join(dir, "driver")), shellquote.Join(filepath.Join(dir, "starts"))
	// The first start is the probe. The second takes as long as the faults do,
	// and the third, after the crash, longer than recovery may.
	slow := fmt.Sprintf(`printf x >>%[1]s; case $(cat %[1]s) in xx) sleep 10;; xxx) sleep 18;; esac; exec %[2]s`, starts, golang)
	crash := []nemesis.Fault{{At: seconds(1), Kind: nemesis.Crash, Client: nemesis.Numbered(1), For: seconds(0.5)}}
	pause := []nemesis.Fault{{At: seconds(2), Kind: nemesis.Pause, Client: nemesis.Holder, Within: seconds(3), For: seconds(5), Busy: true}}
	lastCrash := []nemesis.Fault{{At: seconds(9), Kind: nemesis.Crash, Client: nemesis.Numbered(1), For: seconds(0.5)}}

	// The runs mostly wait, so more go at once than t.Parallel would allow.
	var running sync.WaitGroup
	defer running.Wait()
	for _, s := range []scenario{
		{name: "Go lock", recipe: "lock", driver: golang, clients: 3, faults: append(crash, pause...)},
		{name: "slow start", recipe: "lock", driver: slow, clients: 1, faults: lastCrash},
		{name: "kazoo Lock", recipe: "lock", driver: kazoo, clients: 2},
		{name: "kazoo Election", recipe: "election", driver: kazoo, clients: 2},
		{name: "kazoo Counter", recipe: "id", driver: kazoo, clients: 2, faults: crash},
		{name: "kazoo DataWatch", recipe: "config", driver: kazoo, clients: 2},
		{name: "kazoo deadlock", recipe: "readwrite", driver: kazoo, clients: 4, breaks: history.Progress},
		{name: "Curator pause", recipe: "lock", driver: curator, clients: 2, faults: pause, require: history.MutualExclusion, breaks: history.MutualExclusion},
		{name: "Curator downgrade", recipe: "readwrite", driver: curator, clients: 3, breaks: history.LiveExclusion},
		{name: "Curator NodeCache", recipe: "config", driver: curator, clients: 2},

		{name: "no driver", recipe: "lock", clients: 1, errs: "give --driver"},
		{name: "wrong recipe", recipe: "id", driver: golang, clients: 1, errs: "only a lock"},
		{name: "cannot open", recipe: "lock", driver: obedient(1, `echo '{"error":"no route"}'; cat`), clients: 1, errs: `"open" with the error "no route"`},
		{name: "exits", recipe: "lock", driver: obedient(3, "exit 0"), clients: 1, errs: "ended with:\nmy trouble"},
		{name: "hangs", recipe: "lock", driver: obedient(2, "sleep 100"), clients: 1, errs: `neither answered "acquire"`},
		{name: "no value", recipe: "id", driver: obedient(2, `echo '{"ok":true}'; cat`), clients: 1, errs: `without a "value"`},
		{name: "never connects", recipe: "lock", driver: `while read -r _; do echo '{"ok":true}'; done`, clients: 1, errs: "made no request"},
	} {
		running.Go(func() { t.Run(s.name, s.play) })
	}
}
