package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
	"github.com/zkhavoc/zkhavoc/reports"
	"github.com/zkhavoc/zkhavoc/workloads"
)

func newRun() *cobra.Command {
	var (
		options optionFlags
		backend backendFlags
		out     outFlags
	)
	cmd := &cobra.Command{
		Use:   "run RECIPE...",
		Short: "Run workloads under faults, and check them",
		Example: `  zkhavoc run lock/fast --seeds 1..1000
  zkhavoc run lock/fast --faults pause --seed 7
  zkhavoc run lock/fast lock/stable id/sequential config/atomic --backend docker`,
		ValidArgsFunction: completeRecipes,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) == 0 {
				return errors.New("name a recipe, as in 'zkhavoc run lock/fast'; 'zkhavoc list' shows them all")
			}
			s := &sweep{cmd: cmd, console: newConsole(cmd, out.json)}
			if s.options, s.recipes, err = options.resolve(cmd, args); err != nil {
				return err
			}
			if s.seeds, err = options.seedRange(cmd, randomSeed()); err != nil {
				return err
			}
			if s.keep, err = out.keeping(s.seeds.Len()); err != nil {
				return err
			}
			return backend.with(cmd, s.recipes, func(v *venue) error {
				if s.venue = v; s.keep != harness.KeepNone || out.dir != "" {
					if s.dir, err = out.claim("run"); err != nil {
						return err
					}
				}
				return s.run()
			})
		},
	}
	options.addEnsemble(cmd, "one random seed")
	options.addFaults(cmd)
	backend.add(cmd)
	out.add(cmd)
	out.addKeep(cmd)
	return cmd
}

// sweep is one invocation of run.
type sweep struct {
	cmd     *cobra.Command
	console *console
	venue   *venue
	recipes workloads.Catalog
	options history.Options
	seeds   harness.Seeds
	keep    harness.Keep
	// dir is "" if nothing is to be saved. A lone run's folder is dir itself.
	dir string

	results   *os.File
	summaries []history.Summary
	// errorsInARow counts the latest runs in which the harness failed.
	errorsInARow int
}

func (s *sweep) lone() bool { return len(s.recipes) == 1 && s.seeds.Len() == 1 }

func (s *sweep) run() (err error) {
	if s.dir != "" && !s.lone() {
		if s.results, err = os.Create(filepath.Join(s.dir, harness.ResultsFile)); err != nil {
			return err
		}
		defer s.results.Close()
	}
	code := exitOK
	for _, w := range s.recipes {
		var summary history.Summary
		if err = s.recipe(w, &summary); summary.Runs > 0 {
			s.summaries, code = append(s.summaries, summary), code.worst(exitOfSummary(&summary))
		}
		if err != nil {
			break
		}
	}
	if s.results != nil && len(s.summaries) > 0 {
		if drawErr := reports.WriteSweep(s.dir, s.summaries); drawErr != nil {
			return errors.Join(err, drawErr)
		}
		s.console.say("report: %s", filepath.Join(s.dir, reports.PageName))
	}
	if errors.Is(err, harness.ErrInterrupted) && s.dir != "" {
		return fmt.Errorf("%w; what there is so far is in %s", err, s.dir)
	}
	return cmp.Or[error](err, code)
}

func (s *sweep) recipe(w *workloads.Workload, summary *history.Summary) error {
	s.console.begin(fmt.Sprintf("%s, seed %v", w.Name, s.seeds), s.seeds.Len())
	jobs := func(yield func(harness.Job) bool) {
		for seed := range s.seeds.All() {
			plan, _ := nemesis.Generate(w.Name, seed, s.recipes.OptionsFor(w, s.options)) // The options have been checked.
			job := harness.Job{Plan: plan, Keep: s.keep, Dir: s.dir, Reproduce: shellquote.Join(harness.RunCommand(plan, s.venue.args()...)...)}
			if !s.lone() {
				job.Dir = runFolder(s.dir, w.Name, seed)
			}
			if !yield(job) {
				return
			}
		}
	}
	err := harness.Sweep(s.cmd.Context(), s.venue, s.venue.parallel, jobs, func(_ harness.Job, r *history.Result) error {
		summary.Add(r)
		return s.emit(r)
	})
	s.console.end()
	if s.seeds.Len() > 1 && summary.Runs > 0 {
		err = errors.Join(err, drawExamples(summary))
		s.console.summary(summary)
	}
	return err
}

// giveUpAfter is how many runs on real servers may fail to be made in a row.
const giveUpAfter = 3

func (s *sweep) emit(r *history.Result) (err error) {
	if s.results != nil {
		err = json.NewEncoder(s.results).Encode(r)
	}
	if s.console.step(); s.seeds.Len() == 1 {
		if s.console.end(); r.Dir != "" {
			err = errors.Join(err, drawRun(r, ""))
		}
		s.console.result(r)
	} else if !s.venue.virtual {
		s.console.headline(r)
	}
	if s.errorsInARow++; r.Error == "" || s.venue.virtual {
		s.errorsInARow = 0
	} else if s.errorsInARow == giveUpAfter {
		err = errors.Join(err, fmt.Errorf("stopped after %d errors in a row; 'zkhavoc doctor' may tell what is missing", giveUpAfter))
	}
	return errors.Join(err, record(s.console, r))
}
