// Package harness runs plans and judges them: one at a time, in sweeps, and over
// and over to shrink a failure. It knows no backend by name and draws nothing.
//
// A failure of the harness itself is never a verdict on the recipe: it gives a
// result that has an Error and the verdict unknown.
package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/build"
	"github.com/zkhavoc/zkhavoc/nemesis"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// Keep says which runs get a folder.
type Keep string

// The values of Keep. Failures are all runs that do not pass.
const (
	KeepAll      Keep = "all"
	KeepFailures Keep = "failures"
	KeepNone     Keep = "none"
)

// Job is one run to be made.
type Job struct {
	Plan nemesis.Plan
	// Dir is where the run's folder goes if Keep, whose zero is KeepNone, says so.
	// It must hold no other run.
	Dir  string
	Keep Keep
	// Reproduce is the command to put in the result.
	Reproduce string
}

// Failed returns the result of a job that the harness could not carry out.
func (j Job) Failed(backend string, err error) history.Result {
	return history.Result{
		Format: history.Format, Recipe: j.Plan.Recipe, Backend: backend, Seed: j.Plan.Seed, Faults: len(j.Plan.Faults),
		Verdict: history.Unknown, Violations: []history.Violation{}, Error: err.Error(),
		Reproduce: j.Reproduce, Build: build.Version(),
	}
}

// Runner makes runs.
type Runner interface {
	Run(ctx context.Context, job Job) history.Result
}

// RunnerFunc is a function as a Runner.
type RunnerFunc func(context.Context, Job) history.Result

// Run implements Runner.
func (f RunnerFunc) Run(ctx context.Context, job Job) history.Result { return f(ctx, job) }

// InProcess makes runs in this process, one at a time.
type InProcess struct {
	Backend cluster.Backend
	Catalog workloads.Catalog
	// Repeatable says that a run can be made again. Its history then need not
	// reach the disk event by event, nor at all until it proves worth keeping.
	Repeatable bool
}

// ErrInterrupted is the error of a run whose context ended.
var ErrInterrupted = errors.New("interrupted")

// Run implements Runner.
func (r InProcess) Run(ctx context.Context, job Job) history.Result {
	began, plan := time.Now(), job.Plan
	w, err := r.Catalog.Find(plan.Recipe)
	if err == nil {
		err = w.Accepts(plan.Options)
	}
	if err = cmp.Or(err, plan.Check()); err != nil {
		return job.Failed(r.Backend.Name(), err)
	}
	header := &history.Header{
		Format: history.Format, Recipe: w.Name, Backend: r.Backend.Name(), Seed: plan.Seed, Options: plan.Options, Faults: len(plan.Faults),
	}
	folder := folder{job: job}
	if job.Keep == KeepAll || job.Keep == KeepFailures && !r.Repeatable {
		if err := folder.open(header); err != nil {
			return job.Failed(header.Backend, err)
		}
	}
	recorder := history.NewRecorder(header, folder.events, !r.Repeatable)
	requests, err := r.play(ctx, w, plan, recorder, folder.logs())
	h, saveErr := recorder.Close()
	if ctx.Err() != nil {
		err = ErrInterrupted
	} else if err != nil && r.Repeatable {
		err = fmt.Errorf("seed %d: %w", plan.Seed, err)
	}
	var result history.Result
	if err = cmp.Or(err, saveErr); err == nil {
		result, err = judge(w, h, checker.Effort{})
	}
	if err != nil {
		result = job.Failed(header.Backend, err)
		result.Ops = h.Count()
	}
	result.Requests, result.Reproduce, result.Build = requests, job.Reproduce, build.Version()
	result.WallS = time.Since(began).Seconds()
	if err := folder.close(h, &result); err != nil {
		return job.Failed(header.Backend, err)
	}
	return result
}

func (r InProcess) play(ctx context.Context, w *workloads.Workload, plan nemesis.Plan, recorder *history.Recorder, logs string) (requests int, err error) {
	watcher := workloads.NewWatcher(recorder)
	err = r.Backend.Run(ctx, cluster.Config{
		Servers: plan.Options.Servers, Clients: plan.Options.Clients, Seed: plan.Seed,
		SessionTimeout: plan.Options.SessionTimeout.D(), Documents: w.Documents, Observe: watcher.Observe, LogDir: logs,
	}, func(ctx context.Context, c cluster.Cluster) (err error) {
		stage := workloads.NewStage(w, workloads.Setting{Seed: plan.Seed, Options: plan.Options, Sequence: plan.Sequence}, c, watcher)
		requests, err = stage.Play(ctx, nemesis.NewDirector(plan, c, stage, w.Documents))
		return err
	})
	return requests, err
}

// Close closes the backend.
func (r InProcess) Close() error { return r.Backend.Close() }
