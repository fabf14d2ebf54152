package standing

import (
	"context"
	"errors"
	"iter"
	"sync"

	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// ErrClosed is what a View gives once it has been closed.
var ErrClosed = errors.New("the watch was closed")

// Load reads a View's value. It reports whether that may differ from the last.
type Load[T any] func(c *session.Conn, anew bool) (value T, changed bool, err error)

// View holds the latest value that a Task has loaded.
type View[T any] struct {
	*Task
	ctx    context.Context
	cancel context.CancelCauseFunc

	mu    sync.Mutex
	state *state[T]
}

// state is immutable. The first has neither a value nor an error.
type state[T any] struct {
	value  T
	err    error
	loaded bool
	// replaced is closed when there is a newer state.
	replaced chan struct{}
}

// NewView returns a View that first loads when it is woken.
func NewView[T any](s *session.Session, load Load[T]) *View[T] {
	v := &View[T]{state: &state[T]{replaced: make(chan struct{})}}
	v.ctx, v.cancel = context.WithCancelCause(s.Context())
	v.Task = NewTask(s, func(c *session.Conn, anew bool) error {
		value, changed, err := load(c, anew)
		if last := v.current(); err == nil && (changed || !last.loaded || last.err != nil) {
			v.replace(value, nil)
		}
		return err
	}, func(err error) { v.replace(v.current().value, err) })
	return v
}

func (v *View[T]) current() *state[T] {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.state
}

func (v *View[T]) replace(value T, err error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	close(v.state.replaced)
	v.state = &state[T]{value: value, err: err, loaded: true, replaced: make(chan struct{})}
}

// after returns the latest state, once that is a loaded one other than seen.
func (v *View[T]) after(ctx context.Context, seen *state[T]) (*state[T], error) {
	for v.ctx.Err() == nil {
		s := v.current()
		if s.loaded && s != seen {
			return s, nil
		}
		select {
		case <-s.replaced:
		case <-v.ctx.Done():
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	return nil, context.Cause(v.ctx)
}

// Get returns the latest value, and waits only for the first. While loading is
// refused it returns that error, beside the last value if there was one.
func (v *View[T]) Get(ctx context.Context) (value T, err error) {
	s, err := v.after(ctx, nil)
	if err != nil {
		return value, err
	}
	return s.value, s.err
}

// Updates yields what Get would return, now and after each change, until ctx
// ends or the View or its session is closed. A slow loop skips to the latest.
func (v *View[T]) Updates(ctx context.Context) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for s, err := v.after(ctx, nil); err == nil && ctx.Err() == nil && yield(s.value, s.err); {
			s, err = v.after(ctx, s)
		}
	}
}

// Close stops the loading. Release then runs on the session's goroutine, after
// any load that is under way.
func (v *View[T]) Close(release func()) {
	v.Stop()
	v.cancel(ErrClosed)
	v.session.Background(func(*session.Conn) error {
		release()
		return nil
	})
}
