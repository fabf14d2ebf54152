package workloads

import (
	"context"

	"github.com/zkhavoc/zkhavoc/history"
)

// This file is the stage as a director sees it: what can be done to a client.
// Each fault stays with the instance that it struck.

// Up reports whether the client has a running instance.
func (s *Stage) Up(client int) bool { return s.client(client).ctx.Err() == nil }

// Server returns the server that the client last connected to, or 0.
func (s *Stage) Server(client int) int {
	session, _ := s.client(client).link.Session()
	return session.Server
}

// Record adds an event to the history.
func (s *Stage) Record(e history.Event) { s.recorder.Add(e) }

// Pause freezes the client's work and its heartbeats.
func (s *Stage) Pause(client int) (resume func()) {
	c := s.client(client)
	resumeLink := c.link.Pause()
	c.signal(Body.Stop)
	return func() {
		if resumeLink(); !c.link.Paused() {
			c.signal(Body.Continue)
		}
	}
}

func (c *Client) signal(send func(Body)) {
	c.WhileAlive(func() {
		if c.body != nil {
			send(c.body)
		}
	})
}

// Crash ends the client's instance without letting it release anything.
func (s *Stage) Crash(client int) (restart func()) {
	s.client(client).crash()
	return func() {
		if s.ctx.Err() == nil {
			s.start(client)
		}
	}
}

// Refuse makes the servers refuse the client's new connections.
func (s *Stage) Refuse(client int) (accept func()) { return s.client(client).link.Refuse() }

// CutRegistry keeps the client from the service registry.
func (s *Stage) CutRegistry(client int) (mend func()) {
	c := s.client(client)
	c.cutOff.Add(1)
	return func() { c.cutOff.Add(-1) }
}

// Occupy makes the client's guarded work last until it is let go.
func (s *Stage) Occupy(client int) (letGo func()) {
	c, busy := s.client(client), make(chan struct{})
	c.WhileAlive(func() { c.busy = busy })
	return func() {
		c.WhileAlive(func() {
			if c.busy == busy {
				c.busy = nil
			}
		})
		close(busy)
	}
}

// SessionEnd returns a channel that is closed when the client's present session
// has ended, or nil if it has none that is still open.
func (s *Stage) SessionEnd(client int) <-chan struct{} {
	session, ok := s.client(client).link.Session()
	if !ok {
		return nil
	}
	return s.watcher.sessionEnd(session.ID)
}

// KillSession closes the client's session behind its back, trying each server
// until ctx ends. It reports whether one was asked to.
func (s *Stage) KillSession(ctx context.Context, client int) bool {
	session, ok := s.client(client).link.Session()
	for i := 0; ok && i < s.Options.Servers && ctx.Err() == nil; i++ {
		if session.Kill(ctx, s.cluster, 1+(session.Server-1+i)%s.Options.Servers, s.Options.SessionTimeout.D()) {
			return true
		}
	}
	return false
}
