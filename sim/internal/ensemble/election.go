package ensemble

import (
	"cmp"
	"time"
)

const (
	// finalizeWait is how long a server with a quorum for its vote waits for a better one.
	finalizeWait = 200 * time.Millisecond
	maxResend    = 4 * finalizeWait
)

// candidate is a server and how far its history goes.
type candidate struct {
	epoch, zxid int64
	id          int
}

func (c candidate) compareHistory(other candidate) int {
	return cmp.Or(cmp.Compare(c.epoch, other.epoch), cmp.Compare(c.zxid, other.zxid))
}

func (c candidate) beats(other candidate) bool {
	return cmp.Or(c.compareHistory(other), cmp.Compare(c.id, other.id)) > 0
}

func (s *server) candidacy() candidate { return candidate{s.currentEpoch, s.lastLogged(), s.id} }

// ballot is a server's vote, in ZooKeeper's fast leader election.
type ballot struct {
	from  int
	round int64
	candidate
	// decided says that the sender has gone on to lead or follow.
	decided bool
}

// election is the state of a server that has no leader.
type election struct {
	// heard holds the latest ballot from each server.
	heard []ballot
	// finalizing is the vote for which a finalizeWait is running.
	finalizing ballot
}

func (s *server) look() {
	s.election = &election{heard: make([]ballot, len(s.ballots))}
	s.vote = ballot{from: s.id, round: s.vote.round + 1, candidate: s.candidacy()}
	s.canvass(finalizeWait)
	s.tally()
}

func (s *server) canvass(resend time.Duration) {
	s.broadcastVote()
	s.after(resend, func() { s.canvass(min(2*resend, maxResend)) })
}

func (s *server) broadcastVote() {
	for i, pipe := range s.ballots {
		if i != s.id-1 {
			pipe.Send(s.vote, 0)
		}
	}
}

func (s *server) receiveBallot(b ballot) {
	if s.election == nil {
		if !b.decided && (s.leader != nil || s.follower != nil) {
			s.ballots[b.from-1].Send(s.vote, 0)
		}
		return
	}
	s.election.heard[b.from-1] = b
	switch {
	case b.decided:
	case b.round > s.vote.round:
		s.vote.round, s.vote.candidate = b.round, s.candidacy()
		if b.beats(s.vote.candidate) {
			s.vote.candidate = b.candidate
		}
		s.broadcastVote()
	case b.round == s.vote.round && b.beats(s.vote.candidate):
		s.vote.candidate = b.candidate
		s.broadcastVote()
	case b.round < s.vote.round || b.candidate != s.vote.candidate:
		s.ballots[b.from-1].Send(s.vote, 0)
	}
	s.tally()
}

// backers counts the servers that are for a leader, in this round or for good.
func (s *server) backers(leader int) int {
	s.election.heard[s.id-1] = s.vote
	n := 0
	for _, b := range s.election.heard {
		if b.id == leader && (b.round == s.vote.round || b.decided && leader != s.id) {
			n++
		}
	}
	return n
}

func (s *server) tally() {
	quorum := s.ensemble.quorum()
	for _, b := range s.election.heard {
		// Only its own word shows that a sitting leader is alive and within reach.
		if b.decided && b.id == b.from && s.backers(b.id) >= quorum {
			s.vote.round, s.vote.candidate = b.round, b.candidate
			s.decide(0)
			return
		}
	}
	if vote := s.vote; s.election.finalizing != vote && s.backers(vote.id) >= quorum {
		s.election.finalizing = vote
		s.after(finalizeWait, func() {
			if s.vote == vote {
				s.decide(s.firstCall())
			}
		})
	}
}

// firstCall returns how long it takes to get through to a new leader. Real
// elections take a quarter of a second when it is already listening, and over a
// second when its followers must call again; here half go each way.
func (s *server) firstCall() time.Duration {
	if s.ensemble.servers[s.vote.id-1].dice.Fork(uint64(s.vote.round)).OneIn(2) {
		return s.throw().Between(750*time.Millisecond, 1300*time.Millisecond)
	}
	return s.throw().Between(time.Millisecond, 100*time.Millisecond)
}

// decide takes up the role that the vote gives; a follower calls its leader after a pause.
func (s *server) decide(pause time.Duration) {
	s.stop()
	s.vote.decided = true
	if s.vote.id == s.id {
		s.lead()
	} else {
		s.follow(s.ensemble.servers[s.vote.id-1], pause)
	}
}
