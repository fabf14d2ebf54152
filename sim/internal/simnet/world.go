// Package simnet is the simulator's clock and network: a queue of events, links
// that can be held, delayed and reset, and the connections by which ordinary
// goroutines reach what runs inside.
//
// There are two sides. Inside, servers are callbacks that one goroutine runs in
// order of time. Outside, clients are goroutines on the time package's clock.
// Whatever leaves the inside takes at least the time called transit to arrive,
// so the inside may lag by that much and catch up in batches, with no timer or
// goroutine switch for each event.
//
// Under virtual time, every arrival outside has an instant to itself, and no
// latency depends on the order in which goroutines ran within an instant.
package simnet

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
)

const (
	// transit is the time from a server's answer to the client's having it.
	transit = 400*time.Microsecond + 1
	// reportWithin is how long a report waits for an arrival to go with.
	reportWithin = 5 * transit
	never        = time.Duration(math.MaxInt64)
)

// ErrOver is what the outside gets once the World is closed.
var ErrOver = errors.New("the simulated cluster has been shut down")

// World is a network and its clock. Start, Close, Do, Ask, Dial and Idle are for
// the outside; its other methods are for callbacks, and for use before Start.
type World struct {
	dice Dice

	mu     sync.Mutex
	now    time.Duration
	events agenda
	hosts  map[cluster.Node]*host
	links  map[cluster.Link]*link
	// stalled holds the pipes that wait for a fault to end.
	stalled []stalledPipe
	conns   []*conn

	// origin is the outside's time when the inside's was 0.
	origin time.Time
	timer  *time.Timer
	alarm  time.Duration
	// leaving is what is on its way outside, in order of arrival.
	leaving     fifo[arrival]
	lastArrival time.Duration
	// report is to be called by reportBy.
	report      func()
	reportBy    time.Duration
	lastUse     time.Duration
	closed      bool
	over, ended chan struct{}
}

// arrival is n bytes or a signal for a connection, or else an answer to Ask.
type arrival struct {
	at     time.Duration
	to     *conn
	n      int
	answer chan struct{}
}

// New returns a World whose every latency follows from the seed.
func New(seed uint64) *World {
	return &World{
		dice: Dice(seed).Fork(0), alarm: never, reportBy: never,
		hosts: map[cluster.Node]*host{}, links: map[cluster.Link]*link{},
		over: make(chan struct{}), ended: make(chan struct{}),
	}
}

// Dice returns the root of the World's randomness.
func (w *World) Dice() Dice { return w.dice }

// Now returns the time of the event in hand.
func (w *World) Now() time.Duration { return w.now }

// UnixMilli returns Now as servers write it in a node's metadata.
func (w *World) UnixMilli() int64 { return w.origin.Add(w.now).UnixMilli() }

type callback func()

func (f callback) fire() { f() }

// After calls f when d has passed.
func (w *World) After(d time.Duration, f func()) { w.events.add(w.now+d, callback(f)) }

// Step runs the next event, and reports whether there was one.
func (w *World) Step() bool {
	if w.events.next() == never {
		return false
	}
	e := w.events.take()
	w.now = e.at
	e.target.fire()
	return true
}

// Report has f called before anything more arrives outside, and soon in any case.
// Unlike a callback, f may touch the outside. A later call replaces it.
func (w *World) Report(f func()) { w.report, w.reportBy = f, min(w.reportBy, w.now+reportWithin) }

func (w *World) makeReport() {
	if w.reportBy != never {
		w.reportBy = never
		w.report()
	}
}

// Start ties the inside to the outside's clock from here on. Quiesce must return
// when every other goroutine has done what it can at the present instant; on the
// real clock it does nothing.
func (w *World) Start(quiesce func()) {
	w.makeReport()
	w.origin, w.lastUse = time.Now().Add(-w.now), w.now
	w.timer = time.NewTimer(0)
	w.alarm = w.now
	go func() {
		defer close(w.ended)
		for nap, open := time.Duration(0), true; open; nap, open = w.catchUp(quiesce) {
			if nap > 0 {
				time.Sleep(nap)
			} else {
				<-w.timer.C
			}
		}
	}()
}

func (w *World) outsideNow() time.Duration { return time.Since(w.origin) }

// catchUp runs what is due. If more is due within transit, nothing from outside
// can come before it, and catchUp returns the time until then: a plain sleep is
// cheaper than the timer that others can move.
func (w *World) catchUp(quiesce func()) (nap time.Duration, open bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := w.outsideNow()
	// Nearly half the time nothing gets outside, and so nobody need be waited for.
	if w.runUntil(now); w.dueOutside() <= now {
		w.mu.Unlock()
		quiesce()
		w.mu.Lock()
		w.runUntil(now)
		w.deliver(now)
	}
	if w.closed {
		return 0, false
	}
	if w.alarm = w.due(); w.alarm-now <= transit {
		return w.alarm - now, true
	}
	w.timer.Reset(w.alarm - now)
	return 0, true
}

func (w *World) runUntil(t time.Duration) {
	for !w.closed && w.events.next() <= t {
		w.Step()
	}
}

func (w *World) deliver(now time.Duration) {
	w.makeReport()
	for w.leaving.len() > 0 && w.leaving.first().at <= now {
		if a := w.leaving.pop(); a.to != nil {
			a.to.arrive(a.n)
		} else {
			close(a.answer)
		}
	}
}

// dueOutside returns when the next thing that has already left is due outside.
func (w *World) dueOutside() time.Duration {
	if w.leaving.len() > 0 {
		return min(w.reportBy, w.leaving.first().at)
	}
	return w.reportBy
}

// due returns when the next thing could be due outside.
func (w *World) due() time.Duration {
	return min(min(w.events.next(), never-transit)+transit, w.dueOutside())
}

// setAlarm makes sure of catching up before anything is due outside.
func (w *World) setAlarm(now time.Duration) {
	if due := w.due(); due < w.alarm {
		w.alarm = due
		w.timer.Reset(due - now)
	}
}

// leave sends something outside, to arrive at an instant of its own.
func (w *World) leave(a arrival) {
	if a.at = w.now + transit; a.at <= w.lastArrival {
		a.at = w.lastArrival + w.dice.At(w.lastArrival).Between(time.Microsecond, 9*time.Microsecond)
	}
	w.lastArrival = a.at
	w.leaving.push(a)
}

// Do has f called inside, at the present time. It does not wait.
func (w *World) Do(f func()) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return ErrOver
	}
	w.lastUse = w.outsideNow()
	w.events.add(w.lastUse, callback(f))
	w.setAlarm(w.lastUse)
	return nil
}

// Ask has f called inside, and waits for the answer that it gives, then or later.
func Ask[T any](ctx context.Context, w *World, f func(answer func(T, error))) (T, error) {
	var (
		value, none T
		failure     error
	)
	answered := make(chan struct{})
	err := w.Do(func() {
		f(func(v T, err error) {
			value, failure = v, err
			w.leave(arrival{answer: answered})
		})
	})
	if err != nil {
		return none, err
	}
	select {
	case <-answered:
		return value, failure
	case <-w.over:
		return none, ErrOver
	case <-ctx.Done():
		return none, context.Cause(ctx)
	}
}

// Used notes that a client has asked for something, which a ping is not.
func (w *World) Used() { w.lastUse = max(w.lastUse, w.now) }

// Idle returns the time since Used or Do was last called.
func (w *World) Idle() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.outsideNow() - w.lastUse
}

// Close breaks every connection, and returns when no callback will run again.
func (w *World) Close() {
	w.mu.Lock()
	if !w.closed {
		w.closed = true
		w.makeReport()
		close(w.over)
		for w.leaving.len() > 0 {
			if a := w.leaving.pop(); a.to != nil {
				a.to.arrive(broken)
			}
		}
		for _, c := range w.conns {
			c.arrive(broken)
		}
		w.timer.Reset(0)
	}
	w.mu.Unlock()
	<-w.ended
}
