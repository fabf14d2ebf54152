package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/zkhavoc/zkhavoc/harness"
)

const (
	defaultOut = "zkhavoc-out"
	// claimFile marks a folder that some command has taken, if only just.
	claimFile = ".zkhavoc"
)

// outFlags say where results go.
type outFlags struct {
	dir, keep string
	json      bool
}

func (f *outFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.dir, "out", "", "the `DIR` for results; if it holds anything, a new folder in it (default: a new folder in "+defaultOut+")")
	cmd.Flags().BoolVar(&f.json, "json", false, "print one JSON object a line, and nothing else, on standard output")
}

func (f *outFlags) addKeep(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.keep, "keep", "", "`WHICH` runs get a folder: all, failures or none (default: all for one seed, else failures)")
	complete(cmd, "keep", string(harness.KeepAll), string(harness.KeepFailures), string(harness.KeepNone))
}

func (f *outFlags) keeping(seeds int) (harness.Keep, error) {
	switch keep := harness.Keep(strings.ToLower(f.keep)); {
	case keep == harness.KeepAll || keep == "" && seeds == 1:
		return harness.KeepAll, nil
	case keep == harness.KeepFailures || keep == "":
		return harness.KeepFailures, nil
	case keep == harness.KeepNone:
		return keep, nil
	}
	return "", fmt.Errorf("--keep: %q is not one of all, failures and none", f.keep)
}

// claim returns a folder that holds no earlier results, and that no other
// command will take. What names a new one, such as "run".
func (f *outFlags) claim(what string) (string, error) {
	parent := f.dir
	if parent == "" {
		parent = defaultOut
	}
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return "", fmt.Errorf("--out: %w", err)
	}
	if entries, err := os.ReadDir(parent); f.dir != "" && err == nil && len(entries) == 0 {
		if file, err := os.OpenFile(filepath.Join(parent, claimFile), os.O_CREATE|os.O_EXCL, 0o666); err == nil {
			return filepath.Clean(parent), file.Close()
		}
	}
	name := filepath.Join(parent, time.Now().Format("20060102-150405-")+what)
	for n, dir := 2, name; ; n, dir = n+1, name+"-"+strconv.Itoa(n) {
		if err := os.Mkdir(dir, 0o777); err == nil {
			return dir, nil
		} else if !errors.Is(err, fs.ErrExist) {
			return "", fmt.Errorf("--out: %w", err)
		}
	}
}

// runFolder is where a run goes within the folder of several.
func runFolder(dir, recipe string, seed uint64) string {
	return filepath.Join(dir, strings.ReplaceAll(recipe, "/", "-"), "seed-"+strconv.FormatUint(seed, 10))
}
