package workloads

import (
	"sync"

	"github.com/zkhavoc/zkhavoc/checker/lock"
	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/history"
)

// Watcher records what the ensemble commits, and keeps the little of it that a
// run needs while it is going on.
type Watcher struct {
	recorder *history.Recorder

	mu sync.Mutex
	// ends has a channel for each session that is awaited, and nil for each
	// that has ended.
	ends map[int64]chan struct{}
	// passing holds the ephemeral and sequential nodes that exist.
	passing map[string]cluster.Fact
}

// NewWatcher returns a Watcher that records to r.
func NewWatcher(r *history.Recorder) *Watcher {
	return &Watcher{recorder: r, ends: map[int64]chan struct{}{}, passing: map[string]cluster.Fact{}}
}

// Observe is the function for cluster.Config.
func (w *Watcher) Observe(f cluster.Fact) {
	e := history.Event{Process: history.Observer, Zxid: f.Zxid, Session: f.Session, Path: f.Path}
	w.mu.Lock()
	defer w.mu.Unlock()
	switch f.Kind {
	case cluster.Created:
		if e.F = history.FactCreate; f.Ephemeral {
			e.Value = history.Ephemeral
		}
		if f.Ephemeral || history.Sequential(f.Path) {
			w.passing[f.Path] = f
		}
	case cluster.Deleted:
		e.F = history.FactDelete
		delete(w.passing, f.Path)
	case cluster.Updated:
		e.F, e.Version, e.HasVersion = history.FactSet, int64(f.Version), true
	case cluster.SessionEnded:
		e.F = history.FactSessionEnd
		defer w.endSession(f.Session)
	case cluster.Elected:
		// An epoch's first zxid is no transaction, and may never be committed.
		e.F, e.Value, e.Zxid = history.FactLeader, history.Int(int64(f.Server)), 0
	case cluster.Missed:
		e.F = history.FactGap
	}
	w.recorder.Add(e)
}

func (w *Watcher) endSession(session int64) {
	for path, node := range w.passing {
		if node.Ephemeral && node.Session == session {
			delete(w.passing, path)
		}
	}
	if end := w.ends[session]; end != nil {
		close(end)
	}
	w.ends[session] = nil
}

func (w *Watcher) sessionEnd(session int64) <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if _, known := w.ends[session]; !known {
		w.ends[session] = make(chan struct{})
	}
	return w.ends[session]
}

// Drained reports whether no ephemeral or sequential node is left at or below
// a path.
func (s *Stage) Drained(within string) bool {
	s.watcher.mu.Lock()
	defer s.watcher.mu.Unlock()
	for path := range s.watcher.passing {
		if lock.Inside(path, within) {
			return false
		}
	}
	return true
}
