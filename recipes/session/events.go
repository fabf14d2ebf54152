package session

import (
	"slices"

	"github.com/go-zookeeper/zk"
)

// State is what became of the connection.
type State uint8

// The states.
const (
	// Disconnected: the ZooKeeper session may live on, or may have expired unseen.
	Disconnected State = iota
	// Connected: to the same ZooKeeper session as before, or to a new one.
	Connected
	// Expired: the ephemeral nodes and watches are gone. A new session follows.
	Expired
	// AuthFailed: the credentials were refused, and every call fails from now on.
	AuthFailed
)

func (s State) String() string {
	return [...]string{"disconnected", "connected", "expired", "auth failed"}[s]
}

// Event is a change of State.
type Event struct {
	State State
	// ID is the ZooKeeper session that the event is about.
	ID int64
}

// State returns the latest event's state.
func (s *Session) State() State {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last.State
}

// ID returns the id of the latest ZooKeeper session, or 0 before the first. To
// know which session a request runs in, use Conn.ID.
func (s *Session) ID() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last.ID
}

// Subscribe calls f with every later event, in order, until stop is called. F
// must not block: it may call Background, but not Do or Close.
func (s *Session) Subscribe(f func(Event)) (stop func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners = append(s.listeners, &f)
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.listeners = slices.DeleteFunc(s.listeners, func(l *func(Event)) bool { return l == &f })
	}
}

func (s *Session) emit(ev Event) {
	s.mu.Lock()
	if s.last.State == AuthFailed {
		s.mu.Unlock()
		return
	}
	s.last = ev
	listeners := slices.Clone(s.listeners)
	s.mu.Unlock()
	for _, f := range listeners {
		(*f)(ev)
	}
}

// observe is the client's event callback.
func (s *Session) observe(ev zk.Event) {
	switch {
	case ev.Type == zk.EventNotWatching:
		// These come in map order; expiry has fired the watches already.
	case ev.Type != zk.EventSession:
		s.watches.fire(ev)
	case ev.State == zk.StateHasSession:
		<-s.opened
		id := s.client.SessionID()
		s.mu.Lock()
		s.dialed.id.Store(id)
		s.link = s.dialed
		s.mu.Unlock()
		s.emit(Event{Connected, id})
		s.wake()
	case ev.State == zk.StateExpired:
		s.emit(Event{Expired, s.ID()})
		s.watches.fireAll()
	case ev.State == zk.StateDisconnected:
		s.hangUp()
		if s.State() == Connected {
			s.emit(Event{Disconnected, s.ID()})
		}
	}
}
