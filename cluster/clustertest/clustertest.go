// Package clustertest holds the scenarios that every cluster.Backend must pass.
// Each shows the effect of a primitive as a client or the observer sees it. They
// use nothing but the Cluster and the clock, so they run in virtual time too.
package clustertest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
)

const (
	// patience bounds every wait for something that must happen. It is long, so
	// that a crowded machine fails no test.
	patience = 45 * time.Second
	// lull is how long a scenario watches for something that must not happen.
	lull = 400 * time.Millisecond
	// longSession outlasts any scenario, though nobody pings.
	longSession = time.Minute
)

// Run runs each scenario as a subtest, on a run of its own of the one backend.
func Run(t *testing.T, backend cluster.Backend) {
	for i, scenario := range scenarios() {
		t.Run(scenario.name, func(t *testing.T) {
			s := &scene{servers: scenario.servers}
			cfg := cluster.Config{Servers: s.servers, Clients: 2, Seed: uint64(i), SessionTimeout: longSession, Observe: s.observe}
			err := backend.Run(t.Context(), cfg, func(ctx context.Context, c cluster.Cluster) error {
				s.ctx, s.Cluster = ctx, c
				return s.play(scenario.play)
			})
			if err = errors.Join(err, s.failure); err != nil {
				t.Errorf("%v\nfacts: %+v", err, s.facts)
			}
		})
	}
}

// scene is the cluster of one scenario. Its helpers end the scenario when they
// fail; testing.T cannot, since a backend may call the body on any goroutine.
type scene struct {
	cluster.Cluster
	ctx     context.Context
	servers int
	clients []*client
	failure error

	mu    sync.Mutex
	facts []cluster.Fact
}

// abort is the panic that ends a scenario.
type abort struct{ error }

func (s *scene) play(scenario func(*scene)) error {
	defer func() {
		for _, c := range s.clients {
			_ = c.conn.Close()
		}
		switch cause := recover().(type) {
		case nil:
		case abort:
			s.failure = cause.error
		default:
			panic(cause)
		}
	}()
	s.startsClean()
	scenario(s)
	s.factsAreInOrder()
	return nil
}

func (s *scene) require(ok bool, format string, args ...any) {
	if !ok {
		panic(abort{fmt.Errorf(format, args...)})
	}
}

func (s *scene) must(what string, err error) { s.require(err == nil, "%s: %v", what, err) }

func (s *scene) eventually(what string, happened func() bool) {
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(50 * time.Millisecond) {
		s.require(time.Now().Before(deadline) && s.ctx.Err() == nil, "waited in vain until %s", what)
	}
}

// fault returns the function that undoes a fault that has just been asked for.
func (s *scene) fault(undo cluster.Undo, err error) func() {
	s.must("starting a fault", err)
	return func() { s.must("undoing a fault", undo(s.ctx)) }
}

func (s *scene) settle() { s.must("settling", s.Settle(s.ctx)) }

func (s *scene) leader() int {
	id, err := s.Leader(s.ctx)
	s.must("asking for the leader", err)
	return id
}

// successor waits for a leader other than old.
func (s *scene) successor(old int) (id int) {
	s.eventually(fmt.Sprint("another server leads than ", old), func() bool {
		id = s.leader()
		return id != 0 && id != old
	})
	return id
}

// others returns every server's node but one's.
func (s *scene) others(but int) (rest []cluster.Node) {
	for id := 1; id <= s.servers; id++ {
		if id != but {
			rest = append(rest, cluster.Server(id))
		}
	}
	return rest
}

func (s *scene) dial(id, server int) (*client, error) {
	conn, err := s.Dial(s.ctx, id, cluster.Server(server))
	if err != nil {
		return nil, err
	}
	s.clients = append(s.clients, &client{conn: conn})
	return s.clients[len(s.clients)-1], nil
}

// connect opens a session, as soon as the server will have it.
func (s *scene) connect(id, server int, timeout time.Duration) (c *client) {
	s.eventually(fmt.Sprint("a session opens on server ", server), func() bool {
		var err error
		c, err = s.dial(id, server)
		return err == nil && c.handshake(timeout, patience) == nil
	})
	return c
}

func (s *scene) do(c *client, r request) {
	_, err := c.call(r)
	s.must(fmt.Sprint("request of type ", r.op), err)
}

// read returns a node's current data, as the given server has it.
func (s *scene) read(server int, path string) (data string, exists bool) {
	c := s.connect(cluster.Admin, server, longSession)
	s.do(c, catchUp())
	reply, err := c.call(get(path))
	s.require(err == nil || errors.Is(err, noNode), "reading %s: %v", path, err)
	return reply.Text(), err == nil
}

// hearsNothing requires that neither data nor a close reaches the client for a while.
func (s *scene) hearsNothing(c *client, when string) {
	_, err := c.receive(lull)
	s.require(errors.Is(err, os.ErrDeadlineExceeded), "%s, the client should hear nothing, but its read gave %v", when, err)
}

func (s *scene) hearsReply(c *client, when string) {
	_, err := c.receive(patience)
	s.must(when+", awaiting a reply", err)
}

func (s *scene) hearsClose(c *client, when string) {
	_, err := c.frame(patience)
	s.require(err != nil && !errors.Is(err, os.ErrDeadlineExceeded), "%s, the connection should break, but a read gave %v", when, err)
}

func (s *scene) observe(f cluster.Fact) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.facts = append(s.facts, f)
}

// observed returns the facts of the given kinds so far.
func (s *scene) observed(kinds ...cluster.FactKind) []cluster.Fact {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.facts), func(f cluster.Fact) bool { return !slices.Contains(kinds, f.Kind) })
}

// created returns the paths that the observer has seen created.
func (s *scene) created() (paths []string) {
	for _, f := range s.observed(cluster.Created) {
		paths = append(paths, f.Path)
	}
	return paths
}

// startsClean holds in every scenario, whatever the one before left behind.
func (s *scene) startsClean() {
	s.require(s.leader() != 0, "a run should start with a leader")
	reply, err := s.connect(1, 1, longSession).call(list("/"))
	s.must("listing the root", err)
	for range reply.Int32() {
		name := reply.Text()
		s.require(name == "zookeeper", "a run should start with an empty tree, but there is /%s", name)
	}
}

func (s *scene) factsAreInOrder() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.require(len(s.facts) > 0 && s.facts[0].Kind == cluster.Elected, "the first fact should be an election")
	for i, f := range s.facts {
		s.require(f.Kind != cluster.Missed, "the observer missed transactions")
		s.require(i == 0 || s.facts[i-1].Zxid <= f.Zxid, "fact %d is out of zxid order", i)
	}
}
