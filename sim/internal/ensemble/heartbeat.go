package ensemble

import "time"

func (l *leader) untilHeartbeat() time.Duration {
	return heartbeat - (l.server.world.Now()-l.since)%heartbeat
}

// beat pings the followers and drops those that are silent or slow. Once a tick,
// it resigns if those left are no quorum.
func (l *leader) beat() {
	s, now := l.server, l.server.world.Now()
	for i := len(l.learners) - 1; i >= 0; i-- {
		f, limit := l.learners[i], initLimit
		if f.stage == active {
			limit = syncLimit
		}
		if f.line.silence() > limit || f.timed > f.acked && now-f.timedSince > limit {
			l.drop(f)
		}
	}
	if (now-l.since)/heartbeat%2 == 0 && !l.hasQuorum(func(f *learner) bool { return f.stage == active }) {
		s.resign()
		return
	}
	if l.allIsWell() {
		s.ensemble.calm = true
		for _, f := range l.learners {
			l.renew(f.line.far.server.follower.takeTouches())
		}
		return
	}
	for _, f := range l.learners {
		if f.stage == active {
			f.line.send(message{kind: ping})
		}
	}
	s.after(l.untilHeartbeat(), l.beat)
}

// allIsWell looks past what the leader could know. It only saves work: no server
// decides anything by it.
func (l *leader) allIsWell() bool {
	e := l.server.ensemble
	for _, f := range l.learners {
		if f.line.closed || f.line.far.closed || !f.line.far.server.serving {
			return false
		}
	}
	return e.faults == 0 && len(l.learners) == len(e.servers)-1
}

// resumeHeartbeats ends a calm, leaving all as if the heartbeats had never stopped.
func (l *leader) resumeHeartbeats() {
	s := l.server
	last := s.world.Now() + l.untilHeartbeat() - heartbeat
	for _, f := range l.learners {
		f.line.heard, f.line.far.heard = max(f.line.heard, last), max(f.line.far.heard, last)
		if follower := f.line.far.server.follower; !follower.watching {
			follower.watch()
		}
	}
	s.after(l.untilHeartbeat(), l.beat)
}
