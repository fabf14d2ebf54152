package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/kballard/go-shellquote"
	"github.com/spf13/cobra"

	"github.com/zkhavoc/zkhavoc/harness/suite"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/reports"
	"github.com/zkhavoc/zkhavoc/workloads"
)

type suiteCommand struct {
	venues                 suiteVenues
	out                    outFlags
	budget                 time.Duration
	shard, date, baseline  string
	only                   []string
	resume, dryRun, schema bool
}

func newSuite() *cobra.Command {
	var s suiteCommand
	cmd := &cobra.Command{
		Use:   "suite [FILE|NAME]",
		Short: "Run a suite of recipes, each with what is expected of it",
		Long: `Run a suite: a YAML file, or the built-in smoke (the default) or nightly. Each case
must pass, or break the property that the suite expects it to. The folder gets an
HTML page, JUnit XML, a Markdown summary and JSON.

Exit codes: 0 every expectation was met, 1 one was not, 2 the harness failed,
3 too few runs were made or judged to tell.`,
		Example: `  zkhavoc suite
  zkhavoc suite nightly --budget 20m --baseline last-night --out tonight
  zkhavoc suite nightly --shard 1/4 --date 2027-01-04 --out shard-1
  zkhavoc suite --resume shard-1
  zkhavoc suite my-suite.yaml --dry-run`,
		ValidArgsFunction: cobra.FixedCompletions(suite.Builtin(), cobra.ShellCompDirectiveDefault),
		RunE:              s.run,
	}
	flags := cmd.Flags()
	flags.DurationVar(&s.budget, "budget", 0, "share this much time among the cases, and then begin no more runs")
	flags.StringVar(&s.shard, "shard", "", "run only the part `i/n` of the suite; 'zkhavoc report' merges the parts")
	flags.StringVar(&s.date, "date", "", "the `DAY`, as YYYY-MM-DD, that rolling seeds come from (default: today in UTC)")
	flags.StringVar(&s.baseline, "baseline", "", "an earlier night's `DIR`: run its failing plans first, and show what has changed")
	flags.StringArrayVar(&s.only, "only", nil, "run only the cases with this `TEXT` in their names; may be repeated")
	flags.BoolVar(&s.resume, "resume", false, "finish the suite in the folder given, or in --out; begin it if it is not there")
	flags.BoolVar(&s.dryRun, "dry-run", false, "check the suite and list its cases, but run nothing")
	flags.BoolVar(&s.schema, "schema", false, "print the JSON Schema of suite files")
	s.venues.add(cmd)
	s.out.add(cmd)
	s.out.addKeep(cmd)
	cmd.Flag("keep").Usage = "`WHICH` runs get a folder: all, failures or none (default: one for each kind of failure in a case)"
	return cmd
}

func suiteLoader() suite.Loader {
	return suite.Loader{Catalog: workloads.Builtin(), Backends: backendNames()}
}

func (s *suiteCommand) run(cmd *cobra.Command, args []string) (err error) {
	if s.schema {
		_, err = io.WriteString(cmd.OutOrStdout(), suite.Schema)
		return err
	}
	if cmd.Flags().Changed("budget") && s.budget <= 0 {
		return fmt.Errorf("--budget: %v is no time: give a duration such as 30m", s.budget)
	}
	how := suite.Execution{Budget: s.budget, Venue: s.venues.of, Simulator: s.venues.simulator}
	if s.out.keep != "" {
		if how.Keep, err = s.out.keeping(0); err != nil {
			return err
		}
	}
	chosen, err := s.choose(cmd, args)
	if err != nil {
		return err
	}
	c := newConsole(cmd, s.out.json)
	if s.dryRun {
		return c.cases(chosen)
	}
	dir := s.out.dir
	if s.resume {
		err = os.MkdirAll(dir, 0o777)
	} else {
		dir, err = s.out.claim("suite")
	}
	if err != nil {
		return err
	}
	folder, err := suite.Begin(dir, chosen)
	if err != nil {
		return err
	}
	defer folder.Close()
	began := time.Now()
	c.follow(chosen, &how)
	err = folder.Run(cmd.Context(), how)
	c.end()
	closeErr := s.venues.close()
	if err == nil {
		err = drawSuite(folder)
	} else {
		// What stopped the suite may stop this too, and has been said.
		_ = reports.WriteSuite(dir, chosen)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("%w; to go on from here: %s", err, s.resumeCommand(cmd, chosen, dir)), closeErr)
	}
	c.suite(folder, time.Since(began))
	return cmp.Or[error](closeErr, exitOfStanding(chosen.Standing))
}

// choose returns the suite that the command line asks for.
func (s *suiteCommand) choose(cmd *cobra.Command, args []string) (*history.Suite, error) {
	args, begun, err := s.findBegun(args)
	if err != nil {
		return nil, err
	}
	source := suite.Builtin()[0]
	switch {
	case len(args) > 1:
		return nil, fmt.Errorf("give one suite, not %d; see '%s --help'", len(args), cmd.CommandPath())
	case len(args) == 1:
		source = args[0]
	case begun != nil:
		source = begun.Source
	}
	definition, err := suiteLoader().Load(source)
	if err != nil {
		return nil, err
	}
	// A folder may have come from anybody, so commands run only from a file that is named.
	if len(args) == 0 && definition.HasDriver() {
		return nil, fmt.Errorf("the suite starts commands; if you trust it, name it: %s", shellquote.Join("zkhavoc", "suite", source, "--resume", s.out.dir))
	}
	selection, err := s.selection(begun)
	if err != nil {
		return nil, err
	}
	selection.Place = func(c *history.CaseSpec) (bool, error) { return s.venues.place(cmd, c) }
	chosen, err := definition.Select(selection)
	if err != nil {
		return nil, err
	}
	chosen.Backend = s.venues.flags.name
	return chosen, s.venues.checkUsed()
}

// findBegun returns the suite to resume, if there is one, and the arguments
// without its folder.
func (s *suiteCommand) findBegun(args []string) ([]string, *history.Suite, error) {
	if !s.resume {
		return args, nil, nil
	}
	if last := len(args) - 1; s.out.dir == "" && last >= 0 && (last > 0 || isFolder(args[last])) {
		s.out.dir, args = args[last], args[:last]
	}
	switch entries, _ := os.ReadDir(s.out.dir); {
	case s.out.dir == "":
		return nil, nil, errors.New("--resume needs the suite's folder: give it as an argument, or with --out")
	case exists(filepath.Join(s.out.dir, suite.File)):
		begun, err := suite.ReadHead(s.out.dir)
		return args, begun, err
	case len(args) == 0 || slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name()[0] != '.' && filepath.Ext(e.Name()) != ".partial" }):
		return nil, nil, fmt.Errorf("--resume: %s holds no %s: give the folder of one suite, or a suite and an empty folder", s.out.dir, suite.File)
	}
	return args, nil, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// selection reads the flags. A suite that was begun keeps its cases, shard, date
// and baseline, so midnight changes nothing.
func (s *suiteCommand) selection(begun *history.Suite) (by suite.Selection, err error) {
	by = suite.Selection{Shard: history.Shard{Index: 1, Of: 1}, Only: s.only}
	date := time.Now().UTC().Format(time.DateOnly)
	if begun != nil {
		by.Shard, date = begun.Shard, begun.Date
		if s.venues.flags.name = cmp.Or(s.venues.flags.name, begun.Backend); len(by.Only) == 0 {
			by.Only = begun.Only
		}
		by.Earlier, err = suite.Recall(begun)
	} else if s.baseline != "" {
		by.Earlier, err = suite.ReadEarlier(s.baseline)
	}
	if err != nil {
		return by, fmt.Errorf("--baseline: %w", err)
	}
	if by.Date, err = time.Parse(time.DateOnly, cmp.Or(s.date, date)); err != nil {
		return by, fmt.Errorf("--date: %q is not a day: write it as %s", cmp.Or(s.date, date), time.DateOnly)
	}
	if s.shard != "" {
		if by.Shard, err = suite.ParseShard(s.shard); err != nil {
			return by, fmt.Errorf("--shard: %w", err)
		}
	}
	return by, nil
}

// resumeCommand repeats the flags that the folder does not remember.
func (s *suiteCommand) resumeCommand(cmd *cobra.Command, chosen *history.Suite, dir string) string {
	words := slices.Concat([]string{"zkhavoc", "suite", chosen.Source, "--resume", "--out", dir}, s.venues.args())
	for _, name := range []string{"budget", "keep", "jobs"} {
		if flag := cmd.Flag(name); flag.Changed {
			words = append(words, "--"+name, flag.Value.String())
		}
	}
	return shellquote.Join(words...)
}

func exitOfStanding(s history.Standing) exitCode {
	switch s {
	case history.Met, history.Elsewhere:
		return exitOK
	case history.Unmet:
		return exitViolation
	case history.Undecided:
		return exitInconclusive
	default:
		return exitError
	}
}
