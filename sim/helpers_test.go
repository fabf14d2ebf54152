package sim_test

import (
	"context"
	"net"
	"strconv"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/recipes/session"
	"github.com/zkhavoc/zkhavoc/sim"
)

const timeout = 4 * time.Second

var open = zk.WorldACL(zk.PermAll)

// scene is a running cluster whose helpers panic on an error, which ends the run
// and names the line.
type scene struct {
	cluster.Cluster
	ctx     context.Context
	servers int
	conns   []*zk.Conn
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func play(t *testing.T, cfg cluster.Config, script func(*scene)) {
	t.Helper()
	if err := perform(t.Context(), sim.Virtual(t), cfg, script); err != nil {
		t.Fatalf("seed %d: %v", cfg.Seed, err)
	}
}

func perform(ctx context.Context, b cluster.Backend, cfg cluster.Config, script func(*scene)) error {
	if cfg.Servers == 0 {
		cfg.Servers = 3
	}
	cfg.Clients, cfg.SessionTimeout = 5, timeout
	return b.Run(ctx, cfg, func(ctx context.Context, c cluster.Cluster) error {
		s := &scene{Cluster: c, ctx: ctx, servers: cfg.Servers}
		defer func() {
			for _, conn := range s.conns {
				conn.Close()
			}
		}()
		script(s)
		return nil
	})
}

type quiet struct{}

func (quiet) Printf(string, ...any) {}

// connect opens a session that tries the given servers in order.
func (s *scene) connect(client int, servers ...int) *zk.Conn {
	var hosts []string
	for _, id := range servers {
		hosts = append(hosts, strconv.Itoa(id)+":2181")
	}
	conn, _, err := zk.Connect(hosts, timeout, zk.WithHostProvider(session.Hosts(hosts)), zk.WithLogger(quiet{}),
		zk.WithMaxBufferSize(1<<14), zk.WithMaxConnBufferSize(1<<14),
		zk.WithDialer(func(_, address string, _ time.Duration) (net.Conn, error) {
			host, _, _ := net.SplitHostPort(address)
			return s.Dial(s.ctx, client, cluster.Server(must(strconv.Atoi(host))))
		}))
	check(err)
	s.conns = append(s.conns, conn)
	must(conn.Sync("/"))
	return conn
}

// roles returns the leader and the other servers.
func (s *scene) roles() (leader int, followers []int) {
	leader = must(s.Leader(s.ctx))
	for id := 1; id <= s.servers; id++ {
		if id != leader {
			followers = append(followers, id)
		}
	}
	return leader, followers
}

func nodes(servers ...int) []cluster.Node {
	var list []cluster.Node
	for _, id := range servers {
		list = append(list, cluster.Server(id))
	}
	return list
}

func (s *scene) heal(undo ...cluster.Undo) {
	for _, u := range undo {
		check(u(s.ctx))
	}
	check(s.Settle(s.ctx))
}

// isolate cuts servers off from the others.
func (s *scene) isolate(some, others []int) cluster.Undo {
	return must(s.Hold(s.ctx, cluster.Between(nodes(some...), nodes(others...))...))
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
