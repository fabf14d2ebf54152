// Package link stands between one client and its connections, on every backend.
// It reads the frames that pass, to learn facts that no recipe has to volunteer
// and to announce the moments at which faults aim; and it does to a client what
// Go cannot do to a goroutine: freeze it, or cut it off for good.
//
// It lives in the harness's process rather than in the proxy, so that its facts
// share one clock and one order with the client's operations.
package link

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/history"
)

// ErrRefused is what dialing gives during an outage, or after a crash.
var ErrRefused = errors.New("connection refused")

// Filter carries the connections of one instance of a client.
type Filter struct {
	cluster cluster.Cluster
	client  int
	record  func(history.Event)
	reach   func(cluster.Moment) cluster.Blow
	gate    gate

	mu       sync.Mutex
	conns    []*conn
	refusals int
	severed  bool
	seen     Seen
	session  Session
	listed   map[listing]bool
}

// Seen is what a client has heard from ZooKeeper.
type Seen struct {
	// Session is the one in which the latest reply came.
	Session int64
	// Zxid is the highest in any reply.
	Zxid int64
	// Requests counts those sent, pings aside.
	Requests int

	// deleted is the path of a deletion notice that no reply has followed, and
	// deletedAfter the Zxid when it came.
	deleted      string
	deletedAfter int64
}

// Session is a ZooKeeper session as its handshake showed it.
type Session struct {
	ID       int64
	Server   int
	password []byte
}

type listing struct {
	session int64
	path    string
}

// New returns the filter for a client. It tells record of facts, and reach of
// each moment, on the goroutine that is moving the frame.
func New(c cluster.Cluster, client int, record func(history.Event), reach func(cluster.Moment) cluster.Blow) *Filter {
	return &Filter{cluster: c, client: client, record: record, reach: reach, listed: map[listing]bool{}}
}

// Dial connects the client to a server or to the document store.
func (f *Filter) Dial(ctx context.Context, to cluster.Node) (net.Conn, error) {
	f.gate.pass(ioLag)
	if f.refusing() {
		// A refusal takes a round trip; without one, a retry loop would stop the clock.
		time.Sleep(time.Millisecond + 17)
		return nil, ErrRefused
	}
	inner, err := f.cluster.Dial(ctx, f.client, to)
	f.gate.pass(ioLag)
	if err != nil {
		return nil, err
	}
	c := &conn{Conn: inner, filter: f, broken: make(chan struct{}), protocol: &document{}}
	if to.Role == cluster.ServerRole {
		c.protocol = &zookeeper{filter: f, server: to.ID}
	}
	f.mu.Lock()
	f.conns = append(f.conns, c)
	f.mu.Unlock()
	if f.refusing() {
		c.cut()
		return nil, ErrRefused
	}
	return c, nil
}

func (f *Filter) refusing() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.severed || f.refusals > 0
}

// Step returns when the client is not paused.
func (f *Filter) Step() { f.gate.pass(0) }

// Paused reports whether the client is frozen.
func (f *Filter) Paused() bool { return f.gate.shut.Load() > 0 }

// Pause freezes the client: nothing leaves it, and nothing reaches it, not even
// a timeout.
func (f *Filter) Pause() (resume func()) {
	f.gate.shut.Add(1)
	return func() {
		if f.gate.release(1) {
			for _, c := range f.open() {
				c.flush()
			}
		}
	}
}

// Refuse makes every server refuse the client's new connections.
func (f *Filter) Refuse() (accept func()) {
	add := func(n int) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.refusals += n
	}
	add(1)
	return func() { add(-1) }
}

// Sever closes the client's connections and refuses all later ones, as when its
// process has died. What it had not yet sent is lost.
func (f *Filter) Sever() {
	f.mu.Lock()
	f.severed = true
	f.mu.Unlock()
	for _, c := range f.open() {
		c.cut()
	}
	f.gate.release(1 << 20)
}

func (f *Filter) open() []*conn {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.conns)
}

func (f *Filter) forget(c *conn) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.conns = slices.DeleteFunc(f.conns, func(other *conn) bool { return other == c })
}

// Seen returns what the client has heard so far.
func (f *Filter) Seen() Seen {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.seen
}

// Notice returns the fact that the last thing heard was a node's deletion.
func (s Seen) Notice() (history.Event, bool) {
	return history.Event{Process: history.Wire, F: history.FactNotice, Path: s.deleted, Zxid: s.deletedAfter}, s.deleted != ""
}

// Session returns the session that the client most recently connected with.
func (f *Filter) Session() (Session, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.session, f.session.ID != 0
}
