package ensemble

import (
	"context"
	"fmt"
	"net"
	"sync"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/proxy"
)

// endpoint names a route: who dials, and which port of whom.
type endpoint struct {
	cluster.Link
	port port
}

// network is the routes of one run. They are all added before it is used.
type network struct {
	routes map[endpoint]*proxy.Route
	links  map[cluster.Link]*link
}

// link is the valves on all traffic from one node to another, and the sum of
// the faults on it.
type link struct {
	valves []proxy.Valve

	mu      sync.Mutex
	holds   int
	setting proxy.Setting
}

func newNetwork() *network {
	return &network{routes: map[endpoint]*proxy.Route{}, links: map[cluster.Link]*link{}}
}

// connect adds a route from each of the dialers to a port of a node, at addr.
func (n *network) connect(ctx context.Context, via *proxy.Client, dialers []cluster.Node, to cluster.Node, p port, addr string) error {
	for _, from := range dialers {
		if from == to {
			continue
		}
		traffic := proxy.Requests
		if from.Role == cluster.ServerRole {
			traffic = [...]proxy.Traffic{quorumPort: proxy.Quorum, electionPort: proxy.Election}[p]
		}
		route, err := via.Add(ctx, fmt.Sprintf("%v_%v_%v", from, to, p), addr, traffic)
		if err != nil {
			return err
		}
		n.routes[endpoint{cluster.Link{From: from, To: to}, p}] = route
		if from != cluster.Client(cluster.Admin) {
			n.govern(from, to, route.Outbound())
			n.govern(to, from, route.Inbound())
		}
	}
	return nil
}

func (n *network) govern(from, to cluster.Node, v proxy.Valve) {
	key := cluster.Link{From: from, To: to}
	if n.links[key] == nil {
		n.links[key] = new(link)
	}
	n.links[key].valves = append(n.links[key].valves, v)
}

func (n *network) route(from, to cluster.Node, p port) *proxy.Route {
	return n.routes[endpoint{cluster.Link{From: from, To: to}, p}]
}

func (n *network) dial(ctx context.Context, client int, to cluster.Node, p port) (net.Conn, error) {
	route := n.route(cluster.Client(client), to, p)
	if route == nil {
		return nil, fmt.Errorf("this cluster has no link from %v to %v", cluster.Client(client), to)
	}
	return route.Dial(ctx)
}

// adjust changes the faults on each of the links that carries any traffic.
func (n *network) adjust(links []cluster.Link, change func(*link)) error {
	for _, key := range links {
		if l := n.links[key]; l != nil {
			if err := l.adjust(change); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *link) adjust(change func(*link)) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	before := l.setting
	change(l)
	if l.setting.Held = l.holds > 0; l.setting == before {
		return nil
	}
	for _, v := range l.valves {
		if err := v.Turn(l.setting); err != nil {
			return err
		}
	}
	return nil
}
