package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/checker/register"
	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
)

const standardInput = "-"

type checkCommand struct {
	modelName, initial, engine string
	initialVersion, budget     int64
	independent, json          bool

	// model is nil if each history is to name its recipe.
	model  *checkModel
	effort checker.Effort
}

// checked is what check prints about one file.
type checked struct {
	File       string              `json:"file"`
	Verdict    history.Verdict     `json:"verdict"`
	Violations []history.Violation `json:"violations"`
	Measured   []history.Violation `json:"measured,omitempty"`
	Model      string              `json:"model,omitempty"`
	Recipe     string              `json:"recipe,omitempty"`
	Ops        history.Counts      `json:"ops"`
	// Ignored counts, by their F, the operations that the model does not know.
	Ignored map[string]int `json:"ignored,omitempty"`
	CutOff  int            `json:"cut_off_line,omitempty"`
	Digest  string         `json:"digest,omitempty"`
	Reason  string         `json:"reason,omitempty"`
	Error   string         `json:"error,omitempty"`
}

func newCheck() *cobra.Command {
	var c checkCommand
	cmd := &cobra.Command{
		Use:   "check FILE|DIR...",
		Short: "Check histories, zkhavoc's or Jepsen's",
		Long: `Check histories in JSON Lines, JSON or EDN. A history that zkhavoc saved is judged
on the promises of its recipe; any other needs --model. A folder stands for the
histories in and below it. With -, or with no argument, standard input is read.`,
		Example: `  zkhavoc check zkhavoc-out/
  zkhavoc check --model register --independent store/latest/history.edn
  gunzip < history.jsonl.gz | zkhavoc check --model unique-ids --json`,
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.modelName, "model", "", "the `MODEL` to check against: "+strings.Join(checkModelNames(), ", "))
	flags.StringVar(&c.initial, "initial", "null", "a register's `VALUE` before any write, as JSON")
	flags.Int64Var(&c.initialVersion, "initial-version", 0, "a register's `VERSION` before any write (default: any)")
	flags.BoolVar(&c.independent, "independent", false, "values are Jepsen's [key value] pairs")
	flags.StringVar(&c.engine, "engine", "auto", "the `ENGINE`: auto, or porcupine to search with no shortcuts")
	flags.Int64Var(&c.budget, "budget", 0, fmt.Sprintf("the `STEPS` that a search may take for each key (default %d)", checker.DefaultBudget))
	flags.BoolVar(&c.json, "json", false, "print one JSON object for each file")
	_ = cmd.RegisterFlagCompletionFunc("model", cobra.FixedCompletions(checkModelNames(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}

func (c *checkCommand) run(cmd *cobra.Command, args []string) error {
	if err := c.configure(cmd); err != nil {
		return err
	}
	if len(args) == 0 {
		if in, ok := cmd.InOrStdin().(*os.File); ok && term.IsTerminal(int(in.Fd())) {
			return errors.New("name a history file or a run's folder; see 'zkhavoc check --help'")
		}
		args = []string{standardInput}
	}
	code, out := exitOK, newConsole(cmd, c.json)
	for _, arg := range args {
		files, err := historiesAt(arg)
		if err != nil {
			code = code.worst(checked{File: arg}.show(out, err))
		}
		for _, file := range files {
			result, err := interruptible(cmd, func() (checked, error) { return c.check(file, cmd.InOrStdin()) })
			if cmd.Context().Err() != nil {
				return harness.ErrInterrupted
			}
			code = code.worst(result.show(out, err))
		}
	}
	return code
}

// interruptible abandons work when the command is interrupted. Checkers are pure
// functions, with nothing to clean up.
func interruptible(cmd *cobra.Command, work func() (checked, error)) (checked, error) {
	var result checked
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = work()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-cmd.Context().Done():
		return checked{}, cmd.Context().Err()
	}
}

func (c *checkCommand) configure(cmd *cobra.Command) error {
	changed := cmd.Flags().Changed
	if c.engine != "auto" && c.engine != "porcupine" {
		return fmt.Errorf("unknown --engine %q; choose auto or porcupine", c.engine)
	}
	if changed("budget") && c.budget < 1 {
		return fmt.Errorf("--budget must be at least 1 step; the default is %d", checker.DefaultBudget)
	}
	c.effort = checker.Effort{PorcupineAlone: c.engine == "porcupine", Budget: checker.Budget(c.budget)}
	initial, err := history.ParseValue(c.initial)
	if err != nil {
		return fmt.Errorf("--initial: %w", err)
	}
	options := register.Options{Initial: initial}
	if changed("initial-version") {
		options.InitialVersion = &c.initialVersion
	}
	if c.modelName != "" {
		if c.model, err = findCheckModel(c.modelName, options); err != nil {
			return err
		}
	}
	if (changed("initial") || changed("initial-version")) && (c.model == nil || !c.model.register) {
		return errors.New("--initial and --initial-version describe a register; add --model register or --model zk-register")
	}
	if c.independent && c.model == nil {
		return errors.New("--independent needs --model")
	}
	return nil
}

// historiesAt returns the files that an argument stands for. In a folder those
// are the ones named as runs name them or, if there is none, all that look like
// histories.
func historiesAt(arg string) ([]string, error) {
	if info, err := os.Stat(arg); arg == standardInput || err != nil || !info.IsDir() {
		return []string{arg}, nil
	}
	var named, others []string
	err := fs.WalkDir(os.DirFS(arg), ".", func(path string, entry fs.DirEntry, err error) error {
		switch extension := filepath.Ext(path); {
		case err != nil || entry.IsDir() || extension != ".jsonl" && extension != ".edn":
		case entry.Name() == "history"+extension:
			named = append(named, filepath.Join(arg, path))
		case entry.Name() != harness.ResultsFile:
			others = append(others, filepath.Join(arg, path))
		}
		return err
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", arg, err)
	case len(named) > 0:
		return named, nil
	case len(others) > 0:
		return others, nil
	}
	return nil, fmt.Errorf("%s holds no history (.jsonl or .edn); a sweep keeps only its failures, unless it is run with --keep all", arg)
}

func (c *checkCommand) check(file string, stdin io.Reader) (result checked, err error) {
	result = checked{File: file}
	var h *history.History
	name := result.name()
	if file == standardInput {
		h, err = history.Read(stdin, name)
	} else {
		h, err = history.ReadFile(file)
	}
	if err != nil {
		return result, err
	}
	result.Ops, result.CutOff = h.Count(), h.CutOff
	switch {
	case c.model != nil:
		err = c.checkModel(h, &result)
	case h.Header != nil && h.Header.Recipe != "":
		err = c.checkRecipe(h, &result)
	default:
		err = fmt.Errorf("no header names a recipe, so say what to check with --model: %s", strings.Join(checkModelNames(), ", "))
	}
	if at, ok := errors.AsType[*history.LineError](err); ok {
		at.File = name
	} else if err != nil {
		err = fmt.Errorf("%s: %w", name, err)
	}
	return result, err
}

func (c *checkCommand) checkModel(h *history.History, result *checked) (err error) {
	result.Model = c.model.name
	if result.Ignored, err = c.model.admit(h, c.independent); err != nil {
		return err
	}
	findings := checker.Findings{Effort: c.effort}
	c.model.check(h, &findings)
	if len(findings.Doubts) > 0 && c.model.validate != nil {
		if err := c.model.validate(h); err != nil {
			return err
		}
	}
	result.Verdict, result.Violations = findings.Verdict(), findings.Violations
	if result.Verdict == history.Unknown {
		result.Reason = findings.Doubts[0].Reason
	}
	return nil
}

func (c *checkCommand) checkRecipe(h *history.History, result *checked) error {
	r, err := harness.Judge(h, c.effort)
	result.Recipe, result.Verdict, result.Reason, result.Digest = r.Recipe, r.Verdict, r.Reason, r.Digest
	result.Violations, result.Measured = r.Violations, r.Measured
	return err
}

// name is what messages call the file.
func (r checked) name() string {
	if r.File == standardInput {
		return "stdin"
	}
	return r.File
}

// show tells of one file, and returns the exit code that it calls for.
func (r checked) show(out *console, failure error) exitCode {
	code := exitFor(r.Verdict)
	if r.CutOff > 0 {
		_, _ = fmt.Fprintf(out.side, "zkhavoc: %s:%d: warning: the file is cut off here; the events before the cut are checked\n", r.name(), r.CutOff)
	}
	if failure != nil {
		r.Verdict, r.Error, code = history.Unknown, failure.Error(), exitError
	} else if out.records == nil {
		r.tell(out)
	}
	r.Violations = append([]history.Violation{}, r.Violations...)
	if err := errors.Join(failure, record(out, r)); err != nil {
		_, _ = fmt.Fprintln(out.side, "zkhavoc:", err)
		return exitError
	}
	return code
}

func (r checked) tell(out *console) {
	out.say("%s %s, as %s: %d ok, %d failed, %d of unknown outcome", out.badge(exitFor(r.Verdict)), r.name(), r.Model+r.Recipe, r.Ops.OK, r.Ops.Fail, r.Ops.Info)
	out.findings(&history.Result{Violations: r.Violations, Measured: r.Measured, Reason: r.Reason})
	if len(r.Ignored) > 0 {
		out.say(indent+"not checked, as the model has no such operation: %s", tally(r.Ignored))
	}
}
