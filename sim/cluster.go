package sim

import (
	"context"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/sim/internal/ensemble"
	"github.com/zkhavoc/zkhavoc/sim/internal/simnet"
)

// MaxServers is the largest ensemble: a number must fit the top byte of a session id.
const MaxServers = 127

// simulated is a running cluster. Faults take effect at the instant of the call,
// which does not wait; questions take as long as a read.
type simulated struct {
	cfg      cluster.Config
	world    *simnet.World
	ensemble *ensemble.Ensemble
}

var _ cluster.Sequencer = (*simulated)(nil)

func start(cfg cluster.Config, quiesce func()) (*simulated, error) {
	if cfg.Servers < 1 || cfg.Servers > MaxServers {
		return nil, fmt.Errorf("the simulator runs 1 to %d servers, not %d", MaxServers, cfg.Servers)
	}
	w := simnet.New(cfg.Seed)
	c := &simulated{cfg: cfg, world: w, ensemble: ensemble.New(w, cfg)}
	if cfg.Documents {
		serveDocuments(w)
	}
	w.Start(quiesce)
	return c, nil
}

func (c *simulated) stop() error {
	c.world.Close()
	return c.ensemble.Err()
}

// check refuses a node that the cluster does not have.
func (c *simulated) check(n cluster.Node) error {
	switch {
	case n.Role == cluster.ServerRole && (n.ID < 1 || n.ID > c.cfg.Servers):
		return fmt.Errorf("there is no %v: the ensemble has %d servers", n, c.cfg.Servers)
	case n.Role == cluster.ClientRole && n.ID < 0:
		return fmt.Errorf("there is no client %d", n.ID)
	case n.Role == cluster.DocStoreRole && (!c.cfg.Documents || n != cluster.DocStore()):
		return fmt.Errorf("there is no %v: set Documents in the cluster's Config", n)
	}
	return nil
}

func (c *simulated) Dial(ctx context.Context, client int, to cluster.Node) (net.Conn, error) {
	if to.Role == cluster.ClientRole {
		return nil, fmt.Errorf("%v accepts no connections", to)
	}
	if err := c.check(to); err != nil {
		return nil, err
	}
	return c.world.Dial(ctx, cluster.Client(client), to)
}

func (c *simulated) Leader(ctx context.Context) (int, error) {
	return simnet.Ask(ctx, c.world, func(answer func(int, error)) { answer(c.ensemble.Leader(), nil) })
}

func (c *simulated) Settle(ctx context.Context) error { return c.await(ctx, c.ensemble.Settle) }

func (c *simulated) SetSequence(ctx context.Context, path string, next int32) error {
	return c.await(ctx, func(done func(error)) { c.ensemble.SetSequence(path, next, done) })
}

func (c *simulated) await(ctx context.Context, f func(done func(error))) error {
	_, err := simnet.Ask(ctx, c.world, func(answer func(struct{}, error)) {
		f(func(err error) { answer(struct{}{}, err) })
	})
	return err
}

// fault applies a change with n = 1, and returns an Undo that does, once, with n = -1.
func (c *simulated) fault(change func(n int)) (cluster.Undo, error) {
	if err := c.world.Do(func() { change(1) }); err != nil {
		return nil, err
	}
	undo := sync.OnceValue(func() error { return c.world.Do(func() { change(-1) }) })
	return func(context.Context) error { return undo() }, nil
}

// faultable returns a copy of the links without the admin's.
func (c *simulated) faultable(links []cluster.Link) ([]cluster.Link, error) {
	for _, l := range links {
		for _, n := range [...]cluster.Node{l.From, l.To} {
			if err := c.check(n); err != nil {
				return nil, err
			}
		}
	}
	admin := cluster.Client(cluster.Admin)
	return slices.DeleteFunc(slices.Clone(links), func(l cluster.Link) bool {
		return l.From == admin || l.To == admin || l.From == l.To
	}), nil
}

func betweenServers(l cluster.Link) bool {
	return l.From.Role == cluster.ServerRole && l.To.Role == cluster.ServerRole
}

func (c *simulated) linkFault(links []cluster.Link, change func(l cluster.Link, n int)) (cluster.Undo, error) {
	links, err := c.faultable(links)
	if err != nil {
		return nil, err
	}
	return c.fault(func(n int) {
		for _, l := range links {
			if betweenServers(l) {
				c.ensemble.Disturb(n)
			}
			change(l, n)
		}
	})
}

func (c *simulated) Hold(_ context.Context, links ...cluster.Link) (cluster.Undo, error) {
	return c.linkFault(links, c.world.Hold)
}

func (c *simulated) Delay(_ context.Context, by time.Duration, links ...cluster.Link) (cluster.Undo, error) {
	if by < 0 {
		return nil, fmt.Errorf("a delay cannot be negative, as %v is", by)
	}
	return c.linkFault(links, func(l cluster.Link, n int) { c.world.Delay(l, by*time.Duration(n)) })
}

func (c *simulated) Reset(_ context.Context, links ...cluster.Link) error {
	links, err := c.faultable(links)
	if err != nil {
		return err
	}
	return c.world.Do(func() {
		for _, l := range links {
			if betweenServers(l) {
				c.ensemble.Reset(l.From.ID, l.To.ID)
			} else {
				c.world.Reset(l)
			}
		}
	})
}

func (c *simulated) serverFault(servers []int, change func(id, n int)) (cluster.Undo, error) {
	for _, id := range servers {
		if err := c.check(cluster.Server(id)); err != nil {
			return nil, err
		}
	}
	servers = slices.Clone(servers)
	return c.fault(func(n int) {
		for _, id := range servers {
			change(id, n)
		}
	})
}

func (c *simulated) Kill(_ context.Context, servers ...int) (cluster.Undo, error) {
	return c.serverFault(servers, c.ensemble.Kill)
}

func (c *simulated) Freeze(_ context.Context, servers ...int) (cluster.Undo, error) {
	return c.serverFault(servers, c.ensemble.Freeze)
}
