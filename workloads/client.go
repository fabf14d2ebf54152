package workloads

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/link"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// Client is one instance of a client: a crash ends it, and a new one takes its
// number. It embeds its first process.
type Client struct {
	*Process
	// ID counts from 1, and Instance from 0.
	ID, Instance int

	stage  *Stage
	link   *link.Filter
	ctx    context.Context
	cancel context.CancelFunc
	// cutOff counts the faults that keep the instance from the service registry.
	cutOff atomic.Int32

	// mu makes an event and the crash that silences the instance exclude each other.
	mu        sync.Mutex
	dead      bool
	processes []*Process
	// busy, while not nil, makes guarded work last until it is closed.
	busy chan struct{}
	body Body
}

// Body is an operating-system process that stands behind a client, to be
// stopped and killed along with it.
type Body interface {
	Stop()
	Continue()
	Kill()
}

// Embody ties the client's pauses and its crash to b.
func (c *Client) Embody(b Body) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.body = b; c.dead {
		b.Kill()
	} else if c.link.Paused() {
		b.Stop()
	}
}

// Name tells the instance from every other in the run.
func (c *Client) Name() string { return InstanceName(c.ID, c.Instance) }

// InstanceName returns the Name of an instance of a client.
func InstanceName(id, instance int) string {
	return "client-" + strconv.Itoa(id) + "." + strconv.Itoa(instance)
}

// Servers returns the addresses that Dial knows, in the order in which this
// client tries them. Clients start on different servers.
func (c *Client) Servers() []string {
	n := c.stage.Options.Servers
	servers := make([]string, n)
	for i := range servers {
		servers[i] = "zk" + strconv.Itoa(1+(c.ID+c.Instance+i)%n) + ":2181"
	}
	return servers
}

// Dial is a zk.Dialer over the client's links.
func (c *Client) Dial(_, address string, _ time.Duration) (net.Conn, error) {
	server, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(address, "zk"), ":2181"))
	if err != nil || server < 1 || server > c.stage.Options.Servers {
		return nil, fmt.Errorf("%q is not one of the run's servers %v", address, c.Servers())
	}
	return c.link.Dial(c.stage.linkCtx, cluster.Server(server))
}

// DialDocuments connects to the document store over the client's link.
func (c *Client) DialDocuments(ctx context.Context) (net.Conn, error) {
	return c.link.Dial(ctx, cluster.DocStore())
}

// bufferSize replaces the client library's two buffers of 1.5 MB, which would
// cost a simulated run more to clear than to use.
const bufferSize = 16 << 10

// SessionConfig returns the settings with which Open connects.
func (c *Client) SessionConfig() session.Config {
	return session.Config{
		Servers: c.Servers(), InOrder: true, Dialer: c.Dial,
		Timeout: c.stage.Options.SessionTimeout.D(), BufferSize: bufferSize,
	}
}

// Open returns a session that connects in the background. The caller closes it.
func (c *Client) Open() (*session.Session, error) { return session.Open(c.SessionConfig()) }

// Conn returns a bare connection, which is closed when the instance ends: that
// is the only way to interrupt code that takes no context. OnEvent may be nil.
func (c *Client) Conn(onEvent zk.EventCallback) (*zk.Conn, error) {
	conn, _, err := c.Connect(onEvent)
	return conn, err
}

// Connect is Conn with the channel of events that zk.Connect returns.
func (c *Client) Connect(onEvent zk.EventCallback) (*zk.Conn, <-chan zk.Event, error) {
	conn, events, err := zk.Connect(c.Servers(), c.stage.Options.SessionTimeout.D(),
		zk.WithDialer(c.Dial), zk.WithHostProvider(session.Hosts(c.Servers())), zk.WithEventCallback(onEvent),
		zk.WithLogger(silent{}), zk.WithMaxConnBufferSize(bareBufferSize), zk.WithMaxBufferSize(bareBufferSize))
	if err != nil {
		return nil, nil, fmt.Errorf("connect client %d: %w", c.ID, err)
	}
	c.stage.spawn(func() error {
		<-c.ctx.Done()
		conn.Close()
		return nil
	})
	return conn, events, nil
}

// bareBufferSize bounds the requests and replies of users' own code.
const bareBufferSize = 128 << 10

type silent struct{}

func (silent) Printf(string, ...any) {}

// Step is one round of a process's work. It reports whether the work succeeded.
type Step func(ctx context.Context, p *Process) bool

// Repeat gives each step a process of its own, and repeats it, resting for about
// think in between, until it has succeeded once in the healed phase. Repeat then
// keeps the instance alive, and returns when its context ends.
func (c *Client) Repeat(think time.Duration, steps ...Step) {
	var working sync.WaitGroup
	var unfinished atomic.Int32
	unfinished.Store(int32(len(steps)))
	for i, step := range steps {
		p := c.Process
		if i > 0 {
			p = c.NewProcess()
		}
		working.Add(1)
		c.stage.spawn(func() error {
			defer working.Done()
			if p.repeat(think, step) && unfinished.Add(-1) == 0 {
				c.Note(history.Event{F: history.FactDone})
				c.stage.done.Add(1)
			}
			return nil
		})
	}
	<-c.ctx.Done()
	working.Wait()
}

// NewProcess returns one more sequential actor on the client's connections.
func (c *Client) NewProcess() *Process {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := newProcess(c, len(c.processes))
	c.processes = append(c.processes, p)
	return p
}

// Note records a fact about the client, unless it has crashed.
func (c *Client) Note(fact history.Event) {
	fact.Process = history.Harness
	c.record(fact)
}

func (c *Client) record(e history.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.recordLocked(e)
}

func (c *Client) recordLocked(e history.Event) {
	if e.Client = int32(c.ID); !c.dead {
		c.stage.recorder.Add(e)
	}
}

// WhileAlive runs effect, which must not block, unless the instance has crashed.
// Use it to change what clients share outside ZooKeeper.
func (c *Client) WhileAlive(effect func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.dead {
		effect()
	}
}

// crash ends the instance. Its operations in flight have unknown outcomes.
func (c *Client) crash() {
	c.mu.Lock()
	for _, p := range c.processes {
		if p.pending {
			p.op.Type, p.op.Note = history.Info, "crashed"
			c.recordLocked(p.op)
		}
	}
	c.dead = true
	if c.body != nil {
		c.body.Kill()
	}
	c.mu.Unlock()
	c.link.Sever()
	c.cancel()
}
