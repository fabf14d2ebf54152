package history

import (
	"sync"
	"time"
)

// Recorder builds a history as it happens. It is safe for concurrent use.
type Recorder struct {
	mu      sync.Mutex
	start   time.Time
	history History
	out     *Writer
	eager   bool
	err     error
	// ended is set by FactEnd, after which only the observer may catch up.
	ended, closed bool
}

// NewRecorder returns a Recorder whose clock stands at 0. Events also go to out,
// if it is not nil: one by one if eager, so that a killed run loses nothing, or
// else in batches.
func NewRecorder(header *Header, out *Writer, eager bool) *Recorder {
	return &Recorder{history: History{Header: header, Events: make([]Event, 0, 1<<13)}, out: out, eager: eager}
}

// Start starts the run's clock. Call it where the run's time passes, which may
// be virtual, and before Now.
func (r *Recorder) Start() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.start = time.Now()
}

// Now returns the time since the run began.
func (r *Recorder) Now() time.Duration { return time.Since(r.start) }

// Add stamps e with the time and appends it.
func (r *Recorder) Add(e Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed || r.ended && e.Process != Observer {
		return
	}
	r.ended = r.ended || e.Is(Harness, FactEnd)
	if !r.start.IsZero() {
		e.Time = r.Now()
	}
	if !e.Process.IsClient() {
		e.Type = Info
	}
	r.history.Events = append(r.history.Events, e)
	if r.out != nil && r.err == nil {
		if r.err = r.out.Write(&e); r.err == nil && r.eager {
			r.err = r.out.Flush()
		}
	}
}

// Close ends the recording. It returns the history even if writing it failed.
func (r *Recorder) Close() (*History, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.closed && r.out != nil && r.err == nil {
		r.err = r.out.Flush()
	}
	r.closed = true
	return &r.history, r.err
}
