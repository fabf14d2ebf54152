// Package store is ZooKeeper itself, as a small versioned store with contexts.
//
// It promises what ZooKeeper does and no more. Writes are linearizable, and a
// transaction is applied whole or not at all. Get and SyncGet may be stale, but
// never go back within a ZooKeeper session. Snapshot is never stale.
//
// A write is sent once. If its reply is lost, the error satisfies
// session.OutcomeUnknown. Each key is a child of the store's node.
package store

import (
	"context"
	"errors"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/internal/attempt"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// Item is a key with its data. When read, Version is the number of times it has
// been set. When written, it is the version that the key must still have, or
// session.AnyVersion; another gives zk.ErrBadVersion.
type Item struct {
	Key     string
	Data    []byte
	Version int32
}

// Store is the keys under one node. It is safe for concurrent use.
type Store struct {
	session *session.Session
	root    string
}

// New returns the store at root.
func New(s *session.Session, root string) *Store { return &Store{s, root} }

func (s *Store) node(key string) string { return s.root + "/" + key }

// Ensure creates those of the keys that are missing, empty and at version 0.
// Other methods give zk.ErrNoNode for a missing key.
func (s *Store) Ensure(ctx context.Context, keys ...string) error {
	_, err := session.Retry(ctx, s.session, func(c *session.Conn) (none struct{}, err error) {
		for i := 0; i < len(keys) && err == nil; i++ {
			err = c.Ensure(s.node(keys[i]))
		}
		return none, err
	})
	return err
}

// Get returns the key as the connected server has it.
func (s *Store) Get(ctx context.Context, key string) (Item, error) {
	return attempt.Read(ctx, s.session, func(c *session.Conn) (Item, error) { return s.get(c, key) })
}

// SyncGet is Get, after the server has caught up with its leader. That is stale
// only if the leader has been replaced and does not know it yet.
func (s *Store) SyncGet(ctx context.Context, key string) (Item, error) {
	return attempt.Read(ctx, s.session, func(c *session.Conn) (Item, error) {
		if err := c.Sync(s.node(key)); err != nil {
			return Item{}, err
		}
		return s.get(c, key)
	})
}

func (s *Store) get(c *session.Conn, key string) (Item, error) {
	data, stat, err := c.Get(s.node(key))
	if err != nil {
		return Item{}, err
	}
	return Item{key, data, stat.Version}, nil
}

// Set writes one item, and returns its new version.
func (s *Store) Set(ctx context.Context, item Item) (int32, error) {
	return session.Call(ctx, s.session, func(c *session.Conn) (int32, error) {
		stat, err := c.Set(s.node(item.Key), item.Data, item.Version)
		if err != nil {
			return 0, err
		}
		return stat.Version, nil
	})
}

// Commit writes all the items or none.
func (s *Store) Commit(ctx context.Context, items ...Item) error {
	ops := make([]session.Op, len(items))
	for i, item := range items {
		ops[i] = session.SetOp(s.node(item.Key), item.Data, item.Version)
	}
	return s.session.Do(ctx, func(c *session.Conn) error {
		_, err := c.Multi(ops...)
		return err
	})
}

// Snapshot returns the keys as they all were at one moment during the call. It
// reads them, and then has a transaction confirm that none has changed.
func (s *Store) Snapshot(ctx context.Context, keys ...string) ([]Item, error) {
	for {
		items, err := attempt.Read(ctx, s.session, func(c *session.Conn) (_ []Item, err error) {
			items, checks := make([]Item, len(keys)), make([]session.Op, len(keys))
			for i, key := range keys {
				if items[i], err = s.get(c, key); errors.Is(err, zk.ErrNoNode) {
					// No transaction would confirm that the key is missing.
					if err = c.Barrier(); err == nil {
						items[i], err = s.get(c, key)
					}
				}
				if err != nil {
					return nil, err
				}
				checks[i] = session.CheckOp(s.node(key), items[i].Version)
			}
			if _, err = c.Multi(checks...); errors.Is(err, zk.ErrBadVersion) {
				return nil, nil
			}
			return items, err
		})
		if items != nil || err != nil {
			return items, err
		}
	}
}
