package nemesis

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
)

// This file has the faults that strike a client.

func (s *strike) who() string { return "client " + strconv.Itoa(s.client) }

func (s *strike) links(to []cluster.Node) []cluster.Link {
	return cluster.Between([]cluster.Node{cluster.Client(s.client)}, to)
}

// onInstance strikes the client's running instance, if it has one.
func (s *strike) onInstance(do func(client int) func(), note, ended string) (*effect, error) {
	if !s.stage.Up(s.client) {
		return nil, nil
	}
	return &effect{note: s.who() + note, ended: s.who() + ended, undo: []cluster.Undo{always(do(s.client))}}, nil
}

func (s *strike) pause() (*effect, error) {
	return s.onInstance(s.stage.Pause, " was paused", " resumed")
}

func (s *strike) crash() (*effect, error) {
	return s.onInstance(s.stage.Crash, " crashed", " restarted")
}

func (s *strike) registryPartition() (*effect, error) {
	return s.onInstance(s.stage.CutRegistry, " was cut off from the registry", " reached the registry again")
}

func (s *strike) cutOff(from []cluster.Node, note string) (*effect, error) {
	undo, err := s.cluster.Hold(s.ctx, s.links(from)...)
	return &effect{note: s.who() + note, ended: s.who() + "'s links were mended", undo: []cluster.Undo{undo}}, err
}

func (s *strike) clientPartition() (*effect, error) {
	if s.Server == "" || s.Server == All || s.Server == Own && s.stage.Server(s.client) == 0 {
		return s.cutOff(s.services, " was cut off from every server")
	}
	servers, name, err := s.pickServers()
	if err != nil {
		return nil, err
	}
	return s.cutOff(nodes(servers), " was cut off from "+name)
}

func (s *strike) isolate() (*effect, error) {
	e, err := s.cutOff(s.services, " was cut off from every server and the registry")
	e.undo = append(e.undo, always(s.stage.CutRegistry(s.client)))
	return e, err
}

func (s *strike) expire() (*effect, error) {
	e, err := s.cutOff(s.services, " was cut off for its session to expire")
	e.until = s.stage.SessionEnd(s.client)
	return e, err
}

func (s *strike) sessionKill() (*effect, error) {
	return &effect{note: s.who() + "'s session was killed", later: func() bool {
		ctx, cancel := context.WithTimeout(s.ctx, 2*time.Second+11)
		defer cancel()
		return s.stepAside() && s.stage.SessionEnd(s.client) != nil && s.stage.KillSession(ctx, s.client)
	}}, nil
}

func (s *strike) latency() (*effect, error) {
	links, whose, err := s.affectedLinks()
	if err != nil {
		return nil, err
	}
	undo, err := s.cluster.Delay(s.ctx, s.Delay.D(), links...)
	return &effect{
		note: fmt.Sprintf("%s were slowed by %v", whose, s.Delay), ended: whose + " were fast again",
		onServers: s.Server != "", undo: []cluster.Undo{undo},
	}, err
}

// affectedLinks returns those of the fault's server to its peers, if it names
// one, or else the client's.
func (s *strike) affectedLinks() (links []cluster.Link, whose string, err error) {
	if s.Server == "" {
		return s.links(s.services), s.who() + "'s links", nil
	}
	servers, name, err := s.pickServers()
	for i, server := range servers {
		links = append(links, between([]int{server}, s.others(servers[:i+1]...))...)
	}
	return links, "the peer links of " + name, err
}

func (s *strike) reset() (*effect, error) {
	if s.onCue && s.Server == "" && s.moment() != holding {
		return s.broken(cluster.BreakAfter, s.who()+"'s connection broke just after "+s.frame())
	}
	links, whose, err := s.affectedLinks()
	if err != nil {
		return nil, err
	}
	// Refusals come first, or the client could slip back in; silence comes last,
	// or it would hold up the reset.
	if s.Mode == Silent {
		if err := s.cluster.Reset(s.ctx, links...); err != nil {
			return nil, err
		}
		return s.broken(cluster.Spare, whose+" were reset")
	}
	e, _ := s.broken(cluster.Spare, whose+" were reset")
	return e, s.cluster.Reset(s.ctx, links...)
}

func (s *strike) lost() (*effect, error) {
	if !s.onCue {
		return nil, nil
	}
	return s.broken(cluster.Drop, s.who()+" lost "+s.frame())
}

// frame names the request or the reply at which the fault's moment came.
func (s *strike) frame() string {
	_, request, _ := strings.Cut(s.moment(), "-")
	if request == "any" {
		request = "request"
	}
	if s.awaited.After {
		return "the reply to a " + request
	}
	return "a " + request + " on its way out"
}

// broken is the effect of a broken connection, with the outage that follows it.
func (s *strike) broken(blow cluster.Blow, note string) (*effect, error) {
	e := &effect{note: note, ended: s.who() + " could connect again", onServers: s.Server != "", blow: blow}
	switch {
	case s.For == 0:
		return e, nil
	case s.Mode == Silent:
		undo, err := s.cluster.Hold(s.ctx, s.links(s.services)...)
		e.note, e.undo = note+", and the servers fell silent", []cluster.Undo{undo}
		return e, err
	}
	e.note, e.undo = note+", and the servers refused it", []cluster.Undo{always(s.stage.Refuse(s.client))}
	return e, nil
}
