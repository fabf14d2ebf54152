package cli

import (
	"github.com/spf13/cobra"

	"github.com/zkhavoc/zkhavoc/internal/build"
)

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version and the commit", Example: "  zkhavoc version", Args: cobra.NoArgs,
		Run: func(cmd *cobra.Command, _ []string) { cmd.Println("zkhavoc", build.Version()) },
	}
}
