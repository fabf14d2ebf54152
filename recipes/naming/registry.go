// Package naming lets providers of a service join a named group, each under a
// name of its own, and lets consumers find them.
//
// A name has one owner at a time. A member stays listed while its process lives
// and can reach ZooKeeper, and joins again by itself after an expiry. A watcher
// reaches the true list once changes stop.
//
// A member is the ephemeral node ROOT/GROUP/NAME, with its address as data. The
// version of ROOT counts the members that were removed by others.
package naming

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/cache"
	"github.com/zkhavoc/zkhavoc/recipes/internal/attempt"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// Registry is the groups under one node. It is safe for concurrent use.
type Registry struct {
	session *session.Session
	root    string
}

// New returns the registry at root, which is created by the first Join.
func New(s *session.Session, root string) *Registry { return &Registry{s, root} }

func (r *Registry) group(name string) (string, error) {
	return path.Join(r.root, name), attempt.CheckName("group", name)
}

// List returns the addresses of a group's members by name. It reflects every
// Join and Leave that returned before the call. A missing group has no members.
func (r *Registry) List(ctx context.Context, group string) (map[string]string, error) {
	node, err := r.group(group)
	if err != nil {
		return nil, err
	}
	members, err := attempt.Read(ctx, r.session, func(c *session.Conn) (map[string]string, error) {
		if err := c.Barrier(); err != nil {
			return nil, err
		}
		names, _, err := c.Children(node)
		if err != nil && !errors.Is(err, zk.ErrNoNode) {
			return nil, err
		}
		members := make(map[string]string, len(names))
		for _, name := range names {
			if address, _, err := c.Get(node + "/" + name); err == nil {
				members[name] = string(address)
			} else if !errors.Is(err, zk.ErrNoNode) {
				return nil, err
			}
		}
		return members, nil
	})
	if err != nil {
		return nil, fmt.Errorf("list group %s: %w", group, err)
	}
	return members, nil
}

// DeleteGroup removes a group and all that is in it. Its members are evicted:
// they do not join again. After an error, some may be gone.
func (r *Registry) DeleteGroup(ctx context.Context, group string) error {
	node, err := r.group(group)
	if err != nil {
		return err
	}
	_, err = session.Retry(ctx, r.session, func(c *session.Conn) (struct{}, error) {
		return struct{}{}, r.remove(c, node)
	})
	if err != nil {
		return fmt.Errorf("delete group %s: %w", group, err)
	}
	return nil
}

// remove is Conn.DeleteTree, but raises the root's version with each node. See
// Member.withdraw for why.
func (r *Registry) remove(c *session.Conn, node string) error {
	for { // somebody may join meanwhile
		_, err := c.Multi(session.SetOp(r.root, nil, session.AnyVersion), session.DeleteOp(node, session.AnyVersion))
		if errors.Is(err, zk.ErrNoNode) {
			return nil
		}
		if !errors.Is(err, zk.ErrNotEmpty) {
			return err
		}
		names, _, err := c.Children(node)
		for i := 0; err == nil && i < len(names); i++ {
			err = r.remove(c, node+"/"+names[i])
		}
		if err != nil && !errors.Is(err, zk.ErrNoNode) {
			return err
		}
	}
}

// Watcher holds a group's members in memory. It is safe for concurrent use.
type Watcher struct{ members *cache.Children }

// Watch starts following a group, which need not exist.
func (r *Registry) Watch(group string) (*Watcher, error) {
	node, err := r.group(group)
	if err != nil {
		return nil, err
	}
	return &Watcher{cache.WatchChildren(r.session, node, cache.WithData)}, nil
}

// Get returns the members' addresses by name. It waits only for the first
// listing, and answers from memory while ZooKeeper is out of reach.
func (w *Watcher) Get(ctx context.Context) (map[string]string, error) {
	entries, err := w.members.Get(ctx)
	return addresses(entries), err
}

// Updates yields what Get would return, now and after each change, until ctx
// ends or the Watcher is closed. A slow loop skips to the latest list.
func (w *Watcher) Updates(ctx context.Context) iter.Seq2[map[string]string, error] {
	return func(yield func(map[string]string, error) bool) {
		for entries, err := range w.members.Updates(ctx) {
			if !yield(addresses(entries), err) {
				return
			}
		}
	}
}

// Close stops following the group.
func (w *Watcher) Close() { w.members.Close() }

func addresses(entries map[string]cache.Entry) map[string]string {
	members := make(map[string]string, len(entries))
	for name, entry := range entries {
		members[name] = string(entry.Data)
	}
	return members
}
