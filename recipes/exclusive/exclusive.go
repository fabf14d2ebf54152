// Package exclusive is the simplest ZooKeeper lock: everyone tries to create one
// ephemeral node, and the losers watch it and try again.
//
// It promises one holder among live sessions, and that nobody removes another's
// node. It is not fair, and each release wakes every waiter: with more than a few
// contenders, use package lock.
package exclusive

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/internal/contend"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

var (
	// ErrBusy says that TryLock found the lock taken.
	ErrBusy = contend.ErrBusy
	// ErrLost says that a grant's context ended before it was unlocked.
	ErrLost = contend.ErrLost
	// ErrReleased says that the grant was unlocked already.
	ErrReleased = contend.ErrReleased
)

// Lock is safe for concurrent use: each call contends on its own. It is not
// reentrant.
type Lock struct {
	session *session.Session
	folder  string
}

// New returns the lock whose node is "holder" in folder.
func New(s *session.Session, folder string) *Lock { return &Lock{s, folder} }

// Grant is proof of holding, with a fencing Token, the Path of its node, and a Context
// that ends when the lock may be lost.
type Grant struct{ contend.Hold }

// Unlock releases the lock, even after it was lost. If ctx ends first, the release
// goes on in the background.
func (g *Grant) Unlock(ctx context.Context) error { return contend.Release(ctx, g.Hold) }

// Lock waits for the lock until ctx ends.
func (l *Lock) Lock(ctx context.Context) (*Grant, error) { return l.acquire(ctx, contend.Forever) }

// TryLock takes the lock if it is free, and otherwise returns ErrBusy.
func (l *Lock) TryLock(ctx context.Context) (*Grant, error) { return l.acquire(ctx, 0) }

func (l *Lock) acquire(ctx context.Context, patience time.Duration) (*Grant, error) {
	hold, err := contend.Acquire(ctx, l.session, l.folder, &seat{folder: l.folder, id: l.session.UniqueName()}, patience)
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w", l.folder, err)
	}
	return &Grant{hold}, nil
}

const nodeName = "holder"

// seat is one contender's claim on the node. Every holder's node has the same path
// and version, so a delete is made conditional on the folder's version, which each
// create raises.
type seat struct {
	folder, id string
	// owner is the ZooKeeper session that has, or may have, created the node.
	owner            int64
	unsure, deleting bool
	token            int64
	version          int32
}

func (s *seat) path() string { return s.folder + "/" + nodeName }

func (s *seat) Advance(c *session.Conn, w *session.Watcher) (contend.Node, string, error) {
	if err := s.settle(c); err != nil {
		return contend.Node{}, "", err
	}
	for s.owner == 0 {
		_, folder, err := contend.CreateIn(c, s.folder, nodeName, []byte(s.id), zk.FlagEphemeral)
		switch {
		case err == nil:
			s.owner, s.token, s.version = c.ID(), folder.Mzxid, folder.Version
		case errors.Is(err, zk.ErrNodeExists):
			if _, _, err := c.Watch(s.path(), w); !errors.Is(err, zk.ErrNoNode) {
				return contend.Node{}, s.path(), err
			}
		case session.OutcomeUnknown(err):
			s.owner, s.unsure = c.ID(), true
			fallthrough
		default:
			return contend.Node{}, "", err
		}
	}
	return contend.Node{Path: s.path(), Token: s.token}, "", nil
}

// settle leaves owner set only if this session created the node.
func (s *seat) settle(c *session.Conn) error {
	if s.owner != c.ID() {
		s.owner, s.unsure = 0, false
	}
	if !s.unsure {
		return nil
	}
	if err := c.Barrier(); err != nil {
		return err
	}
	// The folder first: if the node is ours afterwards, nobody came in between.
	_, folder, err := c.Exists(s.folder)
	if err != nil {
		return err
	}
	switch data, stat, err := c.Get(s.path()); {
	case err == nil && string(data) == s.id:
		s.token, s.version = stat.Czxid, folder.Version
	case err == nil || errors.Is(err, zk.ErrNoNode):
		s.owner = 0
	default:
		return err
	}
	s.unsure = false
	return nil
}

func (s *seat) Guard(c *session.Conn, w *session.Watcher) error {
	_, stat, err := c.Watch(s.path(), w)
	if err == nil && stat.Czxid != s.token {
		return contend.ErrRemoved
	}
	return contend.Removed(err)
}

func (s *seat) Vacate(c *session.Conn) error {
	if err := s.settle(c); err != nil || s.owner == 0 {
		return err
	}
	_, err := c.Multi(session.CheckOp(s.folder, s.version), session.DeleteOp(s.path(), session.AnyVersion))
	switch gone := errors.Is(err, zk.ErrNoNode) || errors.Is(err, zk.ErrBadVersion); {
	case gone && s.deleting:
		return nil
	case gone:
		return contend.ErrRemoved
	}
	s.deleting = s.deleting || session.OutcomeUnknown(err)
	return err
}
