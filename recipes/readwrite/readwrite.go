// Package readwrite is a fair lock that readers share and a writer holds alone.
//
// Readers and writers form one queue, so neither starves: a reader waits only for
// writers ahead of it, and a writer for everyone ahead. Nodes are ephemeral, and
// the caveat of package lock about stalled holders applies.
//
// The lock is not reentrant, and a read cannot be upgraded: a holder that asks
// again may wait for itself.
package readwrite

import (
	"context"
	"fmt"
	"time"

	"github.com/zkhavoc/zkhavoc/recipes/internal/contend"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

var (
	// ErrBusy says that TryLock or TryRLock found somebody in the way.
	ErrBusy = contend.ErrBusy
	// ErrLost says that a grant's context ended before it was unlocked.
	ErrLost = contend.ErrLost
	// ErrRemoved says that somebody else removed the caller's node.
	ErrRemoved = contend.ErrRemoved
	// ErrReleased says that the grant was unlocked already.
	ErrReleased = contend.ErrReleased
	// ErrExhausted says that the folder has had 2³¹ children.
	ErrExhausted = contend.ErrExhausted
)

// Lock is safe for concurrent use: each call takes its own place in the queue.
type Lock struct {
	session *session.Session
	folder  string
}

// New returns the lock whose queue is in folder.
func New(s *session.Session, folder string) *Lock { return &Lock{s, folder} }

// Lock waits until ctx ends for the right to write.
func (l *Lock) Lock(ctx context.Context) (*Grant, error) {
	return l.acquire(ctx, contend.Exclusive, contend.Forever)
}

// RLock waits until ctx ends for the right to read.
func (l *Lock) RLock(ctx context.Context) (*Grant, error) {
	return l.acquire(ctx, contend.Shared, contend.Forever)
}

// TryLock is Lock, but returns ErrBusy rather than wait for others.
func (l *Lock) TryLock(ctx context.Context) (*Grant, error) {
	return l.acquire(ctx, contend.Exclusive, 0)
}

// TryRLock is RLock, but returns ErrBusy rather than wait for others.
func (l *Lock) TryRLock(ctx context.Context) (*Grant, error) {
	return l.acquire(ctx, contend.Shared, 0)
}

func (l *Lock) acquire(ctx context.Context, kind contend.Kind, patience time.Duration) (*Grant, error) {
	q := &contend.Queue{Session: l.session, Folder: l.folder, Kind: kind}
	hold, err := contend.Acquire(ctx, l.session, l.folder, q, patience)
	if err != nil {
		return nil, fmt.Errorf("%s-lock %s: %w", kind, l.folder, err)
	}
	return &Grant{hold, q}, nil
}

// Grant is proof of holding, for reading or for writing. It has a fencing Token, the
// Path of its node, and a Context that ends when the lock may be lost.
type Grant struct {
	contend.Hold
	queue *contend.Queue
}

// Downgrade turns a write grant into a read grant, with no writer in between; to a
// read grant it does nothing. Stop writing first: readers may enter before it
// returns, and even if it fails.
func (g *Grant) Downgrade(ctx context.Context) error {
	if err := g.queue.Downgrade(ctx, g.Hold); err != nil {
		return fmt.Errorf("downgrade %s: %w", g.queue.Folder, err)
	}
	return nil
}

// Unlock releases the grant, even after it was lost. If ctx ends first, the release
// goes on in the background.
func (g *Grant) Unlock(ctx context.Context) error { return contend.Release(ctx, g.Hold) }
