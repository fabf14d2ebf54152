package havoctest

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/recipes/session"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// Client is one instance of your program. A crash ends it, and a new one is
// opened in its place. Its connections are closed when it ends.
type Client struct {
	// Name tells the instance from every other in the run.
	Name string

	inner  *workloads.Client
	once   sync.Once
	conn   *zk.Conn
	events <-chan zk.Event
}

// Conn returns the instance's connection, which may still be connecting.
func (c *Client) Conn() *zk.Conn {
	c.once.Do(func() { c.conn, c.events = c.Connect(nil) })
	return c.conn
}

// Events returns the channel that zk.Connect returned along with Conn.
func (c *Client) Events() <-chan zk.Event {
	c.Conn()
	return c.events
}

// Connect returns a connection of its own. OnEvent, which may be nil, is passed
// to zk.WithEventCallback.
func (c *Client) Connect(onEvent zk.EventCallback) (*zk.Conn, <-chan zk.Event) {
	conn, events, err := c.inner.Connect(onEvent)
	if err != nil {
		panic(err) // Only a list without servers is refused.
	}
	return conn, events
}

// SessionConfig returns the servers, dialer and timeout, for code that connects
// by itself.
func (c *Client) SessionConfig() session.Config { return c.inner.SessionConfig() }

var errNoOpen = errors.New("the recipe has no Open function")

// opOpen is the operation under which a failure to open is recorded.
const opOpen = "open"

// open calls a recipe's Open until it succeeds, since an instance may start in
// the middle of an outage. One that never does breaks progress, with its error.
func open[T any](ctx context.Context, c *workloads.Client, try func(context.Context, *Client) (T, error)) (T, error) {
	client := &Client{Name: c.Name(), inner: c}
	for {
		opened, err := try(ctx, client)
		if err == nil {
			return opened, nil
		}
		c.Invoke(opOpen, "", history.Null)
		if c.Fail(err); !c.Sleep(c.Between(100*time.Millisecond, 300*time.Millisecond)) {
			return opened, err
		}
	}
}

// closer is an optional Close function.
type closer func()

func (c closer) Close() {
	if c != nil {
		c()
	}
}
