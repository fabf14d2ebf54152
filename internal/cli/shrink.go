package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
	"github.com/zkhavoc/zkhavoc/workloads"
)

type shrinkCommand struct {
	backend          backendFlags
	out              outFlags
	property, driver string
}

func newShrink() *cobra.Command {
	var s shrinkCommand
	cmd := &cobra.Command{
		Use:   "shrink DIR|plan.json",
		Short: "Find the smallest plan that breaks the same property",
		Long: `Remove and shorten faults, clients and duration for as long as the same property
breaks in the same way, and save the result as a run. Faults that hit by luck are
aimed, so that the plan also fails on real servers.`,
		Example: `  zkhavoc run lock/fast --faults pause --seed 1 --out failure
  zkhavoc shrink failure --out shrunk
  zkhavoc replay shrunk --backend docker`,
		RunE: s.run,
	}
	cmd.Flags().StringVar(&s.property, "property", "", "the `PROPERTY`, or the kind of violation, to keep (default: the first)")
	cmd.Flags().StringVar(&s.driver, "driver", "", "the `COMMAND` that an external recipe starts for each client")
	s.backend.add(cmd)
	s.out.add(cmd)
	return cmd
}

func (s *shrinkCommand) run(cmd *cobra.Command, args []string) error {
	saved, err := readSaved(cmd, args, s.driver)
	if err != nil {
		return err
	}
	return s.backend.with(cmd, workloads.Catalog{saved.workload}, func(v *venue) error {
		c := newConsole(cmd, s.out.json)
		c.begin("shrinking", 0)
		defer c.end()
		first := v.Run(cmd.Context(), harness.Job{Plan: saved.plan})
		violation, err := s.choose(&first, saved.result)
		if err != nil {
			return err
		}
		shrinker := v.shrinker()
		shrinker.Progress = func(nemesis.Plan) { c.step() }
		small, shrinkErr := shrinker.Shrink(cmd.Context(), saved.plan, violation)
		dir, err := s.out.claim("shrink")
		if err != nil {
			return err
		}
		if shrinkErr != nil {
			path := filepath.Join(dir, harness.PlanFile)
			return errors.Join(fmt.Errorf("%w; the smallest plan so far is %s", shrinkErr, path), os.WriteFile(path, small.Text(), 0o666))
		}
		c.say("Shrunk from %s to %s:\n%s", size(saved.plan), size(small), small.Text())
		result, err := runAndShow(cmd, c, v, replayJob(small, dir, v))
		switch {
		case err != nil:
			return err
		case result.Error != "":
			return exitError
		case !result.Broke(violation.Property):
			c.say("The plan broke %s while it was being shrunk, but not in this last run: replay it with --attempts.", violation.Property)
			return exitInconclusive
		}
		return nil
	})
}

// choose returns the violation to keep: the one asked for, or else the saved
// run's first if it recurred.
func (s *shrinkCommand) choose(r, saved *history.Result) (history.Violation, error) {
	switch {
	case r.Error != "":
		return history.Violation{}, errors.New(r.Error)
	case len(r.Violations) == 0:
		return history.Violation{}, fmt.Errorf("there is nothing to shrink: on %s the plan's verdict is %s", r.Backend, r.Verdict)
	}
	if s.property == "" {
		if saved != nil && len(saved.Violations) > 0 {
			return r.Violations[max(0, slices.IndexFunc(r.Violations, saved.Violations[0].SameKind))], nil
		}
		return r.Violations[0], nil
	}
	var found []string
	for _, v := range r.Violations {
		if strings.EqualFold(s.property, string(v.Property)) || strings.EqualFold(s.property, v.Kind) {
			return v, nil
		}
		found = append(found, violationName(v))
	}
	return history.Violation{}, fmt.Errorf("--property: the plan does not break %q, but %s", s.property, strings.Join(found, ", "))
}

// shrinker is thorough only where runs are cheap.
func (v *venue) shrinker() harness.Shrinker {
	if v.virtual {
		return harness.ThoroughShrinker(v, v.parallel)
	}
	return harness.Shrinker{Runner: v, Parallel: v.parallel}
}

func size(p nemesis.Plan) string {
	return fmt.Sprintf("%s, %s and %v", counted(len(p.Faults), "fault"), counted(p.Options.Clients, "client"), p.Options.Duration)
}
