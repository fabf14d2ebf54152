package link

import (
	"sync"
	"sync/atomic"
	"time"
)

// gate freezes the goroutines of a paused client as they come to it.
type gate struct {
	shut    atomic.Int32 // pauses in force
	mu      sync.Mutex
	waiting []chan time.Duration
}

// wakeGap separates the goroutines that a gate lets go, so that their order
// does not depend on the scheduler.
const wakeGap = 1013 * time.Nanosecond

// ioLag lets a resumed client's work run before its connections notice what
// happened meanwhile: the race that a process loses after a long collection.
const ioLag = 3*time.Millisecond + 7

// pass returns when the gate is open; lag later, if it had to wait.
func (g *gate) pass(lag time.Duration) {
	for g.shut.Load() > 0 {
		wake := make(chan time.Duration, 1)
		g.mu.Lock()
		if g.shut.Load() <= 0 {
			g.mu.Unlock()
			return
		}
		g.waiting = append(g.waiting, wake)
		g.mu.Unlock()
		time.Sleep(<-wake + lag)
	}
}

// release takes back n pauses, and reports whether the gate is now open.
func (g *gate) release(n int32) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.shut.Add(-n) > 0 {
		return false
	}
	for i, wake := range g.waiting {
		wake <- time.Duration(i+1) * wakeGap
	}
	g.waiting = nil
	return true
}
