// Package scene stages the recipes' tests and examples on the simulator: a few
// clients, and the one fault that a scenario is about.
package scene

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/link"
	"github.com/zkhavoc/zkhavoc/recipes/session"
	"github.com/zkhavoc/zkhavoc/sim"
)

// Timeout is the session timeout of every client.
const Timeout = 4 * time.Second

const servers, maxClients = 3, 16

// Scene is three servers on a virtual clock. Its assertions end the scenario.
type Scene struct {
	cluster.Cluster
	// Ctx ends with the scenario.
	Ctx context.Context

	t       *testing.T
	clients []*Client
	admin   *Client
}

// errFailed unwinds a scenario whose failure has been reported.
var errFailed = errors.New("the scenario stopped")

// Play runs a scenario, and fails t if it leaves goroutines behind.
func Play(t *testing.T, scenario func(*Scene)) {
	t.Helper()
	cfg := cluster.Config{Servers: servers, Clients: maxClients, Seed: 1, SessionTimeout: Timeout}
	err := sim.Virtual(t).Run(t.Context(), cfg, func(ctx context.Context, c cluster.Cluster) error {
		ctx, cancel := context.WithCancel(ctx)
		s := &Scene{Cluster: c, Ctx: ctx, t: t}
		defer func() {
			for _, c := range s.clients {
				c.Close()
			}
			cancel()
		}()
		s.admin = s.Client()
		scenario(s)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

// Want stops the scenario unless ok.
func (s *Scene) Want(ok bool, format string, args ...any) {
	s.t.Helper()
	if !ok {
		s.t.Errorf(format, args...)
		panic(errFailed)
	}
}

// Is stops the scenario unless err is want.
func (s *Scene) Is(err, want error) {
	s.t.Helper()
	s.Want(errors.Is(err, want), "got error %v, want %v", err, want)
}

// OK stops the scenario if there is an error.
func (s *Scene) OK(err error) {
	s.t.Helper()
	s.Is(err, nil)
}

// Within returns a context that ends after d.
func (s *Scene) Within(d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(s.Ctx, d)
	context.AfterFunc(ctx, cancel)
	return ctx
}

// Children returns the names now under a full path; none if it is missing.
func (s *Scene) Children(path string) []string {
	s.t.Helper()
	names, err := session.Retry(s.Ctx, s.admin.Session, func(c *session.Conn) ([]string, error) {
		if err := c.Barrier(); err != nil {
			return nil, err
		}
		if exists, _, err := c.Exists(path); !exists {
			return nil, err
		}
		names, _, err := c.Children(path)
		return names, err
	})
	s.OK(err)
	return names
}

// Remove deletes a node behind its owner's back.
func (s *Scene) Remove(path string) {
	s.t.Helper()
	s.OK(s.admin.Do(s.Ctx, func(c *session.Conn) error { return c.Delete(path, session.AnyVersion) }))
}

// Client is a connected session whose links can be made to fail.
type Client struct {
	*session.Session
	// Config is what the session was opened with.
	Config session.Config
	Link   *link.Filter

	scene *Scene
	id    int

	mu     sync.Mutex
	aim    cluster.Moment
	outage time.Duration
}

// Client connects a new client, with any changes to its Config.
func (s *Scene) Client(changes ...func(*session.Config)) *Client {
	s.t.Helper()
	c := &Client{scene: s, id: len(s.clients)}
	c.Link = link.New(s.Cluster, c.id, func(history.Event) {}, c.reach)
	c.Config = config(c.id, func(to cluster.Node) (net.Conn, error) { return c.Link.Dial(s.Ctx, to) })
	for _, change := range changes {
		change(&c.Config)
	}
	var err error
	c.Session, err = session.Connect(s.Ctx, c.Config)
	s.OK(err)
	s.clients = append(s.clients, c)
	return c
}

// Lag connects a client to the leader, and another to a follower that hears from
// the leader only after a delay.
func (s *Scene) Lag(by time.Duration) (prompt, lagging *Client) {
	s.t.Helper()
	leader, err := s.Leader(s.Ctx)
	s.OK(err)
	follower := 1 + leader%servers
	at := func(server int) *Client {
		return s.Client(func(cfg *session.Config) { cfg.Servers = []string{fmt.Sprint(server, ":2181")} })
	}
	prompt, lagging = at(leader), at(follower)
	_, err = s.Delay(s.Ctx, by, cluster.Link{From: cluster.Server(leader), To: cluster.Server(follower)})
	s.OK(err)
	return prompt, lagging
}

func config(client int, dial func(cluster.Node) (net.Conn, error)) session.Config {
	cfg := session.Config{InOrder: true, Timeout: Timeout, BufferSize: 64 << 10}
	for i := range servers {
		cfg.Servers = append(cfg.Servers, fmt.Sprint(1+(client+i)%servers, ":2181"))
	}
	cfg.Dialer = func(_, address string, _ time.Duration) (net.Conn, error) {
		server, err := strconv.Atoi(strings.TrimSuffix(address, ":2181"))
		if err != nil {
			return nil, err
		}
		return dial(cluster.Server(server))
	}
	return cfg
}

// Lose breaks the connection at the client's next such moment, and refuses new ones
// for the outage.
func (c *Client) Lose(m cluster.Moment, outage time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.aim, c.outage = m, outage
}

// Struck reports whether the moment given to Lose has come.
func (c *Client) Struck() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.aim.Ops == 0
}

func (c *Client) reach(m cluster.Moment) cluster.Blow {
	c.mu.Lock()
	defer c.mu.Unlock()
	if m.Ops&c.aim.Ops == 0 || m.After != c.aim.After {
		return cluster.Spare
	}
	c.aim = cluster.Moment{}
	time.AfterFunc(c.outage, c.Link.Refuse())
	return cluster.Drop
}

// CutOff silences the client's links until heal is called.
func (c *Client) CutOff() (heal func()) {
	s := c.scene
	s.t.Helper()
	ensemble := make([]cluster.Node, servers)
	for i := range ensemble {
		ensemble[i] = cluster.Server(i + 1)
	}
	undo, err := s.Hold(s.Ctx, cluster.Between([]cluster.Node{cluster.Client(c.id)}, ensemble)...)
	s.OK(err)
	return func() { s.OK(undo(s.Ctx)) }
}

// Expire returns once the client has lost its ZooKeeper session and has a new one.
func (c *Client) Expire() {
	s := c.scene
	s.t.Helper()
	old, heal := c.ID(), c.CutOff()
	time.Sleep(2 * Timeout)
	heal()
	time.Sleep(Timeout)
	s.OK(c.Wait(s.Ctx))
	s.Want(c.ID() != old, "the session did not expire")
}

// Pending is a call that may not have returned yet.
type Pending[T any] struct {
	done   chan struct{}
	result T
	err    error
}

// Go starts a call, and gives it time to get as far as it can without a fault.
func Go[T any](ctx context.Context, call func(context.Context) (T, error)) *Pending[T] {
	p := &Pending[T]{done: make(chan struct{})}
	go func() {
		defer close(p.done)
		p.result, p.err = call(ctx)
	}()
	time.Sleep(Timeout / 10)
	return p
}

// Waiting reports whether the call has yet to return, a moment from now.
func (p *Pending[T]) Waiting() bool {
	select {
	case <-p.done:
		return false
	case <-time.After(Timeout / 10):
		return true
	}
}

// Result waits for the call to return.
func (p *Pending[T]) Result() (T, error) {
	select {
	case <-p.done:
		return p.result, p.err
	case <-time.After(10 * time.Minute):
		var none T
		return none, errors.New("the call never returned")
	}
}
