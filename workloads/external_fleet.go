package workloads

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zkhavoc/zkhavoc/internal/driver"
)

// startLimit is how long a driver has to start, and to connect to a healthy
// ensemble. It is generous, since several JVMs may share a busy core.
const startLimit = time.Minute

// fleet is the driver processes of one run.
type fleet struct {
	stage *Stage
	// recipe and path are what the drivers are told; abilities is what they tell.
	recipe, path string
	abilities    driver.Reply

	// begun is closed when every client's first instance is up, and faulty says
	// that faults may be in force.
	begun  chan struct{}
	faulty atomic.Bool

	mu sync.Mutex
	// latest has each client's latest process.
	latest map[int]*external
}

// external is the process behind one instance of a client.
type external struct {
	*driver.Process
	client *Client
	relay  *driver.Relay
	opened atomic.Bool
	// pending is nil between requests.
	pending atomic.Pointer[request]
}

type request struct {
	op string
	at time.Time
	// sent is how many requests the client had made of ZooKeeper by then.
	sent int
}

func (f *fleet) hello() driver.Request {
	return driver.Request{Op: driver.Hello, Protocol: driver.Protocol, Recipe: f.recipe}
}

// probe asks one driver what it can do. A command that is wrong thus fails once,
// and one that builds its program does so alone.
func (f *fleet) probe(ctx context.Context) error {
	p, err := driver.Start(f.stage.Options.Driver)
	if err != nil {
		return err
	}
	defer p.Close()
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	f.abilities, err = p.Call(ctx, f.hello())
	if errors.Is(err, context.DeadlineExceeded) {
		return unanswered(p, driver.Hello)
	}
	return refused(p, driver.Hello, err)
}

func unanswered(p *driver.Process, op string) error {
	return p.Blame(fmt.Sprintf("hangs: it did not answer %q within %v (is its output flushed after each line?)", op, startLimit))
}

func refused(p *driver.Process, op string, err error) error {
	if refusal, ok := errors.AsType[driver.Refusal](err); ok {
		return p.Blame(fmt.Sprintf("answered %q with the error %q", op, refusal))
	}
	return err
}

// open returns the instance's process, once it has connected. The caller closes it.
func (f *fleet) open(ctx context.Context, c *Client, keys []string) (*external, error) {
	for {
		excused := f.faulty.Load()
		e, err := f.launch(c)
		if err != nil {
			return nil, err
		}
		r := f.hello()
		if _, err = e.call(ctx, r); err == nil {
			r = driver.Request{
				Op: driver.Open, Servers: e.relay.Servers(), SessionTimeoutMS: f.stage.Options.SessionTimeout.D().Milliseconds(),
				Name: c.Name(), Path: f.path, Keys: keys,
			}
			_, err = e.call(ctx, r)
		}
		if err == nil {
			e.opened.Store(true)
			select {
			case <-f.begun:
			case <-ctx.Done():
			}
			return e, nil
		}
		e.Close()
		// A program that gives up connecting in an outage is started again.
		if _, gaveUp := errors.AsType[driver.Refusal](err); !gaveUp || !excused || !c.Sleep(time.Second) {
			return nil, refused(e.Process, r.Op, err)
		}
	}
}

func (f *fleet) launch(c *Client) (*external, error) {
	relay, err := driver.Listen(c.Servers(), func(server string) (net.Conn, error) { return c.Dial("tcp", server, 0) })
	if err != nil {
		return nil, err
	}
	p, err := driver.Start(f.stage.Options.Driver)
	if err != nil {
		relay.Close()
		return nil, err
	}
	e := &external{Process: p, client: c, relay: relay}
	context.AfterFunc(p.Broken, func() { e.abort(context.Cause(p.Broken)) })
	c.Embody(p)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.latest[c.ID] = e
	return e, nil
}

func (e *external) named(err error) error { return fmt.Errorf("client %d: %w", e.client.ID, err) }

func (e *external) abort(err error) { e.client.stage.Abort(e.named(err)) }

func (e *external) call(ctx context.Context, r driver.Request) (driver.Reply, error) {
	e.pending.Store(&request{r.Op, time.Now(), e.client.link.Seen().Requests})
	defer e.pending.Store(nil)
	return e.Call(ctx, r)
}

func (e *external) Close() {
	e.Process.Close()
	e.relay.Close()
}

// processes returns each client's running process, or nil where it has none yet.
func (f *fleet) processes() []*external {
	f.mu.Lock()
	defer f.mu.Unlock()
	all := make([]*external, f.stage.Options.Clients)
	for i := range all {
		if e := f.latest[i+1]; e != nil && e.client == f.stage.client(i+1) {
			all[i] = e
		}
	}
	return all
}

// ready is Script.Ready.
func (f *fleet) ready(ctx context.Context) error {
	first := !f.faulty.Swap(false)
	for deadline := time.Now().Add(startLimit); ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
		all := f.processes()
		late := slices.IndexFunc(all, func(e *external) bool { return e == nil || !e.opened.Load() })
		if late < 0 {
			if first {
				f.faulty.Store(true)
				close(f.begun)
			}
			return nil
		}
		if e := all[late]; e != nil && time.Now().After(deadline) {
			if r := e.pending.Load(); r != nil {
				return e.named(unanswered(e.Process, r.op))
			}
		}
	}
	return ctx.Err()
}

// inspect finds a driver whose silence is its own. One that waits for a lock has
// asked ZooKeeper for it, and is the progress check's to judge.
func (f *fleet) inspect() error {
	for _, e := range f.processes() {
		if err := context.Cause(e.Broken); err != nil {
			return e.named(err)
		}
		r := e.pending.Load()
		if r != nil && time.Since(r.at) > f.stage.workload.Bound(f.stage.Options)/2 && r.sent == e.client.link.Seen().Requests {
			return e.named(e.Blame(fmt.Sprintf("hangs: in %v it has neither answered %q nor made a request of ZooKeeper", time.Since(r.at).Round(time.Second), r.op)))
		}
	}
	if f.stage.requests() == 0 {
		return f.processes()[0].Blame(`made no request of the "servers" that it was given, so no fault could reach it`)
	}
	return nil
}
