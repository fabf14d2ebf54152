package ensembletest

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
)

// Benchmark times the start of a run, cold and warm, and the fault primitives.
func Benchmark(b *testing.B, backend cluster.Backend) {
	start := func(servers int, between func() error) func(*testing.B) {
		return func(b *testing.B) {
			var waited time.Duration
			for b.Loop() {
				err, began := between(), time.Now()
				if err = errors.Join(err, backend.Run(b.Context(), cluster.Config{Servers: servers, Clients: 5}, func(context.Context, cluster.Cluster) error {
					waited += time.Since(began)
					return nil
				})); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(waited.Seconds()/float64(b.N), "s-to-body")
		}
	}
	b.Run("first run/3 servers", start(3, backend.Close))
	for _, servers := range []int{1, 3, 5} {
		b.Run(fmt.Sprintf("later run/%d servers", servers), start(servers, func() error { return nil }))
	}
	err := backend.Run(b.Context(), cluster.Config{Servers: 3, Clients: 5}, func(ctx context.Context, c cluster.Cluster) error {
		undone := func(fault func() (cluster.Undo, error)) func(*testing.B) {
			return func(b *testing.B) {
				for b.Loop() {
					undo, err := fault()
					if err != nil {
						b.Fatal(err)
					}
					if err := undo(ctx); err != nil {
						b.Fatal(err)
					}
				}
			}
		}
		links := cluster.Between([]cluster.Node{cluster.Client(1)}, []cluster.Node{cluster.Server(1), cluster.Server(2), cluster.Server(3)})
		b.Run("hold a client and undo", undone(func() (cluster.Undo, error) { return c.Hold(ctx, links...) }))
		b.Run("freeze and undo", undone(func() (cluster.Undo, error) { return c.Freeze(ctx, 1) }))
		b.Run("kill and undo", undone(func() (cluster.Undo, error) { return c.Kill(ctx, 1) }))
		return nil
	})
	if err != nil {
		b.Fatal(err)
	}
}
