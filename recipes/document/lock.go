package document

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/zkhavoc/zkhavoc/recipes/internal/docapi"
)

// Grant is proof of holding.
type Grant struct {
	store    *Store
	key      string
	me       holder
	token    int64
	released atomic.Bool

	// entered says that a write naming this holder was or may yet be applied, on
	// top of revision floor at the latest. Only a later revision can disprove it.
	entered bool
	floor   docapi.Revision
	// written is the state that the grant left, if it is still worth trying.
	written *state
	// leaving says that a release had an unknown outcome.
	leaving bool
}

// Token is larger than that of every earlier grant of the key.
func (g *Grant) Token() int64 { return g.token }

// Lock waits until ctx ends to hold key alone. It is not reentrant.
func (s *Store) Lock(ctx context.Context, key string) (*Grant, error) {
	return s.acquire(ctx, key, exclusive, errWait)
}

// RLock waits until ctx ends to hold key along with other readers.
func (s *Store) RLock(ctx context.Context, key string) (*Grant, error) {
	return s.acquire(ctx, key, shared, errWait)
}

// TryLock is Lock, but returns ErrBusy rather than wait for others.
func (s *Store) TryLock(ctx context.Context, key string) (*Grant, error) {
	return s.acquire(ctx, key, exclusive, ErrBusy)
}

// TryRLock is RLock, but returns ErrBusy rather than wait for others.
func (s *Store) TryRLock(ctx context.Context, key string) (*Grant, error) {
	return s.acquire(ctx, key, shared, ErrBusy)
}

func (s *Store) acquire(ctx context.Context, key, kind string, whenHeld error) (*Grant, error) {
	g := &Grant{store: s, key: key, me: holder{rand.Text(), s.instance}}
	if err := persist(ctx, func() error { return g.enter(ctx, kind, whenHeld) }); err != nil {
		if g.entered {
			g.leaveLater()
		}
		return nil, describe("lock", key, err)
	}
	return g, nil
}

func (g *Grant) isMe(h holder) bool { return h == g.me }

// enter takes only an acknowledged write for a grant. Finding itself in the document
// after a lost reply, it writes again: a read can show what a failover will undo.
func (g *Grant) enter(ctx context.Context, kind string, whenHeld error) error {
	s := g.store
	s.mu.Lock()
	closed := s.closed
	s.mu.Unlock()
	if closed {
		return ErrClosed
	}
	doc, err := s.read(ctx, g.key)
	if err != nil {
		return err
	}
	if doc = doc.without(g.isMe); len(doc.Holders) > 0 && (kind == exclusive || doc.Type != shared) {
		return whenHeld
	}
	doc.Type, doc.Holders = kind, append(doc.Holders, g.me)
	written, err := s.write(ctx, g.key, doc)
	if err == nil || errors.Is(err, docapi.ErrUnavailable) {
		if g.entered = true; doc.at.After(g.floor) {
			g.floor = doc.at
		}
	}
	if err == nil {
		g.written, g.token = &written, written.at.SeqNo+1
	}
	return err
}

// Unlock releases the grant. If ctx ends first, the release goes on in the background.
// If the store refuses it, say for want of credentials, Unlock may be called again.
func (g *Grant) Unlock(ctx context.Context) error {
	if g.released.Swap(true) {
		return describe("unlock", g.key, ErrReleased)
	}
	err := persist(ctx, func() error { return g.leave(ctx) })
	switch {
	case err == nil || errors.Is(err, ErrLost):
	case ctx.Err() != nil:
		g.leaveLater()
	default:
		g.released.Store(false)
	}
	return describe("unlock", g.key, err)
}

func (g *Grant) leave(ctx context.Context) (err error) {
	var doc state
	if g.written != nil {
		doc, g.written = *g.written, nil
	} else if doc, err = g.store.read(ctx, g.key); err != nil {
		return err
	}
	if doc.at.After(g.floor) && !slices.Contains(doc.Holders, g.me) {
		if g.token != 0 && !g.leaving {
			return ErrLost
		}
		return nil
	}
	_, err = g.store.write(ctx, g.key, doc.without(g.isMe))
	g.leaving = g.leaving || errors.Is(err, docapi.ErrUnavailable)
	return err
}

func (g *Grant) leaveLater() {
	s := g.store
	strand := func(err error) {
		s.stranded = append(s.stranded, fmt.Errorf("%q may still be held by %s, and need clearing: %w", g.key, s.instance, err))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		strand(ErrClosed)
		return
	}
	s.releasing.Go(func() {
		time.Sleep(firstPause) // let the caller go on first
		if err := persist(s.ctx, func() error { return g.leave(s.ctx) }); err != nil && !errors.Is(err, ErrLost) {
			s.mu.Lock()
			defer s.mu.Unlock()
			strand(err)
		}
	})
}
