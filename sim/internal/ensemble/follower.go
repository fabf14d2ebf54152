package ensemble

import "time"

// follower is the state of a server that has chosen another to lead.
type follower struct {
	server, leader *server
	line           *line
	// touched holds the sessions heard from since the last ping.
	touched []*session
	// watching says that a timer is set to notice the leader's silence.
	watching bool
}

func (s *server) follow(leader *server, pause time.Duration) {
	f := &follower{server: s, leader: leader}
	s.follower, f.line = f, connect(s, leader, f.receive)
	s.after(pause, func() {
		f.line.send(message{kind: followerInfo, n: s.acceptedEpoch})
		f.line.heard = s.world.Now()
		f.watch()
	})
}

// watch gives the leader up when it has been silent for too long.
func (f *follower) watch() {
	s, limit := f.server, initLimit
	if s.serving {
		limit = syncLimit
	}
	switch f.watching = !s.ensemble.calm; {
	case !f.watching:
	case f.line.silence() >= limit:
		s.resign()
	default:
		s.after(min(limit-f.line.silence(), syncLimit), f.watch)
	}
}

func (f *follower) receive(m message) {
	s := f.server
	switch m.kind {
	case hangup:
		s.resign()
	case leaderInfo:
		if m.n < s.acceptedEpoch {
			s.resign()
			return
		}
		f.line.send(message{kind: ackEpoch, n: flag(m.n > s.acceptedEpoch), bulk: &bulk{history: s.candidacy()}})
		s.acceptedEpoch = m.n
	case newLeader:
		// Whatever the leader's history lacks vanishes here.
		s.tree, s.log, s.currentEpoch = m.bulk.tree, m.bulk.log, s.acceptedEpoch
		f.line.out.Send(message{kind: ack, n: s.lastLogged()}, s.throw().Between(5*time.Millisecond, 30*time.Millisecond))
	case upToDate:
		s.serving = true
	case propose:
		s.log = append(s.log, m.proposal)
		f.line.out.Send(message{kind: ack, n: m.proposal.Zxid}, s.fsync())
	case commit:
		s.applyThrough(m.n)
	case synced:
		m.request.complete(nil)
	case revalidated:
		m.request.client.welcome(m.n == 1)
	case ping:
		f.line.send(message{kind: pong, bulk: f.takeTouches()})
	}
}

// touch notes a sign of life, of which the leader learns with the next ping.
func (f *follower) touch(se *session) {
	if e := f.server.ensemble; e.calm {
		e.newest.leases.renew(touch{se.id, se.timeout}, e.newest.untilHeartbeat())
	} else if !se.touched {
		se.touched = true
		f.touched = append(f.touched, se)
	}
}

func (f *follower) takeTouches() *bulk {
	if len(f.touched) == 0 {
		return nil
	}
	b := &bulk{touches: make([]touch, len(f.touched))}
	for i, se := range f.touched {
		b.touches[i], se.touched = touch{se.id, se.timeout}, false
	}
	f.touched = f.touched[:0]
	return b
}
