// Command zkhavoc runs ZooKeeper recipes under faults and checks their promises.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/zkhavoc/zkhavoc/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second Ctrl-C ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Main(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
