package id_test

import (
	"context"
	"net"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/local/localtest"
	"github.com/zkhavoc/zkhavoc/recipes/id"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// BenchmarkBlockAgainstSequential draws IDs from three real servers. The two take
// short turns, so that noise falls on both alike.
func BenchmarkBlockAgainstSequential(b *testing.B) {
	const sequentialTurn, blockTurn = 20, 20 * id.DefaultBlockSize
	cfg := cluster.Config{Servers: 3, Clients: 1, SessionTimeout: session.DefaultTimeout}
	err := localtest.Backend(b).Run(b.Context(), cfg, func(ctx context.Context, c cluster.Cluster) error {
		s, err := session.Connect(ctx, session.Config{
			Servers: []string{"127.0.0.1"}, // a name only: the dialer decides
			Dialer:  func(string, string, time.Duration) (net.Conn, error) { return c.Dial(ctx, 1, cluster.Server(1)) },
		})
		if err != nil {
			return err
		}
		defer s.Close()
		sequential, block := id.NewSequential(s, "/sequential"), id.NewBlock(s, "/block", 0)
		// The servers are new, and slow until their code has been compiled.
		turn(b, sequential, 10*sequentialTurn)
		turn(b, block, blockTurn)
		var sequentialTook, blockTook time.Duration
		for b.Loop() {
			sequentialTook += turn(b, sequential, sequentialTurn)
			blockTook += turn(b, block, blockTurn)
		}
		sequentialRate, blockRate := float64(b.N*sequentialTurn)/sequentialTook.Seconds(), float64(b.N*blockTurn)/blockTook.Seconds()
		b.ReportMetric(sequentialRate, "sequential-IDs/s")
		b.ReportMetric(blockRate, "block-IDs/s")
		b.ReportMetric(blockRate/sequentialRate, "ratio")
		return nil
	})
	if err != nil {
		b.Fatal(err)
	}
}

func turn(b *testing.B, g generator, ids int) time.Duration {
	ctx, began := b.Context(), time.Now()
	for range ids {
		if _, err := g.Next(ctx); err != nil {
			b.Fatal(err)
		}
	}
	return time.Since(began)
}
