// Package cluster says what a backend offers: connections to a ZooKeeper
// ensemble, the primitives that faults are made of, and the ensemble's own
// account of what it committed. Nothing above it knows which backend it is on.
package cluster

import (
	"context"
	"net"
	"time"
)

// Backend makes clusters. It runs one at a time.
type Backend interface {
	// Name is the value of --backend.
	Name() string
	// Run calls body with a healthy ensemble that has a leader and an empty
	// tree. It fails if anything broke that no fault asked for, such as a server
	// that died. Body must do all its work on goroutines, timers and channels
	// of its own making, since the clock may be virtual.
	Run(ctx context.Context, cfg Config, body func(context.Context, Cluster) error) error
	// Close releases whatever was kept warm between runs.
	Close() error
}

// Config describes the cluster for one run.
type Config struct {
	Servers, Clients int
	// Seed drives every random choice of a simulated cluster.
	Seed uint64
	// SessionTimeout is what the clients will ask for; the servers must allow it.
	SessionTimeout time.Duration
	// Documents asks for the DocStore node.
	Documents bool
	// Observe is told of everything that is committed while body runs, in zxid
	// order, one call at a time. It must not block or call the Cluster. It may
	// be nil.
	Observe func(Fact)
	// LogDir, if set, is where real servers' logs for the run are to be saved.
	LogDir string
}

// Cluster is a running ensemble. Its methods may be called concurrently.
//
// Holds and delays add up: each is undone by its own undo function, and a link
// flows again when its last hold is gone.
type Cluster interface {
	// Dial connects a client to a server or to the DocStore. Admin's links are
	// never faulted. As through any proxy, dialing succeeds on a held link, and
	// a dead server shows as a connection that is refused or closed at once.
	Dial(ctx context.Context, client int, to Node) (net.Conn, error)
	// Leader returns the number of the server that leads in the newest epoch
	// and is neither dead nor frozen, or 0 if there is none.
	Leader(ctx context.Context) (int, error)

	// Hold stops data and closes on the links, in their direction only. What
	// was held arrives intact afterwards.
	Hold(ctx context.Context, links ...Link) (Undo, error)
	// Delay adds latency to the links, in their direction only.
	Delay(ctx context.Context, by time.Duration, links ...Link) (Undo, error)
	// Reset breaks the connections between the ends of each link.
	Reset(ctx context.Context, links ...Link) error
	// Kill kills the servers; undoing it restarts them with their data.
	Kill(ctx context.Context, servers ...int) (Undo, error)
	// Freeze stops the servers' processes while their clocks run on.
	Freeze(ctx context.Context, servers ...int) (Undo, error)

	// Settle returns once every server is serving under one leader and Observe
	// has been told of all that was committed before the call. Call it only
	// when no fault is in force.
	Settle(ctx context.Context) error
}

// Undo ends a fault.
type Undo func(ctx context.Context) error

// Sequencer is a Cluster that can preset a node's sequence counter.
type Sequencer interface {
	// SetSequence makes next the suffix of the next child created under path.
	SetSequence(ctx context.Context, path string, next int32) error
}

// Tick is the tickTime of every backend's servers, and SyncLimit the number of
// ticks of silence after which a leader and a follower give each other up.
const (
	Tick      = 200 * time.Millisecond
	SyncLimit = 5
)
