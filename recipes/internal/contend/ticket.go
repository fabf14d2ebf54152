// Package contend is what the locks and the election share: a Ticket, which
// carries one attempt from waiting through holding to leaving, and the Queue of
// sequential nodes.
//
// A Ticket moves on the Session's goroutine, driven by watches. So it carries on
// through reconnections, and cleans up after a caller who has given up.
package contend

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// The recipes export these under the same names.
var (
	ErrBusy      = errors.New("held by another")
	ErrLost      = errors.New("no longer certain to be held")
	ErrRemoved   = errors.New("the node was removed by somebody else")
	ErrReleased  = errors.New("released")
	ErrExhausted = errors.New("the sequence counter is at its end; delete the queue's folder to reset it")
)

// Forever is a patience without limit.
const Forever time.Duration = math.MaxInt64

// guardDelay is how long a holder goes without a watch on its own node, so that
// a short hold costs no request for one. It is odd, to tie with no other timer.
const guardDelay = 100*time.Millisecond + 211

// Node is what backs a grant.
type Node struct {
	// Path is within the Session's namespace, and Token is the node's czxid.
	Path  string
	Token int64
	// Persistent says that the node does not depend on the session.
	Persistent bool
}

// Place is one contender's way of getting a node and giving it up. Its methods
// run one at a time, and are run again after a transient error.
type Place interface {
	// Advance returns the contender's own node once it holds. Until then it
	// returns the path of what is in the way, which it has set w to watch.
	Advance(c *session.Conn, w *session.Watcher) (own Node, blocker string, err error)
	// Guard sets w to watch the holder's node, or returns ErrRemoved.
	Guard(c *session.Conn, w *session.Watcher) error
	// Vacate removes whatever the other methods may have created. It returns
	// ErrRemoved if somebody else got there first.
	Vacate(c *session.Conn) error
}

// Ticket is one attempt to hold. It must end in Leave or Abandon.
type Ticket struct {
	session *session.Session
	place   Place
	watcher *session.Watcher
	changed chan struct{}
	vacated chan error

	mu      sync.Mutex
	blocker string
	// impatient says that Wait wants to hear of a blocker, not only of a grant.
	impatient bool
	err       error
	left      bool
	node      Node
	held      context.Context // nil until the grant
	lose      context.CancelCauseFunc
	guard     *time.Timer
}

// Start begins to contend, and returns at once.
func Start(s *session.Session, place Place) *Ticket {
	t := &Ticket{session: s, place: place, changed: make(chan struct{}, 1), vacated: make(chan error, 1)}
	t.watcher = s.NewWatcher(t.schedule)
	t.schedule()
	return t
}

func (t *Ticket) schedule() { t.session.Background(t.step) }

func (t *Ticket) step(c *session.Conn) error {
	t.mu.Lock()
	over, held := t.left || t.err != nil, t.held != nil
	t.mu.Unlock()
	if over {
		return nil
	}
	if held {
		return t.Confirm(c)
	}
	node, blocker, err := t.place.Advance(c, t.watcher)
	if err == nil && blocker == "" && c.Context().Err() != nil {
		err = session.ErrDisconnected // a grant would be lost from the start
	}
	if session.Transient(err) {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	switch t.blocker = blocker; {
	case t.left:
	case err != nil:
		t.err = err
	case blocker == "":
		t.grant(c, node)
	case !t.impatient:
		return nil
	}
	t.signal()
	return nil
}

func (t *Ticket) grant(c *session.Conn, node Node) {
	// Once the connection is gone, the session may expire unseen.
	backing := c.Context()
	if node.Persistent {
		backing = t.session.Context()
	}
	t.node = node
	t.held, t.lose = context.WithCancelCause(backing)
	t.guard = time.AfterFunc(guardDelay, t.schedule)
}

func (t *Ticket) signal() {
	select {
	case t.changed <- struct{}{}:
	default:
	}
}

// Wait returns nil when the Ticket holds. It returns ErrBusy once patience has
// run out and somebody is known to be in the way, and may then be called again.
func (t *Ticket) Wait(ctx context.Context, patience time.Duration) error {
	var due <-chan time.Time
	if patience > 0 && patience != Forever {
		timer := time.NewTimer(patience)
		defer timer.Stop()
		due = timer.C
	}
	for impatient := patience <= 0; ; {
		if done, err := t.outcome(ctx, impatient); done {
			return err
		}
		select {
		case <-t.changed:
		case <-due:
			impatient = true
		case <-ctx.Done():
		case <-t.session.Context().Done():
		}
	}
}

func (t *Ticket) outcome(ctx context.Context, impatient bool) (done bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch t.impatient = impatient; {
	case t.err != nil || t.held != nil:
		return true, t.err
	case ctx.Err() != nil:
		return true, ctx.Err()
	case t.session.Context().Err() != nil:
		return true, context.Cause(t.session.Context())
	case impatient && t.blocker != "":
		return true, ErrBusy
	}
	return false, nil
}

// Blocker returns the path of the node that was last seen in the way, if any.
func (t *Ticket) Blocker() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.blocker
}

// Recheck forgets the Blocker and looks again.
func (t *Ticket) Recheck() {
	t.mu.Lock()
	t.blocker = ""
	t.mu.Unlock()
	t.schedule()
}

// Confirm checks that the holder's node stands, and ends the grant if not. It
// fails only with the connection.
func (t *Ticket) Confirm(c *session.Conn) error {
	if t.held.Err() != nil {
		return nil
	}
	err := t.place.Guard(c, t.watcher)
	if err == nil || session.Transient(err) {
		return err
	}
	t.lose(err)
	return nil
}

// Lose ends the grant. The node stays until the holder leaves, since it may still
// be at work.
func (t *Ticket) Lose(cause error) { t.lose(cause) }

// Lost returns an ErrLost that says why the grant ended, or nil if it has not.
func (t *Ticket) Lost() error {
	if t.held.Err() == nil {
		return nil
	}
	return lost(context.Cause(t.held))
}

func lost(cause error) error { return fmt.Errorf("%w: %w", ErrLost, cause) }

// Abandon ends the attempt or the hold, and has the node removed as soon as there
// is a connection. It reports whether this call was the one to do so.
func (t *Ticket) Abandon(cause error) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.left {
		return false
	}
	t.left, t.err = true, cause
	if t.held != nil {
		t.guard.Stop()
		t.lose(cause)
	}
	t.signal()
	t.session.Background(t.vacate)
	return true
}

func (t *Ticket) vacate(c *session.Conn) error {
	t.watcher.Stop()
	err := t.place.Vacate(c)
	if !session.Transient(err) {
		t.vacated <- err
	}
	return err
}

// Leave is Abandon for a holder, and waits until the node is gone or ctx ends.
// It returns ErrLost if the hold did not certainly last until now.
func (t *Ticket) Leave(ctx context.Context) error {
	before := t.Lost()
	if !t.Abandon(ErrReleased) {
		return ErrReleased
	}
	var err error
	select {
	case err = <-t.vacated:
	case <-ctx.Done():
		err = fmt.Errorf("the release goes on in the background: %w", ctx.Err())
	case <-t.session.Context().Done():
		err = context.Cause(t.session.Context())
	}
	if errors.Is(err, ErrRemoved) {
		return lost(err)
	}
	return errors.Join(before, err)
}
