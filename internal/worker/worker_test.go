package worker

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// misdeeds are what a recipe may do to the process that runs it.
func misdeeds() map[string]func() {
	return map[string]func(){
		"nothing":         func() { fmt.Print("a recipe may print, and need not end its line") },
		"panic":           func() { panic("oops") },
		"panic-elsewhere": func() { go func() { panic("oops") }() },
		"exit":            func() { os.Exit(7) },
		"leak":            func() { go func() { <-make(chan int) }() },
		"mutex": func() {
			var mu sync.Mutex
			for range 2 {
				go func() {
					mu.Lock()
					defer mu.Unlock()
					time.Sleep(time.Second)
				}()
			}
		},
	}
}

func TestMain(m *testing.M) {
	if len(os.Args) != 2 || os.Args[1] != "worker" {
		os.Exit(m.Run())
	}
	var catalog workloads.Catalog
	for name, misdeed := range misdeeds() {
		script := workloads.Script{Client: func(_ context.Context, c *workloads.Client) error {
			misdeed()
			c.Repeat(time.Second, func(_ context.Context, p *workloads.Process) bool {
				p.Invoke("idle", "", history.Null)
				p.OK(history.Null)
				return true
			})
			return nil
		}}
		catalog = append(catalog, &workloads.Workload{
			Name: name, Check: func(*history.History, *checker.Findings) {}, Script: func(*workloads.Stage) workloads.Script { return script },
		})
	}
	Main(catalog)
}

func TestAMisdeedCostsItsOwnSeedOnly(t *testing.T) {
	p := &Process{Command: func() *exec.Cmd { return exec.Command(os.Args[0], "worker") }}
	defer p.Close()
	run := func(recipe string) history.Result {
		options := nemesis.WithDefaults(history.Options{Clients: 1})
		return p.Run(t.Context(), harness.Job{Plan: nemesis.Plan{Recipe: recipe, Seed: 41, Options: options}})
	}
	for recipe, message := range map[string]string{
		"panic":           `^seed 41: panic at .*worker_test.go:\d+: oops`,
		"panic-elsewhere": `^seed 41: panic: oops, at .*worker_test.go:\d+$`,
		"exit":            `^seed 41: the worker died \(exit status 7\)`,
		"leak":            `^seed 41: .*left goroutines behind, blocked at .*worker_test.go:\d+`,
		"mutex":           `^seed 41: the virtual clock stopped: .*worker_test.go:\d+ waits for a mutex`,
	} {
		if r := run(recipe); r.Verdict != history.Unknown || !regexp.MustCompile(message).MatchString(r.Error) {
			t.Errorf("%s: %+v", recipe, r)
		}
		if r := run("nothing"); r.Verdict != history.Passed {
			t.Errorf("after %s: %+v", recipe, r)
		}
	}
}
