package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zkhavoc/zkhavoc/docker"
	"github.com/zkhavoc/zkhavoc/internal/local"
)

// examination finds out whether a backend can run here. Its error names the cure.
type examination struct {
	backend string
	check   func(context.Context) error
}

func newDoctor() *cobra.Command {
	exams := []examination{
		{"sim", func(context.Context) error { return nil }}, // It needs nothing but this binary.
		{"docker", docker.CheckImages},
		{"local", func(ctx context.Context) error { return local.Check(ctx, local.Options{}) }},
	}
	var backends []string
	for _, exam := range exams {
		backends = append(backends, exam.backend)
	}
	return &cobra.Command{
		Use:   "doctor [BACKEND...]",
		Short: "Say what each backend lacks on this machine, and how to mend it",
		Long: `Doctor checks that each backend has what it needs: Docker and up-to-date images
for docker, Java and ZooKeeper for local. It changes nothing.

It exits 2 if a backend that was checked cannot run. Name the backends that you
use, and it checks only those.`,
		Example:   "  zkhavoc doctor\n  zkhavoc doctor docker",
		ValidArgs: backends,
		Args: func(cmd *cobra.Command, args []string) error {
			if err := cobra.OnlyValidArgs(cmd, args); err != nil {
				return fmt.Errorf("%w; the backends are %s", err, strings.Join(backends, ", "))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) (result error) {
			for _, exam := range exams {
				if len(args) > 0 && !slices.Contains(args, exam.backend) {
					continue
				}
				finding := "ready"
				if err := exam.check(cmd.Context()); err != nil {
					finding, result = "not ready: "+strings.ReplaceAll(err.Error(), "\n", "; "), exitError
				}
				if _, err := fmt.Fprintf(cmd.OutOrStdout(), "%-7s %s\n", exam.backend, finding); err != nil {
					return err
				}
			}
			return result
		},
	}
}
