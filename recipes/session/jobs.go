package session

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// settle is a pause too short to matter on a real clock. On a virtual one it
// lets every goroutine that is runnable now go first.
const settle = 137 * time.Nanosecond

type job struct {
	ctx context.Context
	run func(*Conn) error
	// done is closed after err is set. It is nil for background work.
	done chan struct{}
	err  error
}

// Do waits for its turn and for a connection, and runs f once, on the Session's
// goroutine. F should only make requests: while it runs nothing else does, so it
// must not wait for a watch, nor call Do or Close.
//
// If ctx ends while f runs, Do returns at once with an unknown outcome, and f's
// further requests fail. F may then still be running, so use Call to get results
// out of it.
func (s *Session) Do(ctx context.Context, f func(*Conn) error) error {
	if err := s.ended(ctx); err != nil {
		return err
	}
	j := &job{ctx: ctx, run: f, done: make(chan struct{})}
	s.submit(j)
	select {
	case <-j.done:
	case <-ctx.Done():
	case <-s.ctx.Done():
	}
	select {
	case <-j.done:
		return j.err
	default:
	}
	if s.withdraw(j) {
		return s.ended(ctx)
	}
	return fmt.Errorf("%w: %w", s.ended(ctx), ErrOutcomeUnknown)
}

// Call is Do for a function with a result. The result is zero after an error.
func Call[T any](ctx context.Context, s *Session, f func(*Conn) (T, error)) (T, error) {
	var result, zero T
	err := s.Do(ctx, func(c *Conn) (err error) {
		result, err = f(c)
		return err
	})
	if err != nil {
		return zero, err
	}
	return result, nil
}

// Background queues f like Do, and returns at once. While f fails with a
// Transient error it is run again on the next connection, ahead of all later
// work, until the Session is closed. Any other error is dropped.
func (s *Session) Background(f func(*Conn) error) {
	if s.ctx.Err() == nil {
		s.submit(&job{ctx: s.ctx, run: f})
	}
}

// Later is Background from inside a function, for tidying up after it. Whoever
// waits for that function hears of its result first.
func (c *Conn) Later(f func(*Conn) error) {
	c.session.Background(f)
	c.session.noteBacklog()
}

func (s *Session) ended(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return context.Cause(s.ctx)
}

func (s *Session) submit(j *job) {
	s.mu.Lock()
	s.jobs = append(s.jobs, j)
	s.mu.Unlock()
	s.wake()
}

// withdraw reports whether j had not started.
func (s *Session) withdraw(j *job) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.Index(s.jobs, j)
	if i >= 0 {
		s.jobs = slices.Delete(s.jobs, i, i+1)
	}
	return i >= 0
}

func (s *Session) wake() {
	select {
	case s.work <- struct{}{}:
	default:
	}
}

// serve runs the jobs. It is the only goroutine that makes requests.
func (s *Session) serve() {
	defer close(s.stopped)
	stop := context.AfterFunc(s.ctx, s.wake)
	defer stop()
	var current *link
	for s.ctx.Err() == nil {
		s.mu.Lock()
		l := s.link
		var j *job
		if l == current && l.up() && len(s.jobs) > 0 {
			j = s.jobs[0]
			s.jobs = slices.Delete(s.jobs, 0, 1)
			s.backlog = len(s.jobs) > 0
		}
		s.mu.Unlock()
		switch {
		case l != current:
			time.Sleep(settle) // the client restores its watches first
			current = l
		case j == nil:
			<-s.work
		default:
			if s.runJob(j, l); s.backlog {
				time.Sleep(settle) // whoever the job woke goes before the next job
			}
		}
	}
}

// noteBacklog is called as each reply arrives, before the job can have woken anyone
// who might add work: so what it sees does not depend on the scheduler.
func (s *Session) noteBacklog() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.backlog = len(s.jobs) > 0
}

func (s *Session) runJob(j *job, l *link) {
	j.err = j.run(&Conn{session: s, link: l, ctx: j.ctx})
	switch {
	case j.done != nil:
		close(j.done)
	case Transient(j.err):
		_ = l.Close() // so that the next run is on a new connection, whatever f meant
		s.mu.Lock()
		s.jobs = slices.Insert(s.jobs, 0, j)
		s.mu.Unlock()
	}
}
