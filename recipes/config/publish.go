// Package config publishes several settings as one, and keeps readers up to date.
//
// A Reader sees only sets that were published whole, never an older one after a
// newer, and in the end the latest: across lost connections and expired sessions
// too. Publications are linearizable.
//
// Each key is a child of the configuration's node, with the value as its data.
// A publication is one transaction, which also sets the node itself. So that is
// the only node to watch, and its data version numbers the publications.
package config

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/internal/attempt"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// ErrConflict says that PublishIf met another version, and changed nothing.
var ErrConflict = errors.New("another version has been published; read it and try again")

// Publish replaces all the keys at path with values, and returns the new version.
// If a reply is lost and it cannot tell whether the publication was made, the
// error satisfies session.OutcomeUnknown. It is never made twice.
func Publish(ctx context.Context, s *session.Session, path string, values map[string]string) (int32, error) {
	return PublishIf(ctx, s, path, values, session.AnyVersion)
}

// PublishIf is Publish, provided that the configuration still has that version.
// The version before the first publication is 0.
func PublishIf(ctx context.Context, s *session.Session, path string, values map[string]string, version int32) (int32, error) {
	version, err := publish(ctx, s, path, values, version)
	if err != nil {
		return 0, fmt.Errorf("publish %s: %w", path, err)
	}
	return version, nil
}

func publish(ctx context.Context, s *session.Session, path string, values map[string]string, version int32) (int32, error) {
	keys := slices.Sorted(maps.Keys(values))
	for _, key := range keys {
		if err := attempt.CheckName("key", key); err != nil {
			return 0, err
		}
	}
	for {
		old, err := attempt.Read(ctx, s, func(c *session.Conn) (layout, error) { return readLayout(c, path) })
		if err != nil {
			return 0, err
		}
		if version != session.AnyVersion {
			old.version = version
		}
		results, err := attempt.Commit(ctx, s, old.replace(path, keys, values)...)
		switch {
		case err == nil:
			return results[0].Stat.Version, nil
		case !attempt.Outrun(err):
			return 0, err
		case version != session.AnyVersion && errors.Is(err, zk.ErrBadVersion):
			return 0, ErrConflict
		}
	}
}

// layout is the keys, sorted, that a version has.
type layout struct {
	keys    []string
	version int32
}

func readLayout(c *session.Conn, path string) (layout, error) {
	keys, stat, err := c.Children(path)
	if errors.Is(err, zk.ErrNoNode) {
		return layout{}, c.Ensure(path)
	}
	if err != nil {
		return layout{}, err
	}
	return layout{keys, stat.Version}, attempt.CheckVersion(path, stat)
}

// replace returns the transaction that leads from l to values.
func (l layout) replace(path string, keys []string, values map[string]string) []session.Op {
	ops := []session.Op{session.SetOp(path, nil, l.version)}
	for _, key := range keys {
		if _, exists := slices.BinarySearch(l.keys, key); exists {
			ops = append(ops, session.SetOp(path+"/"+key, []byte(values[key]), session.AnyVersion))
		} else {
			ops = append(ops, session.CreateOp(path+"/"+key, []byte(values[key]), 0))
		}
	}
	for _, key := range l.keys {
		if _, kept := values[key]; !kept {
			ops = append(ops, session.DeleteOp(path+"/"+key, session.AnyVersion))
		}
	}
	return ops
}
