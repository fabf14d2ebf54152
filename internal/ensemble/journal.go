package ensemble

import (
	"sync"

	"github.com/zkhavoc/zkhavoc/cluster"
)

// journal passes the observer's facts on to the run's body, leaving out the
// ends of the harness's own sessions.
type journal struct {
	mu       sync.Mutex
	observe  func(cluster.Fact)
	election cluster.Fact
	// A session can be closed twice, as when it expires while it is closing.
	ended map[int64]bool
	own   map[int64]chan struct{}
}

func newJournal() *journal {
	return &journal{ended: map[int64]bool{}, own: map[int64]chan struct{}{}}
}

func (j *journal) record(f cluster.Fact) {
	j.mu.Lock()
	defer j.mu.Unlock()
	switch f.Kind {
	case cluster.Elected:
		j.election = f
	case cluster.SessionEnded:
		if j.ended[f.Session] {
			return
		}
		j.ended[f.Session] = true
		if seen, ok := j.own[f.Session]; ok {
			close(seen)
			return
		}
	}
	if j.observe != nil {
		j.observe(f)
	}
}

// tell sends all later facts to observe, which may be nil, after the election in force.
func (j *journal) tell(observe func(cluster.Fact)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.observe = observe; observe != nil {
		observe(j.election)
	}
}

func (j *journal) lastElection() cluster.Fact {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.election
}

// claim marks a session as the harness's. The channel is closed at its end.
func (j *journal) claim(session int64) <-chan struct{} {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.own[session] = make(chan struct{})
	return j.own[session]
}
