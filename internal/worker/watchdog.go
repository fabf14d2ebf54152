package worker

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/stacks"
)

// watched is a backend whose virtual clock can be watched from outside.
type watched struct {
	cluster.Backend
	// beats counts virtual seconds, and is 0 between runs.
	beats atomic.Int64
}

func (w *watched) Run(ctx context.Context, cfg cluster.Config, body func(context.Context, cluster.Cluster) error) error {
	w.beats.Store(1)
	defer w.beats.Store(0)
	return w.Backend.Run(ctx, cfg, func(ctx context.Context, c cluster.Cluster) error {
		const beat = time.Second + 3
		var heart *time.Timer
		var over atomic.Bool
		ready := make(chan struct{})
		heart = time.AfterFunc(beat, func() {
			if <-ready; !over.Load() {
				w.beats.Add(1)
				heart.Reset(beat)
			}
		})
		close(ready)
		defer heart.Stop()
		defer over.Store(true)
		return body(ctx, c)
	})
}

// The watchdog counts its own looks rather than time, so that a machine that is
// suspended or overloaded raises no alarm.
const (
	lookEvery = 100 * time.Millisecond
	// lockedLooks is how long everything may wait for a mutex, and busyLooks how
	// long a run may compute, or wait on the world, within one virtual second.
	lockedLooks = 5
	busyLooks   = 100
)

// watch calls alarm if the clock stands still, until stop is called.
func (w *watched) watch(alarm func(error)) (stop func()) {
	stopped := make(chan struct{})
	go func() {
		looks := time.NewTicker(lookEvery)
		defer looks.Stop()
		for last, still := int64(0), 0; ; still++ {
			select {
			case <-stopped:
				return
			case <-looks.C:
			}
			if now := w.beats.Load(); now != last || now == 0 {
				last, still = now, 0
			}
			if still > 0 && still%lockedLooks == 0 {
				dump := make([]byte, 4<<20)
				if err := diagnose(string(dump[:runtime.Stack(dump, true)]), still >= busyLooks); err != nil {
					alarm(err)
				}
			}
		}
	}()
	return func() { close(stopped) }
}

// diagnose finds the goroutine that keeps the clock from moving. Unless it is
// overdue, a run in which anything is still going on gets more time.
func diagnose(dump string, overdue bool) error {
	var locked, busy string
	for stack := range strings.SplitSeq(dump, "\n\n") {
		state, _, _ := strings.Cut(stack, "\n")
		switch {
		case !strings.Contains(state, "synctest bubble") || strings.Contains(state, "(durable)"):
		case strings.Contains(state, "Mutex"):
			locked = stack
		case busy == "" || strings.Contains(state, "[runn"):
			busy = stack
		}
	}
	switch {
	case locked != "" && (busy == "" || overdue):
		return fmt.Errorf("the virtual clock stopped: %s waits for a mutex that is held across a ZooKeeper call or a sleep, "+
			"and waiting for a mutex does not count as idle; guard such calls with a channel of capacity 1 instead, or run on real servers", stacks.Site(locked))
	case overdue:
		return fmt.Errorf("the virtual clock stopped: %s loops without sleeping, or waits for something outside the simulation, "+
			"such as a real socket or a channel made before the run; make it wait on a timer or on ZooKeeper, or run on real servers", stacks.Site(busy))
	}
	return nil
}
