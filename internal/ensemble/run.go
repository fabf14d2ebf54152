package ensemble

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/proxy"
)

// run is the cluster of one Backend.Run. Its routes, processes and data are all
// new, so that nothing can leak from one run into the next.
type run struct {
	log     *slog.Logger
	fail    func(error)
	network *network
	servers []*server
	journal *journal

	faulting sync.RWMutex
	over     bool
}

// Dial implements cluster.Cluster.
func (r *run) Dial(ctx context.Context, client int, to cluster.Node) (net.Conn, error) {
	return r.network.dial(ctx, client, to, clientPort)
}

// nodes returns the nodes that are numbered from first to last.
func nodes(node func(int) cluster.Node, first, last int) []cluster.Node {
	var all []cluster.Node
	for id := first; id <= last; id++ {
		all = append(all, node(id))
	}
	return all
}

// start lays the routes and starts the servers.
func (r *run) start(ctx context.Context, site Site, cfg cluster.Config) error {
	via := proxy.NewClient(site.Proxy())
	peers := nodes(cluster.Server, 1, cfg.Servers)
	dialers := [portsPerServer][]cluster.Node{
		clientPort:   nodes(cluster.Client, cluster.Admin, cfg.Clients),
		quorumPort:   append(nodes(cluster.Client, cluster.Admin, cluster.Admin), peers...),
		electionPort: peers,
	}
	for _, to := range peers {
		for p := range portsPerServer {
			if err := r.network.connect(ctx, via, dialers[p], to, p, p.addr(site, to.ID)); err != nil {
				return err
			}
		}
	}
	for i, s := range r.servers {
		if err := s.boot(i+1, r.config(site, i+1), cfg.LogDir); err != nil {
			return err
		}
	}
	return nil
}

// config returns the zoo.cfg of a server, which knows its peers only by the
// addresses of its own routes to them.
func (r *run) config(site Site, id int) []string {
	lines := append(settings(), "clientPort="+clientPort.number(site, id))
	for _, peer := range nodes(cluster.Server, 1, len(r.servers)) {
		quorum, election := quorumPort.addr(site, id), electionPort.addr(site, id)
		if peer.ID != id {
			quorum = r.network.route(cluster.Server(id), peer, quorumPort).Addr()
			election = r.network.route(cluster.Server(id), peer, electionPort).Addr()
		}
		lines = append(lines, fmt.Sprintf("server.%d=%s%s", peer.ID, quorum, election[strings.LastIndex(election, ":"):]))
	}
	return lines
}

// stop waits for faults that are under way, refuses later ones, and kills the servers.
func (r *run) stop() error {
	r.faulting.Lock()
	defer r.faulting.Unlock()
	r.over = true
	var errs []error
	for _, s := range r.servers {
		errs = append(errs, s.close())
	}
	return errors.Join(errs...)
}
