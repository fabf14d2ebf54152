// Package cli is the zkhavoc command: flags in, terminal or JSON out, and the
// wiring of backends, harness and reports. Each command has a file.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
)

// Main runs the command line and returns the exit code.
func Main(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	root := newRoot()
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return int(exitOK)
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	_, _ = fmt.Fprintln(stderr, "zkhavoc:", err)
	return int(exitError)
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "zkhavoc",
		Short: "Simulation and chaos tests for ZooKeeper recipes",
		Long: `zkhavoc runs ZooKeeper recipes under faults, in a deterministic simulator or on
real servers, and checks that they keep their promises.

Exit codes: 0 every promise held, 1 a violation, 2 bad usage or a failure of the
harness itself, 3 inconclusive.`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())
	})
	root.AddCommand(newRun(), newReplay(), newShrink(), newCompare(), newList(), newVersion(), newWorker())
	root.AddCommand(newSuite(), newReport(), newCheck(), newLocks(), newServe(), newDoctor(), newClean())
	return root
}
