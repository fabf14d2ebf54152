package harness_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
	"github.com/zkhavoc/zkhavoc/workloads"
)

func TestASavedRunIsJudgedTheSameAgain(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "run")
	r := simulator(t).Run(t.Context(), harness.Job{Plan: planOf(t, "lock/fast", 1, faults("pause")), Dir: dir, Keep: harness.KeepFailures})
	h, err := history.ReadFile(filepath.Join(dir, harness.HistoryFile))
	if err != nil {
		t.Fatal(err)
	}
	again, err := harness.Judge(h, checker.Effort{})
	if err != nil || r.Verdict != history.Failed || again.Digest != r.Digest || !reflect.DeepEqual(again.Violations, r.Violations) {
		t.Errorf("%v\nfirst %+v\nagain %+v", err, r, again)
	}
	if stored, err := harness.ReadJSON[history.Result](filepath.Join(dir, harness.ResultFile)); err != nil || !reflect.DeepEqual(*stored, r) {
		t.Errorf("%v\nreturned %+v\nstored %+v", err, r, stored)
	}
}

func TestOnlyTheRunsAskedForLeaveAFolder(t *testing.T) {
	runner := simulator(t)
	for _, runner.Repeatable = range []bool{true, false} {
		for keep, want := range map[harness.Keep]bool{harness.KeepAll: true, harness.KeepFailures: false, harness.KeepNone: false} {
			dir := filepath.Join(t.TempDir(), "run")
			r := runner.Run(t.Context(), harness.Job{Plan: planOf(t, "lock/fast", 1, history.Options{Duration: seconds(3), Faults: []string{"none"}}), Dir: dir, Keep: keep})
			if _, err := os.Stat(dir); r.Verdict != history.Passed || (err == nil) != want || (r.Dir != "") != want {
				t.Errorf("keep %s: %v, %+v", keep, err, r)
			}
		}
	}
}

func TestAnEarlierRunIsNeverOverwritten(t *testing.T) {
	runner, job := simulator(t), harness.Job{Plan: planOf(t, "lock/fast", 1, history.Options{Duration: seconds(3)}), Dir: t.TempDir(), Keep: harness.KeepAll}
	first := runner.Run(t.Context(), job)
	job.Plan.Seed++
	second := runner.Run(t.Context(), job)
	if stored, err := harness.ReadJSON[history.Result](filepath.Join(job.Dir, harness.ResultFile)); err != nil || stored.Digest != first.Digest || second.Error == "" {
		t.Errorf("%v; the second run gave %+v", err, second)
	}
}

func TestARunThatShowsTooLittleIsUnknown(t *testing.T) {
	unstruck := planOf(t, "lock/fast", 1, history.Options{Duration: seconds(5)})
	unstruck.Faults = []nemesis.Fault{{At: seconds(4.9), Kind: nemesis.LostReply, When: "after-list", Within: 1}}
	for says, plan := range map[string]nemesis.Plan{
		"operations succeeded": planOf(t, "lock/fast", 1, history.Options{Duration: seconds(0.05), Faults: []string{"none"}}),
		"anything to strike":   unstruck,
	} {
		if r := simulator(t).Run(t.Context(), harness.Job{Plan: plan}); r.Verdict != history.Unknown || !strings.Contains(r.Reason, says) {
			t.Errorf("%+v", r)
		}
	}
}

func TestAHistoryOfOtherOperationsIsNoPass(t *testing.T) {
	for _, recipe := range []string{"lock/exclusive", "id/block", "store/register"} {
		plan := planOf(t, recipe, 1, history.Options{Duration: seconds(5), Faults: []string{"none"}})
		r := simulator(t).Run(t.Context(), harness.Job{Plan: plan, Dir: t.TempDir(), Keep: harness.KeepAll})
		h, err := history.ReadFile(filepath.Join(r.Dir, harness.HistoryFile))
		if err != nil {
			t.Fatal(err)
		}
		for i := range h.Events {
			if h.Events[i].Process.IsClient() {
				h.Events[i].F = "other"
			}
		}
		if again, err := harness.Judge(h, checker.Effort{}); r.Verdict != history.Passed || again.Verdict != history.Unknown {
			t.Errorf("%s: %v, %s and then %s", recipe, err, r.Verdict, again.Verdict)
		}
	}
}

func TestRequiringAMeasuredPropertyMakesItAPromise(t *testing.T) {
	runner, plan := simulator(t), planOf(t, "lock/fenced", 1, faults("pause"))
	if r := runner.Run(t.Context(), harness.Job{Plan: plan}); r.Verdict != history.Passed || len(r.Measured) != 1 {
		t.Errorf("%+v", r)
	}
	plan.Options.Require = []history.Property{history.MutualExclusion}
	if r := runner.Run(t.Context(), harness.Job{Plan: plan}); !r.Broke(history.MutualExclusion) {
		t.Errorf("%+v", r)
	}
	plan.Options.Require = []history.Property{history.Unique}
	if r := runner.Run(t.Context(), harness.Job{Plan: plan}); !strings.Contains(r.Error, "does not measure") {
		t.Errorf("%+v", r)
	}
}

func TestAnInterruptedRunKeepsItsHistoryAndGetsNoVerdict(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	w := probe()
	script := w.Script
	w.Script = func(stage *workloads.Stage) workloads.Script {
		time.AfterFunc(5*time.Second, interrupt)
		return script(stage)
	}
	runner := simulator(t, w)
	runner.Repeatable = false
	r := runner.Run(ctx, harness.Job{Plan: planOf(t, w.Name, 1, faults("none")), Dir: t.TempDir(), Keep: harness.KeepFailures})
	h, err := history.ReadFile(filepath.Join(r.Dir, harness.HistoryFile))
	if err != nil || r.Verdict != history.Unknown || r.Error != harness.ErrInterrupted.Error() || h.Count().OK < 100 {
		t.Errorf("%v: %+v", err, r)
	}
}

func seedJobs(yield func(harness.Job) bool) {
	for seed := range (harness.Seeds{First: 1, Last: 500}).All() {
		if !yield(harness.Job{Plan: nemesis.Plan{Seed: seed}}) {
			return
		}
	}
}

func TestASweepKeepsItsOrderAndWhatFinishedBeforeAnInterruption(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	runner := harness.RunnerFunc(func(ctx context.Context, job harness.Job) history.Result {
		switch job.Plan.Seed {
		case 100:
			<-ctx.Done()
			return job.Failed("", harness.ErrInterrupted)
		case 110:
			interrupt()
		}
		return history.Result{Seed: job.Plan.Seed}
	})
	var seeds []uint64
	err := harness.Sweep(ctx, runner, 2, seedJobs, func(_ harness.Job, r *history.Result) error {
		seeds = append(seeds, r.Seed)
		return nil
	})
	if !errors.Is(err, harness.ErrInterrupted) || len(seeds) != 109 || !slices.IsSorted(seeds) || slices.Contains(seeds, 100) {
		t.Errorf("%v: %v", err, seeds)
	}
}

func TestResultsReadUpToALineThatWasCutOff(t *testing.T) {
	const line = `{"zkhavoc":1,"seed":7}`
	for text, want := range map[string]string{
		"\ufeff" + line + "\r\n\r\n" + line:    "",
		line + "\n" + line + "\n" + line[:9]:   "",
		line + "\n" + line[:9] + "\n" + line:   "results.jsonl:2: ",
		line + "\n" + `{"zkhavoc":2}` + "\n":   "upgrade zkhavoc",
		line + "\n" + `{"process":0}` + "\n\n": "not one of zkhavoc's files",
	} {
		path, read := filepath.Join(t.TempDir(), harness.ResultsFile), 0
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		err := harness.ReadResults(path, func(r *history.Result) error {
			read += int(r.Seed)
			return nil
		})
		if want == "" && (err != nil || read != 14) || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%q: %v, with seeds that sum to %d", text, err, read)
		}
	}
}
