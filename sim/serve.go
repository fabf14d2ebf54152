package sim

import (
	"context"
	"fmt"
	"io"
	"net"
	"sync"

	"github.com/zkhavoc/zkhavoc/cluster"
)

// Serve offers a RealTime ensemble to whoever connects to the listener, dealing
// connections to its servers in turn. It returns nil when ctx ends, having closed
// the listener and every connection.
func Serve(ctx context.Context, listener net.Listener, cfg cluster.Config) error {
	defer listener.Close()
	return RealTime().Run(ctx, cfg, func(ctx context.Context, c cluster.Cluster) error {
		var relays sync.WaitGroup
		defer relays.Wait()
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		context.AfterFunc(ctx, func() { _ = listener.Close() })
		for n := 0; ; n++ {
			outside, err := listener.Accept()
			if err != nil {
				if ctx.Err() != nil {
					return nil
				}
				return fmt.Errorf("accept a connection: %w", err)
			}
			relays.Go(func() { relay(ctx, outside, c, cluster.Server(1+n%cfg.Servers)) })
		}
	})
}

func relay(ctx context.Context, outside net.Conn, c cluster.Cluster, server cluster.Node) {
	defer outside.Close()
	inside, err := c.Dial(ctx, cluster.Admin, server)
	if err != nil {
		return
	}
	defer context.AfterFunc(ctx, func() { _ = outside.Close() })()
	var upstream sync.WaitGroup
	upstream.Go(func() {
		_, _ = io.Copy(inside, outside)
		// Only half: `echo ruok | nc` still wants its answer.
		_ = inside.(interface{ CloseWrite() error }).CloseWrite()
	})
	_, _ = io.Copy(outside, inside)
	_, _ = inside.Close(), outside.Close()
	upstream.Wait()
}
