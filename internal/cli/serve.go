package cli

import (
	"fmt"
	"math/rand/v2"
	"net"

	"github.com/spf13/cobra"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/sim"
)

func newServe() *cobra.Command {
	var (
		listen  string
		servers int
	)
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Offer the simulated ensemble on loopback TCP, in real time",
		Long: `Serve offers the simulated ensemble to any ZooKeeper client, until Ctrl-C. Each
connection goes to the next of its servers. The tree is kept in memory only.`,
		Example: `  zkhavoc serve --listen 127.0.0.1:2181
  echo srvr | nc 127.0.0.1 2181`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if servers < 1 || servers > sim.MaxServers {
				return fmt.Errorf("--servers must be from 1 to %d, not %d", sim.MaxServers, servers)
			}
			address, err := net.ResolveTCPAddr("tcp", listen)
			if err != nil {
				return fmt.Errorf("--listen wants HOST:PORT, such as 127.0.0.1:2181: %w", err)
			}
			if !address.IP.IsLoopback() {
				return fmt.Errorf("--listen %q would let other machines in; give a loopback address, such as 127.0.0.1:%d", listen, address.Port)
			}
			listener, err := net.ListenTCP("tcp", address)
			if err != nil {
				return fmt.Errorf("%w; choose another port with --listen, or port 0 for any free one", err)
			}
			_, _ = fmt.Fprintf(cmd.OutOrStdout(), "listening on %s\n", listener.Addr())
			return sim.Serve(cmd.Context(), listener, cluster.Config{Servers: servers, Seed: rand.Uint64()})
		},
	}
	cmd.Flags().StringVar(&listen, "listen", "127.0.0.1:2181", "the loopback `ADDRESS` to listen on; port 0 picks a free one")
	cmd.Flags().IntVar(&servers, "servers", 3, "how many servers to simulate; with 1, no read is stale")
	return cmd
}
