package simnet

import (
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
)

type host struct {
	freezes int
	accept  func(*Socket) Receiver
}

// link is one direction between two nodes, and the faults upon it.
type link struct {
	to    *host
	dice  Dice
	holds int
	delay time.Duration
	// opened counts the pipes ever laid on it.
	opened uint64
}

func (l *link) blocked() bool { return l.holds > 0 || l.to.freezes > 0 }

func (w *World) host(n cluster.Node) *host {
	if w.hosts[n] == nil {
		w.hosts[n] = &host{}
	}
	return w.hosts[n]
}

func (w *World) link(l cluster.Link) *link {
	if w.links[l] == nil {
		dice := w.dice
		for _, n := range [...]cluster.Node{l.From, l.To} {
			dice = dice.Fork(uint64(n.Role)<<32 | uint64(n.ID))
		}
		w.links[l] = &link{to: w.host(l.To), dice: dice}
	}
	return w.links[l]
}

// Hold adds n holds to a link; a negative n takes them back.
func (w *World) Hold(l cluster.Link, n int) {
	w.link(l).holds += n
	w.resume()
}

// Delay adds latency to a link; a negative amount takes it back.
func (w *World) Delay(l cluster.Link, by time.Duration) {
	w.link(l).delay += by
	w.resume()
}

// Freeze adds n holds to everything bound for a node; a negative n takes them back.
func (w *World) Freeze(node cluster.Node, n int) {
	w.host(node).freezes += n
	w.resume()
}

type stalledPipe interface {
	// retry reports whether the pipe is moving again.
	retry() bool
}

func (w *World) resume() {
	still := w.stalled[:0]
	for _, p := range w.stalled {
		if !p.retry() {
			still = append(still, p)
		}
	}
	clear(w.stalled[len(still):])
	w.stalled = still
}

// Pipe carries messages one way over a link, in order and without loss.
type Pipe[M any] struct {
	world   *World
	link    *link
	dice    Dice
	deliver func(M)
	queue   fifo[parcel[M]]
	// due is when the pipe next looks at its queue. Other events for it are stale.
	due     time.Duration
	stalled bool
}

type parcel[M any] struct {
	// at is when it would arrive on a link with no fault.
	at      time.Duration
	message M
}

// NewPipe lays a pipe whose messages go to deliver.
func NewPipe[M any](w *World, over cluster.Link, deliver func(M)) *Pipe[M] {
	l := w.link(over)
	l.opened++
	return &Pipe[M]{world: w, link: l, dice: l.dice.Fork(l.opened), deliver: deliver, due: never}
}

// Send sends a message that takes its sender or receiver some work, beside the
// time on the wire.
func (p *Pipe[M]) Send(m M, work time.Duration) { p.sendAt(p.world.now, m, work) }

func (p *Pipe[M]) sendAt(now time.Duration, m M, work time.Duration) {
	p.enqueue(now+work+p.dice.At(now).hop(), m)
}

func (p *Pipe[M]) enqueue(at time.Duration, m M) {
	if p.queue.push(parcel[M]{at, m}); p.queue.len() == 1 {
		p.lookAt(at)
	}
}

// Clear loses whatever is on its way.
func (p *Pipe[M]) Clear() {
	p.queue.drop(p.queue.len())
	p.due = never
}

func (p *Pipe[M]) lookAt(t time.Duration) {
	if t < p.due {
		p.due = t
		p.world.events.add(t, p)
	}
}

func (p *Pipe[M]) fire() {
	now := p.world.now
	if p.due != now {
		return
	}
	for p.due = never; p.queue.len() > 0; p.deliver(p.queue.pop().message) {
		at := p.queue.first().at + p.link.delay
		if !p.stalled && (p.link.blocked() || p.link.delay > 0) {
			p.stalled = true
			p.world.stalled = append(p.world.stalled, p)
		}
		if p.link.blocked() {
			return
		}
		if at > now {
			p.lookAt(at)
			return
		}
	}
}

func (p *Pipe[M]) retry() bool {
	if p.link.blocked() {
		return false
	}
	// What was held on several pipes races to arrive.
	now := p.world.now
	p.stalled = false
	p.lookAt(now + p.dice.At(now).Between(20*time.Microsecond, time.Millisecond))
	return true
}
