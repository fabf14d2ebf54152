// Package standing keeps work going for as long as a recipe needs it: a Task
// looks at ZooKeeper again after every notice and every reconnection, and a View
// hands what it saw to any number of readers. Neither has a goroutine.
package standing

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// retryPause follows a failure that no reconnection mends, such as a refusal.
const retryPause = time.Second + 211

// ErrOvertaken is how a Pass asks to be run again because things changed under
// it. Unlike a loop within the pass, that lets the session's other work go first.
var ErrOvertaken = errors.New("overtaken by a change")

// Pass is one look at ZooKeeper. Anew says that notices may have been missed
// since the last pass that succeeded, so that everything must be read again.
type Pass func(c *session.Conn, anew bool) error

// Task runs a Pass on the session's goroutine whenever it is woken. The passes
// never see older state than an earlier one did, even across an expiry.
type Task struct {
	session *session.Session
	pass    Pass
	failed  func(error)
	// served is the connection of the last pass, if that succeeded.
	served context.Context

	mu          sync.Mutex
	queued      bool
	stopped     bool
	pause       *time.Timer
	unsubscribe func()
}

// NewTask returns a Task that first runs when it is woken. A pass that fails for
// another reason than a lost connection is reported to failed, and repeated
// after a pause.
func NewTask(s *session.Session, pass Pass, failed func(error)) *Task {
	return &Task{session: s, pass: pass, failed: failed}
}

// Wake asks for a pass, unless one is due already. It does not block.
func (t *Task) Wake() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.queued || t.stopped {
		return
	}
	if t.unsubscribe == nil {
		// The client restores its watches on a new connection, but it loses a
		// change if that connection breaks while it does.
		t.unsubscribe = t.session.Subscribe(func(ev session.Event) {
			if ev.State == session.Connected {
				t.Wake()
			}
		})
	}
	t.queued = true
	t.session.Background(t.run)
}

// Stop ends the passes. One that is under way runs to its end.
func (t *Task) Stop() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.stopped = true
	if t.pause != nil {
		t.pause.Stop()
	}
	if t.unsubscribe != nil {
		t.unsubscribe()
	}
}

// begin reports whether the pass that was queued is still wanted.
func (t *Task) begin() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.queued = false
	return !t.stopped
}

func (t *Task) run(c *session.Conn) error {
	if !t.begin() {
		return nil
	}
	anew := t.served != c.Context()
	t.served = nil
	err := c.CatchUp()
	if err == nil {
		err = t.pass(c, anew)
	}
	switch {
	case err == nil:
		t.served = c.Context()
	case errors.Is(err, ErrOvertaken):
		t.Wake()
	case session.Transient(err):
		return err // the session runs it again, ahead of all other work
	case t.session.Context().Err() == nil:
		t.failed(err)
		t.rest()
	}
	return nil
}

// rest keeps wakings away for a while: a reply that is too large breaks the
// connection, and the next connection would ask for it again at once.
func (t *Task) rest() {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case t.stopped:
		return
	case t.pause == nil:
		t.pause = time.AfterFunc(retryPause, func() { t.session.Background(t.run) })
	default:
		t.pause.Reset(retryPause)
	}
	t.queued = true
}
