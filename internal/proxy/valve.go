package proxy

import (
	"sync"
	"time"

	"github.com/Shopify/toxiproxy/v2/stream"
	"github.com/Shopify/toxiproxy/v2/toxics"
)

const (
	valveType = "valve"

	upstream   = "upstream"
	downstream = "downstream"

	// maxQueued is the number of chunks past which a sender feels backpressure.
	maxQueued = 1024
)

// Setting is the position of a valve. The zero value lets everything through.
type Setting struct {
	// Held stops data and closes.
	Held bool `json:"held"`
	// Delay is the time that data and closes spend in the valve.
	Delay time.Duration `json:"delay"`
	// Resets breaks all connections, held or not, whenever it changes.
	Resets int `json:"resets"`
}

// valve is the toxic behind every network fault. No stock toxic is a partition:
// they drop data or let closes through, and removing one can drop more. So a
// valve stays in place for the life of its route, and is turned.
type valve struct {
	mu      sync.Mutex
	setting Setting
	turned  chan struct{}
}

func (v *valve) turn(to Setting) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.setting = to
	if v.turned != nil {
		close(v.turned)
		v.turned = nil
	}
}

// watch returns the setting, and a channel that is closed when it changes.
func (v *valve) watch() (Setting, <-chan struct{}) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.turned == nil {
		v.turned = make(chan struct{})
	}
	return v.setting, v.turned
}

// flow is one direction of one connection.
type flow struct {
	resets int
	// queue ends with a chunk that has no data once the sender has closed.
	queue []*stream.StreamChunk
	ended bool
}

// NewState implements toxics.StatefulToxic.
func (v *valve) NewState() any {
	setting, _ := v.watch()
	return &flow{resets: setting.Resets}
}

// Pipe implements toxics.Toxic. It keeps reading while it holds, as the network
// would keep a packet whose sender has since gone.
func (v *valve) Pipe(stub *toxics.ToxicStub) {
	f := stub.State.(*flow)
	for {
		setting, turned := v.watch()
		if setting.Resets != f.resets {
			stub.Close()
			for range stub.Input { // Toxiproxy's reader blocks until it is drained.
			}
			return
		}
		var (
			in   <-chan *stream.StreamChunk
			out  chan<- *stream.StreamChunk
			next *stream.StreamChunk
			due  <-chan time.Time
		)
		if !f.ended && len(f.queue) < maxQueued {
			in = stub.Input
		}
		if !setting.Held && len(f.queue) > 0 {
			next = f.queue[0]
			switch wait := setting.Delay - time.Since(next.Timestamp); {
			case wait > 0:
				due = time.After(wait)
			case next.Data == nil:
				stub.Close()
				return
			default:
				out = stub.Output
			}
		}
		select {
		case chunk := <-in:
			if chunk == nil {
				chunk, f.ended = &stream.StreamChunk{Timestamp: time.Now()}, true
			}
			f.queue = append(f.queue, chunk)
		case out <- next:
			f.queue[0] = nil
			f.queue = f.queue[1:]
		case <-due:
		case <-turned:
		case <-stub.Interrupt:
			return
		}
	}
}
