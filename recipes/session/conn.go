package session

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-zookeeper/zk"
)

// AnyVersion makes a Set, Delete or check unconditional.
const AnyVersion = -1

// Conn makes requests in one ZooKeeper session. It is valid only inside the
// function that it was passed to. Paths are within the namespace, and errors
// wrap those of package zk.
type Conn struct {
	session *Session
	link    *link
	ctx     context.Context
}

// ID returns the ZooKeeper session in which the requests run.
func (c *Conn) ID() int64 { return c.link.id.Load() }

// Context ends when the connection does. It may be kept.
func (c *Conn) Context() context.Context { return c.link.ctx }

// request sends one request, if the connection still stands, and classifies its
// failure.
func (c *Conn) request(verb, subject string, send func() error) error {
	err := c.session.ended(c.ctx)
	if err == nil {
		err = context.Cause(c.link.ctx)
	}
	if err == nil {
		c.session.sending.Store(c.ID())
		err = c.classify(send())
		c.session.sending.Store(0)
		c.session.noteBacklog()
	}
	if err != nil {
		return fmt.Errorf("%s %s: %w", verb, subject, err)
	}
	return nil
}

func (c *Conn) classify(err error) error {
	switch {
	case err == nil || refusal(err):
		return err
	case errors.Is(err, zk.ErrShortBuffer):
		return ErrTooLarge
	case c.link.overflowed.Load():
		return fmt.Errorf("%w: %w", ErrTooLarge, ErrOutcomeUnknown)
	case is(err, errWrongSession, zk.ErrNoServer):
		return ErrDisconnected
	case !c.link.up() || OutcomeUnknown(err):
		// A server that says "expired" or "moved" is of no more use either.
		_ = c.link.Close()
		return fmt.Errorf("%w: %w", ErrDisconnected, ErrOutcomeUnknown)
	default:
		return fmt.Errorf("%w: %w", err, ErrOutcomeUnknown)
	}
}

// Create makes a node and returns its path, with the suffix if it is sequential.
// Flags are zk.FlagEphemeral and zk.FlagSequence.
func (c *Conn) Create(node string, data []byte, flags int32) (string, error) {
	created, err := c.create(c.session.FullPath(node), data, flags)
	if errors.Is(err, zk.ErrNoNode) && path.Dir(node) == "/" {
		return c.CreateWithParents(node, data, flags) // only the namespace is missing
	}
	return created, err
}

func (c *Conn) create(full string, data []byte, flags int32) (created string, err error) {
	err = c.request("create", full, func() (err error) {
		created, err = c.session.client.Create(full, data, flags, c.session.cfg.ACL)
		return err
	})
	return strings.TrimPrefix(created, c.session.cfg.Namespace), err
}

// Get returns a node's data.
func (c *Conn) Get(node string) (data []byte, stat *zk.Stat, err error) {
	full := c.session.FullPath(node)
	err = c.request("get", full, func() (err error) {
		data, stat, err = c.session.client.Get(full)
		return err
	})
	return data, stat, err
}

// GetW is Get with a watch. Here and in ExistsW and ChildrenW, the event bears
// the full path, and an expiry is an event too.
func (c *Conn) GetW(node string) (data []byte, stat *zk.Stat, changed <-chan zk.Event, err error) {
	full := c.session.FullPath(node)
	err = c.request("get", full, func() (err error) {
		data, stat, changed, err = c.session.client.GetW(full)
		return err
	})
	return data, stat, changed, err
}

// Exists reports whether there is such a node.
func (c *Conn) Exists(node string) (exists bool, stat *zk.Stat, err error) {
	full := c.session.FullPath(node)
	err = c.request("stat", full, func() (err error) {
		exists, stat, err = c.session.client.Exists(full)
		return err
	})
	return exists, stat, err
}

// ExistsW is Exists with a watch, which is set on a missing node too.
func (c *Conn) ExistsW(node string) (exists bool, stat *zk.Stat, changed <-chan zk.Event, err error) {
	full := c.session.FullPath(node)
	err = c.request("stat", full, func() (err error) {
		exists, stat, changed, err = c.session.client.ExistsW(full)
		return err
	})
	return exists, stat, changed, err
}

// Children returns the names of a node's children, sorted.
func (c *Conn) Children(node string) (names []string, stat *zk.Stat, err error) {
	full := c.session.FullPath(node)
	err = c.request("list", full, func() (err error) {
		names, stat, err = c.session.client.Children(full)
		return err
	})
	slices.Sort(names)
	return names, stat, err
}

// ChildrenW is Children with a watch.
func (c *Conn) ChildrenW(node string) (names []string, stat *zk.Stat, changed <-chan zk.Event, err error) {
	full := c.session.FullPath(node)
	err = c.request("list", full, func() (err error) {
		names, stat, changed, err = c.session.client.ChildrenW(full)
		return err
	})
	slices.Sort(names)
	return names, stat, changed, err
}

// Set replaces a node's data, if it has that version.
func (c *Conn) Set(node string, data []byte, version int32) (stat *zk.Stat, err error) {
	full := c.session.FullPath(node)
	err = c.request("set", full, func() (err error) {
		stat, err = c.session.client.Set(full, data, version)
		return err
	})
	return stat, err
}

// Delete removes a node, if it has that version.
func (c *Conn) Delete(node string, version int32) error {
	full := c.session.FullPath(node)
	return c.request("delete", full, func() error { return c.session.client.Delete(full, version) })
}

// Sync asks the server to catch up with its leader. A leader that has been cut
// off still answers, so a read after Sync can be stale; see Barrier.
func (c *Conn) Sync(node string) error {
	full := c.session.FullPath(node)
	return c.request("sync", full, func() error {
		_, err := c.session.client.Sync(full)
		return err
	})
}
