package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/harness/compare"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
	"github.com/zkhavoc/zkhavoc/reports"
)

type compareCommand struct {
	options optionFlags
	backend backendFlags
	out     outFlags
	faults  []string
	outages []time.Duration
}

func newCompare() *cobra.Command {
	var c compareCommand
	cmd := &cobra.Command{
		Use:   "compare [RECIPE...]",
		Short: "Compare locks: safety against availability",
		Long: `Run locks on the same seeds while a holder is paused, cut off from ZooKeeper, cut
off from the registry too, or crashed, and show for which outages each has two
holders, loses updates and blocks. The default is lock/fast, lock/stable and
lock/fenced. On real servers every run takes its outage and 5 s more.`,
		Example: `  zkhavoc compare
  zkhavoc compare --registry-ttl 10m
  zkhavoc compare --backend docker --faults pause --outages 2s,8s --seeds 1..2`,
		ValidArgsFunction: completeRecipes,
		RunE:              c.run,
	}
	c.options.addEnsemble(cmd, "1..20 on sim, else 1")
	cmd.Flags().StringSliceVar(&c.faults, "faults", []string{nemesis.AllFaults}, "the `KINDS` of fault: all, or among pause, client-partition, isolate and crash")
	cmd.Flags().DurationSliceVar(&c.outages, "outages", nil, "the `LENGTHS` of the fault (default: from a quarter of the session timeout to twice the registry TTL)")
	c.backend.add(cmd)
	c.out.add(cmd)
	return cmd
}

func (c *compareCommand) run(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		args = []string{"lock/fast", "lock/stable", "lock/fenced"}
	}
	options, recipes, err := c.options.resolve(cmd, args)
	if err != nil {
		return err
	}
	study := compare.Study{Recipes: recipes.Names(), Options: options, Outages: compare.Outages(options)}
	if study.Faults, err = c.kinds(); err != nil {
		return err
	}
	if len(c.outages) > 0 {
		study.Outages = slices.Compact(slices.Sorted(slices.Values(c.outages)))
	}
	if study.Outages[0] <= 0 || slices.Max(study.Outages) > 48*time.Hour {
		return errors.New("--outages: each must be above 0 and at most 48h")
	}
	return c.backend.with(cmd, recipes, func(v *venue) error {
		study.Seeds = harness.Seeds{First: 1, Last: 1}
		if v.virtual {
			study.Seeds.Last = 20
		}
		if study.Seeds, err = c.options.seedRange(cmd, study.Seeds); err != nil {
			return err
		}
		return c.carryOut(cmd, study, v)
	})
}

func (c *compareCommand) kinds() ([]nemesis.Kind, error) {
	named := map[nemesis.Kind]bool{}
	for _, name := range c.faults {
		kind := nemesis.Kind(strings.ToLower(strings.TrimSpace(name)))
		if named[kind] = true; kind != nemesis.AllFaults && !slices.Contains(compare.Faults(), kind) {
			return nil, fmt.Errorf("--faults: compare does not take %q: give all, or some of %v", name, compare.Faults())
		}
	}
	if len(named) == 0 {
		return nil, fmt.Errorf("--faults is empty: give all, or some of %v", compare.Faults())
	}
	return slices.DeleteFunc(compare.Faults(), func(k nemesis.Kind) bool { return !named[k] && !named[nemesis.AllFaults] }), nil
}

func (c *compareCommand) carryOut(cmd *cobra.Command, study compare.Study, v *venue) error {
	dir, err := c.out.claim("compare")
	if err != nil {
		return err
	}
	out := newConsole(cmd, c.out.json)
	out.begin("comparing", study.Runs())
	comparison, runErr := study.Run(cmd.Context(), v, v.parallel, compare.Observer{
		Run:  func(*history.Result) { out.step() },
		Cell: func(cell history.Cell) error { return record(out, cell) },
	})
	if out.end(); len(comparison.Cells) == 0 {
		return runErr
	}
	command := slices.Concat([]string{"zkhavoc", "compare"}, study.Recipes, []string{"--seeds", study.Seeds.String()}, harness.Flags(study.Options), v.args())
	for _, flag := range []string{"faults", "outages"} {
		if cmd.Flags().Changed(flag) {
			command = append(command, "--"+flag, strings.Trim(cmd.Flags().Lookup(flag).Value.String(), "[]"))
		}
	}
	comparison.Reproduce = shellquote.Join(command...)
	err = errors.Join(harness.WriteJSON(filepath.Join(dir, compare.File), comparison),
		reports.WriteComparison(dir, comparison), reports.ComparisonTable(out.words, comparison))
	out.say("\n%s\n\nreport: %s", strings.Join(comparison.Conclusion, "\n\n"), filepath.Join(dir, reports.PageName))
	return errors.Join(runErr, err)
}
