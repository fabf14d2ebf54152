package scene

import (
	"context"
	"net"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/recipes/session"
	"github.com/zkhavoc/zkhavoc/sim"
)

// Ensemble runs body with the Config of a simulated ensemble on the real clock, for
// examples. It panics if the simulator fails.
func Ensemble(body func(context.Context, session.Config)) {
	cfg := cluster.Config{Servers: servers, SessionTimeout: Timeout}
	err := sim.RealTime().Run(context.Background(), cfg, func(ctx context.Context, c cluster.Cluster) error {
		body(ctx, config(0, func(to cluster.Node) (net.Conn, error) { return c.Dial(ctx, cluster.Admin, to) }))
		return nil
	})
	if err != nil {
		panic(err)
	}
}
