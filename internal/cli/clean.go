package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/zkhavoc/zkhavoc/docker"
	"github.com/zkhavoc/zkhavoc/internal/local"
)

func newClean() *cobra.Command {
	return &cobra.Command{
		Use:   "clean",
		Short: "Remove the containers and server data that dead runs left behind",
		Long: `Clean removes containers that carry zkhavoc's labels, and local servers'
temporary folders, if the process that they belong to is dead. It leaves live
runs, images and results alone, so it is safe at any time.`,
		Example: "  zkhavoc clean",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			containers, dockerErr := docker.Clean(cmd.Context())
			if errors.Is(dockerErr, docker.ErrUnavailable) {
				cmd.PrintErrln("containers were not looked at:", dockerErr)
				dockerErr = nil
			}
			folders, localErr := local.Clean(cmd.Context())
			out := cmd.OutOrStdout()
			for _, name := range append(containers, folders...) {
				_, _ = fmt.Fprintln(out, "removed", name)
			}
			err := errors.Join(dockerErr, localErr)
			if err == nil && len(containers)+len(folders) == 0 {
				_, _ = fmt.Fprintln(out, "nothing to remove")
			}
			return err
		},
	}
}
