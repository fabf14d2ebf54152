package ensemble

import (
	"time"

	"github.com/zkhavoc/zkhavoc/sim/internal/simnet"
	"github.com/zkhavoc/zkhavoc/sim/internal/znode"
)

// kind is the type of a message between a leader and a follower. The comments
// say which fields it uses.
type kind uint8

const (
	hangup kind = iota

	// From a follower, in the order of its joining.
	followerInfo // n: the epoch that it last accepted
	ackEpoch     // n: 1 if the epoch was new to it; bulk.history
	ack          // n: the zxid up to which it has logged
	forward      // request: a write or a sync
	revalidate   // request: a handshake for an old session
	pong         // bulk.touches

	// From a leader.
	leaderInfo  // n: the new epoch
	newLeader   // bulk.tree, bulk.log
	upToDate    //
	propose     // proposal
	commit      // n: the zxid up to which to apply
	synced      // request
	revalidated // request; n: 1 if the session lives
	ping        //
)

type message struct {
	kind     kind
	n        int64
	proposal *proposal
	request  *request
	bulk     *bulk
}

// bulk is what only rare messages carry.
type bulk struct {
	history candidate
	tree    *znode.Tree
	log     []*proposal
	touches []touch
}

func flag(b bool) int64 {
	if b {
		return 1
	}
	return 0
}

// line is one end of a connection between a leader and a follower.
type line struct {
	server  *server
	far     *line
	out     *simnet.Pipe[message]
	receive func(message)
	heard   time.Duration
	closed  bool
}

// connect returns the follower's end of a new connection.
func connect(from, to *server, receive func(message)) *line {
	near, far := &line{server: from, receive: receive}, &line{server: to}
	near.far, far.far = far, near
	near.out = simnet.NewPipe(from.world, from.linkTo(to), far.deliver)
	far.out = simnet.NewPipe(from.world, to.linkTo(from), near.deliver)
	far.receive = func(m message) {
		if to.leader == nil || m.kind != followerInfo {
			far.close()
		} else {
			to.leader.admit(far, m.n)
		}
	}
	return near
}

func (l *line) send(m message) { l.out.Send(m, 0) }

func (l *line) deliver(m message) {
	if !l.closed {
		l.heard = l.server.world.Now()
		l.receive(m)
	}
}

func (l *line) silence() time.Duration { return l.server.world.Now() - l.heard }

func (l *line) close() {
	if !l.closed {
		l.closed = true
		l.send(message{kind: hangup})
	}
}

// sever loses what is on its way, and tells both ends even if the link is held.
func (l *line) sever() {
	for _, end := range [...]*line{l, l.far} {
		end.out.Clear()
		if !end.closed {
			end.closed = true
			end.server.after(end.server.throw().Between(0, 100*time.Microsecond), func() { end.receive(message{kind: hangup}) })
		}
	}
}
