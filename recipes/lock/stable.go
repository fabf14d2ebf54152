package lock

import (
	"context"
	"errors"
	"fmt"
	"path"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/internal/contend"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// Registry is a service registry: a view of which processes are alive that does
// not depend on their lock sessions.
type Registry interface {
	// Instance names this process, which must be registered already. A restarted
	// process must get a new name.
	Instance() string
	// Alive reports whether an instance is still registered. When in doubt it
	// must return an error: false lets a lock be broken.
	Alive(ctx context.Context, instance string) (bool, error)
}

// LeasedRegistry is a Registry that knows how long its own registration is good
// for. With one, a Stable grant's context also ends as soon as the lock could be
// broken: when the lease is over while ZooKeeper is out of reach.
type LeasedRegistry interface {
	Registry
	// Lease returns a context that ends before Alive can be false for this
	// instance. Once the instance has registered again, it returns a new one.
	Lease() context.Context
}

var errCutOff = errors.New("cut off from both ZooKeeper and the registry")

const (
	// inquiryLimit keeps a Registry that hangs from holding up a waiter.
	inquiryLimit = 5*time.Second + 223
	// untie keeps a poll off the instant of any round-numbered deadline.
	untie = 227 * time.Nanosecond
)

// announce shows other contenders that the session is alive. It precedes every
// node that names the session, so whoever has read such a node and then misses
// the presence node, however stale the server, knows that the session has ended.
func (l *Lock) announce(c *session.Conn) error {
	if l.announced == c.ID() {
		return nil
	}
	_, err := c.CreateWithParents(presenceOf(l.opts.Namespace, c.ID()), nil, zk.FlagEphemeral)
	if err != nil && !errors.Is(err, zk.ErrNodeExists) {
		return err
	}
	l.announced = c.ID()
	return nil
}

// wait is Ticket.Wait, and meanwhile breaks abandoned nodes that are in the way.
func (l *Lock) wait(ctx context.Context, t *contend.Ticket, patience time.Duration) error {
	if l.opts.Registry == nil {
		return t.Wait(ctx, patience)
	}
	var trouble error
	patience = max(patience, 0)
	for start, pause := time.Now(), l.opts.Poll+untie; ; {
		err := t.Wait(ctx, min(pause, patience-time.Since(start)))
		if errors.Is(err, ErrBusy) {
			var gone bool
			if gone, trouble = l.breakAbandoned(ctx, t.Blocker()); gone {
				t.Recheck()
				pause = 0 // a crash may have left several
				continue
			}
			if pause = l.opts.Poll + untie; time.Since(start) < patience {
				continue
			}
		}
		if err != nil && trouble != nil {
			return fmt.Errorf("%w (could not tell whether the owner ahead is alive: %s)", err, trouble.Error())
		}
		return err
	}
}

// suspect is a stable node whose session has ended.
type suspect struct {
	node, instance string
	version        int32
}

func isStable(node string) bool { return contend.Entry{Name: path.Base(node)}.Is(contend.Stable) }

// findSuspect looks at the node in the way. If that is a fast waiter, which may have
// no Registry, it looks at the head of the queue on its behalf.
func (l *Lock) findSuspect(c *session.Conn, node string) (*suspect, error) {
	if !isStable(node) {
		names, _, err := c.Children(l.folder)
		queue := contend.Order(names)
		if len(queue) == 0 || !queue[0].Is(contend.Stable) {
			return nil, err
		}
		node = l.folder + "/" + queue[0].Name
	}
	data, stat, err := c.Get(node)
	if err != nil {
		return nil, err
	}
	r, ok := decode(data)
	if !ok {
		return nil, fmt.Errorf("%s was written by another version", node)
	}
	if present, _, err := c.Exists(presenceOf(l.opts.Namespace, r.Session)); err != nil || present {
		return nil, err
	}
	return &suspect{node, r.Instance, stat.Version}, nil
}

// breakAbandoned removes a stable node if its owner has neither a session nor a
// registration, and reports whether the node is gone.
func (l *Lock) breakAbandoned(ctx context.Context, blocker string) (gone bool, err error) {
	if l.session.Connection().Err() != nil {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, inquiryLimit)
	defer cancel()
	found, err := session.Call(ctx, l.session, func(c *session.Conn) (*suspect, error) { return l.findSuspect(c, blocker) })
	if found == nil {
		return absent(err)
	}
	if alive, err := l.opts.Registry.Alive(ctx, found.instance); alive || err != nil {
		return false, err
	}
	// An owner that is back has claimed the node, which changed its version.
	switch err := l.session.Do(ctx, func(c *session.Conn) error { return c.Delete(found.node, found.version) }); {
	case err == nil:
		return true, nil
	case errors.Is(err, zk.ErrBadVersion):
		return false, nil
	default:
		return absent(err)
	}
}

// absent takes a missing node for an answer rather than an error.
func absent(err error) (bool, error) {
	if errors.Is(err, zk.ErrNoNode) {
		return true, nil
	}
	return false, err
}

// watchLease ends a grant if, after a disconnection, the lease runs out before
// the node is confirmed.
func (l *Lock) watchLease(t *contend.Ticket, registry LeasedRegistry) {
	for {
		select {
		case <-t.Hold().Context().Done():
			return
		case <-l.session.Connection().Done():
		}
		confirmed, confirm := context.WithCancel(t.Hold().Context())
		l.session.Background(func(c *session.Conn) error {
			err := t.Confirm(c)
			if err == nil {
				confirm()
			}
			return err
		})
		select {
		case <-confirmed.Done():
		case <-registry.Lease().Done():
			t.Lose(errCutOff)
			return
		}
	}
}
