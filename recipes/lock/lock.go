// Package lock is a fair distributed lock with fencing tokens, in two modes.
//
// Contenders for a key form one queue, whatever their mode, and are served in
// order. A Fast lock vanishes with its ZooKeeper session. A Stable lock outlives
// it, and is broken only when its owner has no session and has also left a
// Registry.
//
// Neither can stop a holder that stalls for long enough from waking up beside the
// next one. Watch Grant.Context, and have the guarded resource refuse a
// Grant.Token older than the newest it has seen, on reads as well as writes.
//
// Lost replies, expiry and cancellation leave no node behind for as long as the
// Session is open: what cannot be removed at once is removed on reconnection.
package lock

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/zkhavoc/zkhavoc/recipes/internal/contend"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

var (
	// ErrBusy says that TryLock found somebody in the way.
	ErrBusy = contend.ErrBusy
	// ErrLost says that a grant's context ended before it was unlocked.
	ErrLost = contend.ErrLost
	// ErrRemoved says that an operator or a contender removed the caller's node.
	ErrRemoved = contend.ErrRemoved
	// ErrExhausted says that the key has been locked 2³¹ times. Prune resets it.
	ErrExhausted = contend.ErrExhausted
	// ErrAlreadyHeld says that the owner holds a plain lock already, or is waiting.
	ErrAlreadyHeld = errors.New("this owner already holds or awaits it; give each goroutine its own with WithOwner")
	// ErrNotHeld says that there is nothing to unlock.
	ErrNotHeld = errors.New("not held")
	// ErrClosed says that the Lock was closed.
	ErrClosed = errors.New("closed")
)

// Lock is a process's handle on one key. It is safe for concurrent use by several
// owners (see WithOwner), each of which takes its own place in the queue.
type Lock struct {
	session *session.Session
	key     string
	folder  string
	opts    Options
	// announced is the ZooKeeper session that has its presence node. Only the
	// Session's goroutine uses it.
	announced int64

	mu     sync.Mutex
	holds  []*hold
	closed bool
	// site and record remember the last calling site, which seldom changes.
	site   uintptr
	record record
}

type hold struct {
	owner  string
	ticket *contend.Ticket
	depth  int // 0 while waiting
}

// Grant is proof of holding, with a fencing Token, the Path of its node, and a Context
// that ends when the lock may be lost: when the node is seen to be gone, and also, if
// Fast, with the connection or, if Stable, as LeasedRegistry says.
type Grant struct{ contend.Hold }

type ownerKey struct{}

// WithOwner names the owner on whose behalf Lock and Unlock are called with the
// returned context. Calls without one share a single, unnamed owner.
func WithOwner(ctx context.Context, owner string) context.Context {
	return context.WithValue(ctx, ownerKey{}, owner)
}

func ownerOf(ctx context.Context) string {
	owner, _ := ctx.Value(ownerKey{}).(string)
	return owner
}

// New returns a handle on key, such as "billing/close-day". It makes no request.
func New(s *session.Session, key string, opts Options) (*Lock, error) {
	folder, err := folderOf(opts.Namespace, key)
	if err == nil {
		opts, err = opts.complete()
	}
	if err != nil {
		return nil, fmt.Errorf("lock: %w", err)
	}
	return &Lock{session: s, key: key, folder: folder, opts: opts}, nil
}

// Lock waits for the lock, through disconnections and expiry, until ctx ends.
// Ctx has no hold over the Grant.
func (l *Lock) Lock(ctx context.Context) (*Grant, error) { return l.acquire(ctx, contend.Forever) }

// TryLock takes the lock if nobody holds or awaits it, and otherwise returns
// ErrBusy. Ctx bounds the wait for ZooKeeper's answer.
func (l *Lock) TryLock(ctx context.Context) (*Grant, error) { return l.acquire(ctx, 0) }

// TryLockFor is TryLock, but waits up to patience for others. Unlike a deadline on
// ctx, no patience is too short to get a free lock.
func (l *Lock) TryLockFor(ctx context.Context, patience time.Duration) (*Grant, error) {
	return l.acquire(ctx, patience)
}

func (l *Lock) acquire(ctx context.Context, patience time.Duration) (*Grant, error) {
	var site [1]uintptr
	runtime.Callers(3, site[:])
	h, nested, err := l.enter(ctx, site[0])
	if err == nil && !nested {
		err = l.admit(h, l.wait(ctx, h.ticket, patience))
	}
	if err != nil {
		return nil, fmt.Errorf("lock %q: %w", l.key, err)
	}
	return &Grant{h.ticket.Hold()}, nil
}

// enter nests in the owner's hold, or starts a new one.
func (l *Lock) enter(ctx context.Context, site uintptr) (h *hold, nested bool, err error) {
	owner := ownerOf(ctx)
	l.mu.Lock()
	defer l.mu.Unlock()
	switch h = l.holdOf(owner); {
	case l.closed:
		return nil, false, ErrClosed
	case ctx.Err() != nil:
		return nil, false, ctx.Err()
	case l.opts.Reentrant && owner == "":
		return nil, false, errors.New("a reentrant lock must know its owner: pass a context from WithOwner")
	case h == nil:
		h = &hold{owner: owner, ticket: contend.Start(l.session, l.place(site))}
		l.holds = append(l.holds, h)
		return h, false, nil
	case !l.opts.Reentrant || h.depth == 0:
		return nil, false, ErrAlreadyHeld
	}
	if err := h.ticket.Lost(); err != nil {
		return nil, false, err
	}
	h.depth++
	return h, true, nil
}

func (l *Lock) place(site uintptr) *contend.Queue {
	if site != l.site {
		l.site, l.record = site, newRecord(l.opts, site)
	}
	q := &contend.Queue{Session: l.session, Folder: l.folder, Kind: contend.Exclusive, Data: l.record.encoded}
	if l.opts.Mode == Stable {
		r := l.record
		q.Kind, q.Claim = contend.Stable, func(c *session.Conn) ([]byte, error) { return r.in(c.ID()), l.announce(c) }
	}
	return q
}

// admit ends a wait that had the result err.
func (l *Lock) admit(h *hold, err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		return ErrClosed
	}
	if err != nil {
		l.forget(h)
		h.ticket.Abandon(err)
		return err
	}
	h.depth = 1
	if registry, ok := l.opts.Registry.(LeasedRegistry); ok && l.opts.Mode == Stable {
		go l.watchLease(h.ticket, registry)
	}
	return nil
}

func (l *Lock) holdOf(owner string) *hold {
	for _, h := range l.holds {
		if h.owner == owner {
			return h
		}
	}
	return nil
}

func (l *Lock) forget(h *hold) {
	l.holds = slices.DeleteFunc(l.holds, func(other *hold) bool { return other == h })
}

// Unlock undoes the latest Lock of ctx's owner, whatever it returns. The outermost
// waits until the node is gone; if ctx ends first, the release goes on in the
// background. ErrLost says that the work may not have been exclusive throughout.
func (l *Lock) Unlock(ctx context.Context) error {
	t, outermost, err := l.exit(ownerOf(ctx))
	switch {
	case err != nil:
	case outermost:
		err = t.Leave(ctx)
	default:
		err = t.Lost()
	}
	if err != nil {
		return fmt.Errorf("unlock %q: %w", l.key, err)
	}
	return nil
}

func (l *Lock) exit(owner string) (t *contend.Ticket, outermost bool, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.holdOf(owner)
	if h == nil || h.depth == 0 {
		return nil, false, ErrNotHeld
	}
	if h.depth--; h.depth == 0 {
		l.forget(h)
	}
	return h.ticket, h.depth == 0, nil
}

// Close gives up every hold and fails every wait. It returns at once; the Session
// removes the nodes, and finishes doing so in its own Close if it is connected.
func (l *Lock) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, h := range l.holds {
		h.ticket.Abandon(ErrClosed)
	}
	l.closed, l.holds = true, nil
}
