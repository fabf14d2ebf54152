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
	"github.com/zkhavoc/zkhavoc/harness/compare"
	"github.com/zkhavoc/zkhavoc/harness/suite"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/reports"
)

type reportCommand struct {
	out      outFlags
	baseline string
	judge    bool
	console  *console
}

func newReport() *cobra.Command {
	var r reportCommand
	cmd := &cobra.Command{
		Use:   "report DIR...",
		Short: "Draw one report from saved runs or shards",
		Long: `Draw the report of a saved run, sweep, comparison or suite again, in its own
folder. Several runs or sweeps become one report in a new folder, and so do the
shards of a suite, all of which must be given. A folder of such folders stands
for them.

The exit code is 0 when the report is drawn, whatever it says; see --exit-code.`,
		Example: `  zkhavoc report zkhavoc-out/20270104-210000-run/lock-fast/seed-7
  zkhavoc report shard-1 shard-2 --out merged --exit-code`,
		RunE: r.run,
	}
	cmd.Flags().StringVar(&r.baseline, "baseline", "", "an earlier night's `DIR`, to compare a suite with")
	cmd.Flags().BoolVar(&r.judge, "exit-code", false, "exit as the run or suite would have: 1 a violation or an unmet expectation, 2 an error, 3 inconclusive")
	r.out.add(cmd)
	cmd.Flag("out").Usage = "the `DIR` for the report; if it holds anything, a new folder in it (default: the one folder given, or a new one in " + defaultOut + ")"
	return cmd
}

// source is a folder of results. Marker is the file that says of what kind.
type source struct{ dir, marker string }

// markers are in the order in which they are looked for: a suite has a sweep's too.
func markers() []string {
	return []string{suite.File, compare.File, harness.ResultFile, harness.ResultsFile}
}

func sourceAt(dir string) (source, bool) {
	for _, marker := range markers() {
		if exists(filepath.Join(dir, marker)) {
			return source{dir, marker}, true
		}
	}
	return source{}, false
}

func findSources(args []string) (sources []source, err error) {
	for _, dir := range args {
		if slices.Contains(markers(), filepath.Base(dir)) && exists(dir) {
			dir = filepath.Dir(dir)
		}
		if s, ok := sourceAt(dir); ok {
			sources = append(sources, s)
			continue
		}
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		before := len(sources)
		for _, entry := range entries {
			if s, ok := sourceAt(filepath.Join(dir, entry.Name())); ok {
				sources = append(sources, s)
			}
		}
		if len(sources) == before {
			return nil, fmt.Errorf("%s holds no results: neither it nor a folder in it has any of %s", dir, strings.Join(markers(), ", "))
		}
	}
	return sources, nil
}

func (r *reportCommand) run(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("give the folder of a run, sweep, comparison or suite; see '%s --help'", cmd.CommandPath())
	}
	sources, err := findSources(args)
	if err != nil {
		return err
	}
	kind := func(s source) string {
		return map[string]string{suite.File: "suite", compare.File: "comparison", harness.ResultFile: "run", harness.ResultsFile: "run"}[s.marker]
	}
	first := sources[0]
	for _, s := range sources[1:] {
		if kind(s) != kind(first) || s.marker == compare.File {
			return fmt.Errorf("%s holds a %s and %s a %s: only runs, sweeps, or one suite's shards go into one report", first.dir, kind(first), s.dir, kind(s))
		}
	}
	r.console = newConsole(cmd, r.out.json)
	var code exitCode
	switch {
	case first.marker == suite.File:
		code, err = r.suite(sources)
	case r.baseline != "":
		return fmt.Errorf("--baseline is for suites, and %s holds a %s", first.dir, kind(first))
	case first.marker == compare.File:
		err = r.comparison(first.dir)
	case first.marker == harness.ResultFile && len(sources) == 1:
		code, err = r.oneRun(first.dir)
	default:
		code, err = r.sweeps(sources)
	}
	if err != nil || !r.judge {
		return err
	}
	return code
}

// into returns the folder to draw in: that of the one source, or a new one.
func (r *reportCommand) into(sources int, first string) (string, error) {
	if sources == 1 && (r.out.dir == "" || filepath.Clean(r.out.dir) == filepath.Clean(first)) {
		return first, nil
	}
	return r.out.claim("report")
}

func (r *reportCommand) comparison(from string) error {
	comparison, err := harness.ReadJSON[history.Comparison](filepath.Join(from, compare.File))
	if err != nil {
		return err
	}
	dir, err := r.into(1, from)
	if err == nil {
		err = reports.WriteComparison(dir, comparison)
	}
	if err != nil {
		return err
	}
	r.console.say("report: %s", filepath.Join(dir, reports.PageName))
	return record(r.console, comparison)
}

func (r *reportCommand) oneRun(from string) (exitCode, error) {
	var result history.Result
	err := source{from, harness.ResultFile}.results(func(read *history.Result) error { result = *read; return nil })
	if err != nil {
		return exitError, err
	}
	dir, err := r.into(1, from)
	if err == nil {
		err = drawRun(&result, dir)
	}
	if err != nil {
		return exitError, err
	}
	shown := result
	shown.Dir = dir
	r.console.result(&shown)
	return exitOf(&result), record(r.console, &result)
}

// results calls each with the results of a run or a sweep. Their Dir is where the
// run's files are now, or empty: the stored one is from before any move.
func (s source) results(each func(*history.Result) error) error {
	if s.marker == harness.ResultFile {
		result, err := harness.ReadJSON[history.Result](filepath.Join(s.dir, s.marker))
		if err != nil {
			return err
		}
		result.Dir = s.dir
		return each(result)
	}
	return harness.ReadResults(filepath.Join(s.dir, s.marker), func(result *history.Result) error {
		within := runFolder("", result.Recipe, result.Seed)
		if result.Dir = filepath.Join(s.dir, within); !filepath.IsLocal(within) || !exists(filepath.Join(result.Dir, harness.HistoryFile)) {
			result.Dir = ""
		}
		return each(result)
	})
}

func (r *reportCommand) sweeps(sources []source) (code exitCode, err error) {
	summaries, err := summarize(sources)
	if err != nil {
		return exitError, err
	}
	dir, err := r.into(len(sources), sources[0].dir)
	if err != nil {
		return exitError, err
	}
	// Pages are drawn below the report, since a link that left its folder would break.
	pages := map[string]string{}
	for i := range summaries {
		for _, example := range examplesOf(&summaries[i]) {
			if pages[example.Dir] == "" {
				if pages[example.Dir] = example.Dir; dir != sources[0].dir {
					pages[example.Dir] = filepath.Join(dir, fmt.Sprint("example-", len(pages)))
				}
				err = errors.Join(err, drawRun(example, pages[example.Dir]))
			}
			example.Dir = pages[example.Dir]
		}
		r.console.summary(&summaries[i])
		code, err = code.worst(exitOfSummary(&summaries[i])), errors.Join(err, record(r.console, &summaries[i]))
	}
	if err = errors.Join(err, reports.WriteSweep(dir, summaries)); err == nil {
		r.console.say("report: %s", filepath.Join(dir, reports.PageName))
	}
	return code, err
}

// summarize returns a summary for each recipe and backend.
func summarize(sources []source) (summaries []history.Summary, err error) {
	seen := map[string]bool{}
	for _, s := range sources {
		place, _ := filepath.Abs(s.dir) // If it fails, so does reading.
		if seen[place] {
			return nil, fmt.Errorf("%s is given twice", s.dir)
		}
		seen[place] = true
		if err := s.results(func(result *history.Result) error {
			i := slices.IndexFunc(summaries, func(s history.Summary) bool { return s.Recipe == result.Recipe && s.Backend == result.Backend })
			if i < 0 {
				i, summaries = len(summaries), append(summaries, history.Summary{})
			}
			summaries[i].Add(result)
			return nil
		}); err != nil {
			return nil, err
		}
	}
	if len(summaries) == 0 {
		return nil, fmt.Errorf("%s has no finished run", sources[0].dir)
	}
	return summaries, nil
}

func (r *reportCommand) suite(sources []source) (exitCode, error) {
	var dirs []string
	for _, s := range sources {
		dirs = append(dirs, s.dir)
	}
	shards, err := suite.OpenShards(dirs)
	if err != nil {
		return exitError, err
	}
	var earlier *suite.Earlier
	if r.baseline != "" {
		if earlier, err = suite.ReadEarlier(r.baseline); err != nil {
			return exitError, fmt.Errorf("--baseline: %w", err)
		}
	}
	folder := shards[0]
	dir, err := r.into(len(shards), folder.Dir)
	if err == nil && dir != folder.Dir {
		folder, err = shards.Merge(dir)
	}
	if err == nil && earlier != nil {
		err = folder.CompareWith(earlier)
	}
	if err == nil {
		err = drawSuite(folder)
	}
	if err != nil {
		return exitError, err
	}
	label := caseLabels(folder.Suite)
	for i := range folder.Suite.Cases {
		r.console.standing(&folder.Suite.Cases[i], label)
	}
	r.console.suite(folder, 0)
	return exitOfStanding(folder.Suite.Standing), record(r.console, folder.Suite)
}
