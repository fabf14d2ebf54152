package workloads

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/link"
	"github.com/zkhavoc/zkhavoc/internal/stacks"
)

// Setting is what a plan tells a workload.
type Setting struct {
	Seed    uint64
	Options history.Options
	// Sequence, if not 0, is where PresetSequence sets a counter.
	Sequence int32
}

// Director brings faults upon a stage.
type Director interface {
	// Run returns when the time under faults is over and every fault is undone.
	Run(ctx context.Context) error
	// Reach is told of each moment, before the client goes past it.
	Reach(client int, m cluster.Moment) cluster.Blow
}

// Stage is one run of a workload: its clients, and its phases.
type Stage struct {
	Setting

	workload *Workload
	script   Script
	cluster  cluster.Cluster
	recorder *history.Recorder
	watcher  *Watcher
	director Director
	registry serviceRegistry

	// ctx ends the clients. linkCtx outlasts it, so that they can close their sessions.
	ctx, linkCtx context.Context
	abort        context.CancelCauseFunc
	running      sync.WaitGroup
	healed       atomic.Bool
	done         atomic.Int32

	mu sync.Mutex
	// clients holds the latest instance of each client, the admin first.
	clients []*Client
	// retired counts the requests of earlier instances.
	retired int
}

// NewStage prepares a run. The watcher must be the cluster's observer.
func NewStage(w *Workload, setting Setting, c cluster.Cluster, watcher *Watcher) *Stage {
	return &Stage{
		Setting: setting, workload: w, cluster: c, recorder: watcher.recorder, watcher: watcher,
		clients: make([]*Client, setting.Options.Clients+1),
	}
}

// errOver ends the clients of a run that went to its end.
var errOver = errors.New("the run is over")

// Play runs the workload under the director's faults and through the healed
// phase, and returns the number of requests that the clients made.
func (s *Stage) Play(ctx context.Context, director Director) (requests int, err error) {
	s.recorder.Start()
	s.director, s.linkCtx = director, ctx
	s.ctx, s.abort = context.WithCancelCause(ctx)
	s.script = s.workload.Script(s)
	err = s.guard(s.phases)
	if cause := context.Cause(s.ctx); cause != nil {
		err = cause
	}
	requests = s.requests()
	_, _ = s.recorder.Close() // The recorder's owner gets the same error.
	s.abort(errOver)
	s.dismiss()
	return requests, err
}

func (s *Stage) phases() error {
	admin := s.newInstance(cluster.Admin)
	if s.script.Setup != nil {
		if err := s.script.Setup(s.ctx, admin); err != nil {
			return fmt.Errorf("set up %s: %w", s.workload.Name, err)
		}
	}
	for id := 1; id <= s.Options.Clients; id++ {
		s.start(id)
	}
	if err := s.ready(); err != nil {
		return err
	}
	if err := s.director.Run(s.ctx); err != nil {
		return err
	}
	if err := s.cluster.Settle(s.ctx); err != nil {
		return fmt.Errorf("the ensemble did not recover from the faults: %w", err)
	}
	if err := s.ready(); err != nil {
		return err
	}
	s.recorder.Add(history.Event{Process: history.Harness, F: history.FactHeal, Value: history.Int(int64(s.workload.Bound(s.Options)))})
	s.healed.Store(true)
	s.Await(s.AllDone)
	if s.script.Finish != nil && s.ctx.Err() == nil {
		if err := s.script.Finish(s.ctx, admin); err != nil {
			return fmt.Errorf("read the final state of %s: %w", s.workload.Name, err)
		}
	}
	if err := s.ctx.Err(); err != nil {
		return err
	}
	s.recorder.Add(history.Event{Process: history.Harness, F: history.FactEnd})
	return s.cluster.Settle(s.ctx)
}

func (s *Stage) ready() error {
	if s.script.Ready == nil {
		return nil
	}
	return s.script.Ready(s.ctx)
}

// Await polls until settled reports true, which it returns, or until the
// workload's bound has passed. What the last poll saw is what to record.
func (s *Stage) Await(settled func() bool) bool {
	deadline := time.Now().Add(s.workload.Bound(s.Options))
	for wait := 50*time.Millisecond + 131; !settled(); wait = min(wait+wait/4, time.Second+131) {
		if s.ctx.Err() != nil || !time.Now().Before(deadline) {
			return false
		}
		time.Sleep(wait)
	}
	return true
}

// AllDone reports whether every client has finished its last work.
func (s *Stage) AllDone() bool { return int(s.done.Load()) == s.Options.Clients }

// Now returns the time since the run began.
func (s *Stage) Now() time.Duration { return s.recorder.Now() }

// PresetSequence moves the sequence counter of an existing node to where the
// plan wants it, if anywhere.
func (s *Stage) PresetSequence(ctx context.Context, path string) error {
	if s.Sequence == 0 {
		return nil
	}
	sequencer, ok := s.cluster.(cluster.Sequencer)
	if !ok {
		return errors.New(`only the simulator can preset a sequence counter: remove "sequence" from the plan, or use --backend sim`)
	}
	return sequencer.SetSequence(ctx, path, s.Sequence)
}

func (s *Stage) newInstance(id int) *Client {
	c := &Client{ID: id, stage: s}
	c.ctx, c.cancel = context.WithCancel(s.ctx)
	c.link = link.New(s.cluster, id, c.record, func(m cluster.Moment) cluster.Blow { return s.reach(c, m) })
	s.mu.Lock()
	defer s.mu.Unlock()
	if old := s.clients[id]; old != nil {
		c.Instance = old.Instance + 1
		s.retired += old.link.Seen().Requests
	}
	c.Process = c.NewProcess()
	s.clients[id] = c
	return c
}

func (s *Stage) start(id int) {
	c := s.newInstance(id)
	s.spawn(func() error {
		if !c.Sleep(c.Between(time.Microsecond, 5*time.Millisecond)) {
			return nil
		}
		err := s.script.Client(c.ctx, c)
		if err != nil && c.ctx.Err() == nil {
			return fmt.Errorf("client %d: %w", id, err)
		}
		return nil
	})
}

func (s *Stage) client(id int) *Client {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.clients[id]
}

func (s *Stage) reach(c *Client, m cluster.Moment) cluster.Blow {
	if c.ID == cluster.Admin || c.link.Paused() || c.ctx.Err() != nil {
		return cluster.Spare
	}
	return s.director.Reach(c.ID, m)
}

// Abort ends the run as a failure of the harness.
func (s *Stage) Abort(err error) { s.abort(err) }

// spawn runs f on a goroutine whose error or panic aborts the run.
func (s *Stage) spawn(f func() error) {
	s.running.Go(func() {
		if err := s.guard(f); err != nil {
			s.abort(err)
		}
	})
}

func (s *Stage) guard(f func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic at %s: %v", stacks.PanicSite(string(debug.Stack())), p)
		}
	}()
	return f()
}

func (s *Stage) requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	n := s.retired
	for _, c := range s.clients[1:] {
		if c != nil {
			n += c.link.Seen().Requests
		}
	}
	return n
}

// dismiss gives the clients a moment to close their sessions, and then cuts off
// any that are left. One that still runs is the backend's to report.
func (s *Stage) dismiss() {
	gone := make(chan struct{})
	go func() {
		s.running.Wait()
		close(gone)
	}()
	for range 2 {
		select {
		case <-gone:
		case <-time.After(3 * time.Second):
		}
		for id := range s.clients {
			if c := s.client(id); c != nil {
				c.crash()
			}
		}
	}
}
