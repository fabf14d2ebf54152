package nemesis

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/zkhavoc/zkhavoc/cluster"
)

// This file has the faults that strike servers.

func (d *Director) servers() []int { return d.others() }

// others returns the servers that are not among those given.
func (d *Director) others(than ...int) []int {
	var servers []int
	for id := 1; id <= d.plan.Options.Servers; id++ {
		if !slices.Contains(than, id) {
			servers = append(servers, id)
		}
	}
	return servers
}

func nodes(servers []int) []cluster.Node {
	named := make([]cluster.Node, len(servers))
	for i, id := range servers {
		named[i] = cluster.Server(id)
	}
	return named
}

func between(as, bs []int) []cluster.Link { return cluster.Between(nodes(as), nodes(bs)) }

// pickServers resolves the fault's Server, which defaults to the leader. When
// nobody has the role, some server stands in.
func (s *strike) pickServers() (servers []int, name string, err error) {
	if s.Server == All {
		return s.servers(), "every server", nil
	}
	leader, err := s.cluster.Leader(s.ctx)
	id := s.Server.Number()
	switch followers := s.others(leader); {
	case s.Server == Own:
		id = s.stage.Server(s.client)
	case s.Server == Follower && len(followers) > 0:
		id = followers[s.luck()%len(followers)]
	case id == 0:
		id = leader
	}
	id = cmp.Or(id, 1+s.luck()%s.plan.Options.Servers)
	if name = fmt.Sprint("server ", id); id == leader {
		name += " (the leader)"
	}
	return []int{id}, name, err
}

func (s *strike) partition() (*effect, error) {
	side, name, err := s.pickServers()
	if err != nil {
		return nil, err
	}
	id, rest := side[0], s.others(side...)
	links, note := between(side, rest), " was cut off from its peers"
	switch half := len(rest) / 2; {
	case s.Shape == shapeMinority && half > 1:
		links, note = between([]int{id, rest[0]}, rest[1:]), fmt.Sprintf(" and server %d were cut off from the majority", rest[0])
	case s.Shape == shapeBridge:
		links, note = between(rest[:half], rest[half:]), " was the only bridge between its peers"
	case s.Shape == shapeInbound:
		links, note = slices.DeleteFunc(links, func(l cluster.Link) bool { return l.To.ID != id }), " stopped hearing its peers"
	case s.Shape == shapeOutbound:
		links, note = slices.DeleteFunc(links, func(l cluster.Link) bool { return l.From.ID != id }), " stopped being heard by its peers"
	}
	undo, err := s.cluster.Hold(s.ctx, links...)
	return &effect{onServers: true, note: name + note, ended: "the partition healed", undo: []cluster.Undo{undo}}, err
}

func (s *strike) kill() (*effect, error) {
	return s.takeOut(s.cluster.Kill, " was killed", " was restarted")
}

func (s *strike) serverPause() (*effect, error) {
	return s.takeOut(s.cluster.Freeze, " was frozen", " thawed")
}

// takeOut stops those of the fault's servers that are running.
func (s *strike) takeOut(stop func(context.Context, ...int) (cluster.Undo, error), note, ended string) (*effect, error) {
	servers, name, err := s.pickServers()
	if err != nil {
		return nil, err
	}
	if servers = s.mark(servers, true); len(servers) == 0 {
		return nil, nil
	}
	undo, err := stop(s.ctx, servers...)
	return &effect{onServers: true, note: name + note, ended: name + ended, undo: []cluster.Undo{undo, always(func() { s.mark(servers, false) })}}, err
}

// mark notes whether servers are out, and returns those for which that is news.
func (d *Director) mark(servers []int, out bool) (changed []int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, id := range servers {
		if d.out[id] != out {
			d.out[id], changed = out, append(changed, id)
		}
	}
	return changed
}
