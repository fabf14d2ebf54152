package lock_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"
	"golang.org/x/sync/errgroup"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/local/localtest"
	"github.com/zkhavoc/zkhavoc/recipes/lock"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// cycle locks and unlocks once.
type cycle func() error

// BenchmarkAgainstZKLock runs the fast lock and the client's own on three real
// servers. They take short turns, so that warm-up and noise fall on both alike.
func BenchmarkAgainstZKLock(b *testing.B) {
	const most = 5
	cfg := cluster.Config{Servers: 3, Clients: most, SessionTimeout: session.DefaultTimeout}
	err := localtest.Backend(b).Run(b.Context(), cfg, func(ctx context.Context, c cluster.Cluster) error {
		var ours, theirs []cycle
		for client := 1; client <= most; client++ {
			servers := []string{"127.0.0.1"} // a name only: dial decides
			dial := func(string, string, time.Duration) (net.Conn, error) {
				return c.Dial(ctx, client, cluster.Server(1+client%cfg.Servers))
			}
			s, err := session.Connect(ctx, session.Config{Servers: servers, Dialer: dial})
			if err != nil {
				return err
			}
			defer s.Close()
			l, err := lock.New(s, key, fast)
			if err != nil {
				return err
			}
			ours = append(ours, func() error {
				_, err := l.Lock(ctx)
				return errors.Join(err, l.Unlock(ctx))
			})

			conn, _, err := zk.Connect(servers, cfg.SessionTimeout, zk.WithDialer(dial), zk.WithLogger(log.New(io.Discard, "", 0)))
			if err != nil {
				return err
			}
			defer conn.Close()
			peer := zk.NewLock(conn, "/peer", zk.WorldACL(zk.PermAll))
			theirs = append(theirs, func() error { return errors.Join(peer.Lock(), peer.Unlock()) })
		}
		for _, clients := range []int{1, most} {
			b.Run(fmt.Sprint("clients=", clients), func(b *testing.B) {
				var oursTook, theirsTook time.Duration
				for b.Loop() {
					oursTook += turn(b, ours[:clients])
					theirsTook += turn(b, theirs[:clients])
				}
				b.ReportMetric(float64(b.N*cyclesPerTurn)/oursTook.Seconds(), "fast-cycles/s")
				b.ReportMetric(float64(b.N*cyclesPerTurn)/theirsTook.Seconds(), "zk.Lock-cycles/s")
				b.ReportMetric(theirsTook.Seconds()/oursTook.Seconds(), "ratio")
			})
		}
		return nil
	})
	if err != nil {
		b.Fatal(err)
	}
}

const cyclesPerTurn = 50

func turn(b *testing.B, clients []cycle) time.Duration {
	began := time.Now()
	var all errgroup.Group
	for _, once := range clients {
		all.Go(func() error {
			for range cyclesPerTurn / len(clients) {
				if err := once(); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := all.Wait(); err != nil {
		b.Fatal(err)
	}
	return time.Since(began)
}
