package clustertest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
)

type scenario struct {
	name    string
	servers int
	play    func(*scene)
}

func scenarios() []scenario {
	return []scenario{
		{"the observer reports what was committed and nothing else", 1, observerReports},
		{"a held stream resumes intact", 1, holdResumes},
		{"a hold has a direction and stops closes", 1, holdDirection},
		{"delays add up and a reset breaks one link", 1, delayAndReset},
		{"an expired session's node is gone", 1, expiry},
		{"a cut-off leader is replaced", 3, leaderCutOff},
		{"a frozen leader is replaced", 3, leaderFrozen},
		{"killed servers keep their data", 3, killAll},
		{"the observer misses nothing across idle epochs", 1, idleEpochs},
		{"a majority carries on without the rest", 5, minority},
	}
}

// requests and replies are the links between the first client and the first server.
func requests() cluster.Link { return cluster.Link{From: cluster.Client(1), To: cluster.Server(1)} }
func replies() cluster.Link  { return cluster.Link{From: cluster.Server(1), To: cluster.Client(1)} }

func observerReports(s *scene) {
	c := s.connect(1, 1, longSession)
	s.do(c, create("/a", "", persistent))
	s.do(c, create("/a/n-", "", ephemeral|sequential))
	s.do(c, set("/a", "x"))
	_, err := c.call(create("/a", "", persistent))
	s.require(errors.Is(err, nodeExists), "creating /a again gave %v", err)
	_, _ = c.call(multi(create("/never", "", persistent), remove("/absent")))
	s.do(c, multi(create("/b", "", persistent), set("/a", "y"), remove("/b")))
	s.must("closing the session", c.send(closeSession()))
	s.eventually("the session ends", func() bool { return len(s.observed(cluster.SessionEnded)) > 0 })
	s.settle()

	got := s.observed(cluster.Created, cluster.Updated, cluster.Deleted, cluster.SessionEnded)
	want := []cluster.Fact{
		{Kind: cluster.Created, Path: "/a"},
		{Kind: cluster.Created, Path: "/a/n-0000000000", Ephemeral: true},
		{Kind: cluster.Updated, Path: "/a", Version: 1},
		{Kind: cluster.Created, Path: "/b"},
		{Kind: cluster.Updated, Path: "/a", Version: 2},
		{Kind: cluster.Deleted, Path: "/b"},
		{Kind: cluster.SessionEnded},
	}
	s.require(len(got) == len(want), "got %d facts of changes, want %d", len(got), len(want))
	for i, w := range want {
		w.Zxid, w.Session = got[i].Zxid, c.session
		s.require(got[i] == w, "got %+v, want %+v", got[i], w)
	}
	s.require(got[2].Zxid < got[3].Zxid && got[3].Zxid == got[5].Zxid, "the parts of a multi, and only they, should share a zxid")
	s.require(s.observed(cluster.Elected)[0].Server == 1, "the only server should be the one elected")
}

func holdResumes(s *scene) {
	c := s.connect(1, 1, longSession)
	first := s.fault(s.Hold(s.ctx, requests(), replies()))
	second := s.fault(s.Hold(s.ctx, requests()))
	var paths []string
	for i := range 40 {
		paths = append(paths, fmt.Sprint("/", i))
		s.must("writing on a held link", c.send(create(paths[i], strings.Repeat(paths[i], 300), persistent)))
	}
	late, err := s.dial(1, 1)
	s.must("dialing on a held link", err)
	s.hearsNothing(c, "under two holds")
	first()
	s.hearsNothing(c, "under the remaining hold")
	s.do(s.connect(2, 1, longSession), get("/"))
	s.require(len(s.created()) == 0, "held requests were carried out")

	second()
	for range paths {
		s.hearsReply(c, "after the last hold")
	}
	s.must("using the connection that was dialed while held", late.handshake(longSession, patience))
	s.settle()
	s.require(slices.Equal(s.created(), paths), "the requests should be carried out once each, in order")
	data, _ := s.read(1, "/39")
	s.require(data == strings.Repeat("/39", 300), "the data of a held request was damaged")
}

func holdDirection(s *scene) {
	c := s.connect(1, 1, longSession)
	release := s.fault(s.Hold(s.ctx, replies()))
	s.must("writing", c.send(create("/applied", "", persistent)))
	s.eventually("the request is carried out, though replies are held", func() bool { return len(s.created()) == 1 })
	s.hearsNothing(c, "while replies are held")

	// Once a later request has been answered, the first reply has left the server.
	s.read(1, "/applied")
	s.fault(s.Kill(s.ctx, 1)) // Never undone: the next run must not notice.
	s.hearsNothing(c, "when the server dies behind a hold")
	release()
	s.hearsReply(c, "after the hold")
	s.hearsClose(c, "after what the dead server had sent")
	s.fault(s.Hold(s.ctx, requests()))
}

func delayAndReset(s *scene) {
	const delay = 150 * time.Millisecond
	slow, bystander := s.connect(1, 1, longSession), s.connect(2, 1, longSession)
	s.fault(s.Delay(s.ctx, delay, requests(), replies()))
	s.fault(s.Delay(s.ctx, delay, requests()))
	s.fault(s.Delay(s.ctx, time.Hour, replies()))()
	began := time.Now()
	s.do(slow, get("/"))
	s.require(time.Since(began) >= 3*delay, "a round trip through three delays of %v took %v", delay, time.Since(began))

	s.must("resetting", s.Reset(s.ctx, requests()))
	s.hearsClose(slow, "after a reset")
	s.do(bystander, get("/"))
	s.do(s.connect(1, 1, longSession), get("/"))
}

func expiry(s *scene) {
	const timeout = 3 * time.Second
	c := s.connect(1, 1, timeout)
	began := time.Now()
	s.do(c, create("/mine", "", ephemeral))
	release := s.fault(s.Hold(s.ctx, requests(), replies()))
	s.eventually("the observer reports the session's end", func() bool {
		_ = c.send(get("/")) // It would keep the session alive, if it arrived.
		return slices.ContainsFunc(s.observed(cluster.SessionEnded), func(f cluster.Fact) bool { return f.Session == c.session })
	})
	s.require(time.Since(began) >= timeout-cluster.Tick, "a session of %v ended after %v", timeout, time.Since(began))
	_, exists := s.read(1, "/mine")
	s.require(!exists, "the ephemeral node outlived its session")
	s.require(len(s.observed(cluster.Deleted)) == 0, "a node that vanishes with its session is not reported as deleted")
	s.hearsNothing(c, "when its session expires behind a hold")
	release()
	s.hearsClose(c, "after the hold")
}

func leaderCutOff(s *scene) {
	old := s.leader()
	stranded := s.connect(1, old, longSession)
	s.do(stranded, create("/before", "", persistent))
	heal := s.fault(s.Hold(s.ctx, cluster.Between([]cluster.Node{cluster.Server(old)}, s.others(old))...))
	s.must("writing", stranded.send(create("/uncommitted", "", persistent)))
	next := s.successor(old)
	s.do(s.connect(2, next, longSession), create("/after", "", persistent))
	s.hearsClose(stranded, "when a leader has lost its quorum")
	s.eventually("the observer follows the new leader", func() bool {
		return len(s.created()) > 1 && slices.ContainsFunc(s.observed(cluster.Elected), func(f cluster.Fact) bool { return f.Server == next })
	})

	heal()
	s.settle()
	_, hasAfter := s.read(old, "/after")
	_, hasUncommitted := s.read(old, "/uncommitted")
	s.require(hasAfter && !hasUncommitted, "the old leader should take on the new leader's history")
	s.require(slices.Equal(s.created(), []string{"/before", "/after"}), "the observer should report just the committed writes")
}

func leaderFrozen(s *scene) {
	old := s.leader()
	c := s.connect(1, old, longSession)
	thaw := s.fault(s.Freeze(s.ctx, old))
	s.require(s.leader() != old, "a frozen server is not the leader")
	next := s.successor(old)
	s.must("writing to a frozen server", c.send(get("/")))
	s.hearsNothing(c, "from a frozen server")
	s.do(s.connect(2, next, longSession), create("/after", "", persistent))
	s.eventually("the observer leaves the frozen leader", func() bool { return len(s.created()) == 1 })

	thaw()
	s.settle()
	_, exists := s.read(old, "/after")
	s.require(exists, "the thawed server should catch up")
	s.fault(s.Freeze(s.ctx, 1)) // Never undone: the next run must not notice.
}

func killAll(s *scene) {
	var paths []string
	for round := range 2 {
		paths = append(paths, fmt.Sprint("/", round))
		c := s.connect(1, 1, longSession)
		s.do(c, create(paths[round], "kept", ephemeral))
		restart := s.fault(s.Kill(s.ctx, 1, 2, 3))
		s.hearsClose(c, "when its server is killed")
		s.require(s.leader() == 0, "a dead server is not the leader")
		if knock, err := s.dial(1, 2); err == nil {
			s.hearsClose(knock, "on dialing a dead server")
		}
		restart()
		s.settle()
	}
	for server := 1; server <= s.servers; server++ {
		for _, path := range paths {
			data, _ := s.read(server, path)
			s.require(data == "kept", "server %d lost %s, or the session that owns it", server, path)
		}
	}
	s.require(slices.Equal(s.created(), paths), "the observer should report each write once, across restarts")
	s.require(len(s.observed(cluster.Elected)) >= 3, "each restart should bring an election")
}

// idleEpochs restarts a leader that has committed nothing, after which a real
// one has none of its history in memory.
func idleEpochs(s *scene) {
	s.do(s.connect(1, 1, longSession), create("/before", "", persistent))
	for range 2 {
		s.fault(s.Kill(s.ctx, 1))()
		s.successor(0)
	}
	s.do(s.connect(1, 1, longSession), create("/after", "", persistent))
	s.settle()
	s.require(slices.Equal(s.created(), []string{"/before", "/after"}), "the observer should report both writes")
}

func minority(s *scene) {
	old := s.leader()
	rest := s.others(old)
	few, many := []cluster.Node{cluster.Server(old), rest[0]}, rest[1:]
	heal := s.fault(s.Hold(s.ctx, cluster.Between(few, many)...))
	next := s.successor(old)
	s.require(next != rest[0].ID, "a server of the minority leads")
	s.do(s.connect(1, next, longSession), create("/majority", "", persistent))
	if c, err := s.dial(2, rest[0].ID); err == nil {
		s.require(c.handshake(longSession, lull) != nil, "a server of the minority opened a session")
	}

	heal()
	s.settle()
	_, exists := s.read(rest[0].ID, "/majority")
	s.require(exists, "the minority should catch up")
}
