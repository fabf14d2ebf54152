package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// savedPlan is a plan that replay or shrink was given.
type savedPlan struct {
	plan     nemesis.Plan
	workload *workloads.Workload
	// result is that of the run which was saved with this very plan, or nil.
	result *history.Result
	// edited says that a result lies beside the plan, but of another plan.
	edited bool
}

// readSaved reads a plan file, or a run's folder. Driver is the flag's value.
func readSaved(cmd *cobra.Command, args []string, driver string) (*savedPlan, error) {
	if len(args) != 1 {
		return nil, fmt.Errorf("give one run's folder or one plan file; see '%s --help'", cmd.CommandPath())
	}
	path := args[0]
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		if path = filepath.Join(path, harness.PlanFile); !exists(path) {
			return nil, fmt.Errorf("%s holds no %s: give the folder of one run, such as %s", args[0], harness.PlanFile, runFolder(args[0], "lock/fast", 7))
		}
	}
	s := &savedPlan{}
	var err error
	if s.plan, err = nemesis.ReadFile(path, func(name string) (err error) {
		s.workload, err = workloads.Builtin().Find(name)
		return err
	}); err != nil {
		return nil, err
	}
	s.plan.Recipe = s.workload.Name
	if filepath.Base(path) == harness.PlanFile {
		s.result, err = harness.ReadJSON[history.Result](filepath.Join(filepath.Dir(path), harness.ResultFile))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if s.edited = s.result != nil && s.result.PlanDigest != s.plan.Digest(); s.edited {
			s.result = nil
		}
	}
	// A plan may have come from anybody, so a command in it runs only if typed.
	if saved := s.plan.Options.Driver; saved != "" && driver == "" {
		return nil, fmt.Errorf("%s starts a command for each client; if you trust it, add: --driver %s", path, shellquote.Join(saved))
	}
	s.plan.Options.Driver = driver
	if err := s.workload.Accepts(s.plan.Options); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// replayJob returns the job that runs a plan, and saves it in dir.
func replayJob(plan nemesis.Plan, dir string, v *venue) harness.Job {
	return harness.Job{Plan: plan, Dir: dir, Keep: harness.KeepAll, Reproduce: shellquote.Join(harness.ReplayCommand(plan, dir, v.args()...)...)}
}

// runAndShow makes one run, draws it and tells of it.
func runAndShow(cmd *cobra.Command, c *console, v *venue, job harness.Job) (*history.Result, error) {
	c.begin(job.Plan.Recipe, 1)
	r := v.Run(cmd.Context(), job)
	c.end()
	if cmd.Context().Err() != nil {
		return nil, harness.ErrInterrupted
	}
	var err error
	if r.Dir != "" {
		err = drawRun(&r, "")
	}
	c.result(&r)
	return &r, errors.Join(err, record(c, &r))
}
