package cli

import (
	"fmt"
	"path/filepath"
	"strconv"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/workloads"
)

type replayCommand struct {
	backend  backendFlags
	out      outFlags
	attempts int
	driver   string
}

func newReplay() *cobra.Command {
	var r replayCommand
	cmd := &cobra.Command{
		Use:   "replay DIR|plan.json",
		Short: "Run a saved plan again",
		Long: `Run a saved or hand-written plan. In the simulator the history is the same every
time, and replay says so if it is not. On real servers it tells how often the
same property broke.`,
		Example: `  zkhavoc replay zkhavoc-out/20270104-210000-run
  zkhavoc replay plan.json --backend docker --attempts 10`,
		RunE: r.run,
	}
	cmd.Flags().IntVar(&r.attempts, "attempts", 1, "how many times to run the plan")
	cmd.Flags().StringVar(&r.driver, "driver", "", "the `COMMAND` that an external recipe starts for each client")
	r.backend.add(cmd)
	r.out.add(cmd)
	r.out.addKeep(cmd)
	return cmd
}

func (r *replayCommand) run(cmd *cobra.Command, args []string) error {
	if r.attempts < 1 {
		return fmt.Errorf("--attempts: %d is out of range: give 1 or more", r.attempts)
	}
	keep, err := r.out.keeping(1)
	if err != nil {
		return err
	}
	saved, err := readSaved(cmd, args, r.driver)
	if err != nil {
		return err
	}
	return r.backend.with(cmd, workloads.Catalog{saved.workload}, func(v *venue) error {
		c, dir := newConsole(cmd, r.out.json), ""
		if keep != harness.KeepNone {
			if dir, err = r.out.claim("replay"); err != nil {
				return err
			}
		}
		code, broke := exitOK, map[history.Property]int{}
		for attempt := 1; attempt <= r.attempts; attempt++ {
			job := harness.Job{Plan: saved.plan, Dir: dir, Keep: keep, Reproduce: shellquote.Join(harness.ReplayCommand(saved.plan, args[0], v.args()...)...)}
			if r.attempts > 1 {
				job.Dir = filepath.Join(dir, "attempt-"+strconv.Itoa(attempt))
			}
			result, err := runAndShow(cmd, c, v, job)
			if err != nil {
				return err
			}
			if code = code.worst(exitOf(result)); result.Error != "" && result.Ops == (history.Counts{}) {
				return code
			}
			for _, p := range result.Promises {
				if result.Broke(p) {
					broke[p]++
				}
			}
			if attempt == 1 && v.virtual && result.Error == "" {
				c.say("%s", sameness(saved, result, func() history.Result { return v.Run(cmd.Context(), harness.Job{Plan: saved.plan}) }))
			}
		}
		if !v.virtual || r.attempts > 1 {
			r.tally(c, saved.result, broke)
		}
		return code
	})
}

// sameness says whether a simulated replay had the saved history, and if not, why.
func sameness(saved *savedPlan, got *history.Result, again func() history.Result) string {
	switch was := saved.result; {
	case saved.edited:
		return "The plan was changed after its run, so there is no saved digest to compare with."
	case was == nil || was.Digest == "":
		return "The digest is " + got.Digest + "; no saved one came with the plan."
	case was.Backend != got.Backend:
		return "The saved run was on " + was.Backend + ", so its history cannot be repeated exactly."
	case was.Digest == got.Digest:
		return "Reproduced exactly: the digest is " + got.Digest + ", as saved."
	case again().Digest != got.Digest:
		return "NOT reproduced: the digest differs from the saved one, and between two replays, so the code under test is not deterministic. Try --attempts 20."
	case was.Build != got.Build:
		return fmt.Sprintf("NOT reproduced: the digest is %s, but %s was saved by another build, %s. This one is %s.", got.Digest, was.Digest, was.Build, got.Build)
	default:
		return fmt.Sprintf("NOT reproduced: the digest is %s, but %s was saved. Replays agree with each other, so that run probably came from another build.", got.Digest, was.Digest)
	}
}

// tally says how often each property broke, beginning with the saved run's.
func (r *replayCommand) tally(c *console, was *history.Result, broke map[history.Property]int) {
	if was != nil && len(was.Violations) > 0 {
		p := was.Violations[0].Property
		c.say("%s, which the saved run broke, broke in %d of %s.", p, broke[p], counted(r.attempts, "attempt"))
		delete(broke, p)
	} else if len(broke) == 0 {
		c.say("No promise broke in %s.", counted(r.attempts, "attempt"))
	}
	if len(broke) > 0 {
		c.say("Of %s, these broke a property: %s.", counted(r.attempts, "attempt"), listCounts(broke))
	}
}
