package nemesis

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/history"
)

// Stage is the clients of a run, and what can be done to them.
type Stage interface {
	// Up reports whether the client has a running instance.
	Up(client int) bool
	// Server returns the server that the client last connected to, or 0.
	Server(client int) int
	Record(history.Event)

	Pause(client int) (resume func())
	Crash(client int) (restart func())
	Refuse(client int) (accept func())
	CutRegistry(client int) (mend func())
	// Occupy makes the client's guarded work last.
	Occupy(client int) (letGo func())
	// SessionEnd is closed when the client's session has ended; nil if it has none.
	SessionEnd(client int) <-chan struct{}
	KillSession(ctx context.Context, client int) bool
}

// Director carries out a plan.
type Director struct {
	plan    Plan
	cluster cluster.Cluster
	stage   Stage
	// services are what a client dials: the servers, and any document store.
	services []cluster.Node
	moments  map[string]cluster.Moment

	// waiting is len(armed), for the many moments that nothing waits for.
	waiting atomic.Int32
	mu      sync.Mutex
	armed   []*strike
	// out has the servers that are dead or frozen.
	out map[int]bool
}

// NewDirector returns the director of a plan that has passed Check. Documents
// says that the clients talk to the document store.
func NewDirector(plan Plan, c cluster.Cluster, stage Stage, documents bool) *Director {
	d := &Director{plan: plan, cluster: c, stage: stage, moments: moments(), out: map[int]bool{}}
	d.services = nodes(d.servers())
	if documents {
		d.services = append(d.services, cluster.DocStore())
	}
	return d
}

// Run returns when the plan's duration is over and every fault is undone.
func (d *Director) Run(ctx context.Context) error {
	start := time.Now()
	faults, ctx := errgroup.WithContext(ctx)
	order := make([]int, len(d.plan.Faults))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(d.plan.Faults[a].At, d.plan.Faults[b].At) })
	var due time.Duration
	for _, i := range order {
		s := &strike{Director: d, Fault: d.plan.Faults[i], ctx: ctx, number: i + 1}
		// Plans are in round milliseconds. A few microseconds of the fault's own
		// keep its timers from tying with any other.
		due = max(s.At.D()+time.Duration(s.luck()%9973)*10+1, due+1009)
		if !sleep(ctx, due-time.Since(start), nil) {
			break
		}
		faults.Go(func() error {
			if err := s.run(); err != nil {
				return fmt.Errorf("fault %d (%s): %w", s.number, s.Kind, err)
			}
			return nil
		})
	}
	sleep(ctx, d.plan.Options.Duration.D()+331*time.Microsecond+7-time.Since(start), nil)
	interrupted := ctx.Err()
	return cmp.Or(faults.Wait(), interrupted)
}

// Reach lets the first fault that waits for this moment strike, before the
// client goes on.
func (d *Director) Reach(client int, m cluster.Moment) cluster.Blow {
	if d.waiting.Load() == 0 {
		return cluster.Spare
	}
	s := d.disarm(func(s *strike) bool {
		n := s.Client.Number()
		return s.awaited.After == m.After && s.awaited.Ops&m.Ops != 0 && (n == 0 || n == client)
	})
	if s == nil {
		return cluster.Spare
	}
	defer close(s.struck)
	s.onCue = true
	if s.land(client); s.effect == nil {
		return cluster.Spare
	}
	return s.effect.blow
}

func (d *Director) arm(s *strike) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.armed = append(d.armed, s)
	d.waiting.Add(1)
}

func (d *Director) disarm(match func(*strike) bool) *strike {
	d.mu.Lock()
	defer d.mu.Unlock()
	i := slices.IndexFunc(d.armed, match)
	if i < 0 {
		return nil
	}
	s := d.armed[i]
	d.armed = slices.Delete(d.armed, i, i+1)
	d.waiting.Add(-1)
	return s
}

// strike is one fault as it is carried out.
type strike struct {
	*Director
	Fault
	ctx    context.Context
	number int

	awaited cluster.Moment
	// struck is closed when Reach has landed the fault.
	struck chan struct{}
	// onCue says that the moment came, rather than the end of the window.
	onCue bool
	// client is the one struck, or whose moment or server it was.
	client int
	effect *effect
	err    error
}

// effect is what a fault has done.
type effect struct {
	// note and ended say in a clause what happened, and how it ended.
	note, ended string
	// onServers says that the client, if any, only gave the cue.
	onServers bool
	// blow is for the connection on which the moment came.
	blow cluster.Blow
	// undo is empty for a fault that has no duration.
	undo []cluster.Undo
	// until, if it is closed, ends the fault early.
	until <-chan struct{}
	// later, if set, is the work of a fault that must not hold up the client.
	// It reports whether it took effect.
	later func() bool
}

func (s *strike) run() error {
	if s.moment() != "" {
		s.awaited, s.struck = s.moments[s.moment()], make(chan struct{})
		s.arm(s)
		sleep(s.ctx, s.window(), s.struck)
	}
	if s.struck != nil && s.disarm(func(armed *strike) bool { return armed == s }) == nil {
		<-s.struck
	} else if s.ctx.Err() == nil {
		s.land(cmp.Or(s.Client.Number(), 1+s.luck()%s.plan.Options.Clients))
	}
	e := s.effect
	switch {
	case e == nil:
	case e.later != nil:
		if e.later() {
			s.record(history.FaultOnce, e.note)
		}
	case len(e.undo) > 0:
		sleep(s.ctx, s.For.D(), e.until)
		s.stepAside()
		s.record(history.FaultStop, e.ended)
		for _, undo := range e.undo {
			s.err = cmp.Or(s.err, undo(s.ctx))
		}
	}
	return s.err
}

// stepAside moves on to an instant of the fault's own. Whoever woke it is still
// at work at this one, and may have woken other faults too.
func (s *strike) stepAside() bool { return sleep(s.ctx, 1013+time.Duration(s.number), nil) }

// land brings the fault about, and records it if it took effect.
func (s *strike) land(client int) {
	s.client = client
	e, err := s.Kind.spec().strike(s)
	if s.err = err; e == nil || err != nil {
		return
	}
	if s.Busy && s.onCue {
		e.undo = append(e.undo, always(s.stage.Occupy(client)))
	}
	switch s.effect = e; {
	case e.later != nil:
	case len(e.undo) > 0:
		s.record(history.FaultStart, e.note)
	default:
		s.record(history.FaultOnce, e.note)
	}
}

func (s *strike) record(phase history.Value, note string) {
	e := history.Event{Process: history.Nemesis, F: string(s.Kind), Key: strconv.Itoa(s.number), Value: phase, Note: note}
	if e.OnServers = s.effect.onServers; !e.OnServers || s.Server == Own {
		e.Client = int32(s.client)
	}
	if s.onCue && phase != history.FaultStop {
		e.Path = s.moment()
	}
	s.stage.Record(e)
}

// luck settles what the plan leaves open. It comes from the fault alone, so
// that removing another changes nothing.
func (f Fault) luck() int { return int(f.At.D()/time.Millisecond) + 31*len(f.Kind) }

// sleep waits for d, or until early is closed. It reports whether ctx lives on.
func sleep(ctx context.Context, d time.Duration, early <-chan struct{}) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-early:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

func always(undo func()) cluster.Undo {
	return func(context.Context) error {
		undo()
		return nil
	}
}
