package sim_test

import (
	"io"
	"strconv"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/wire"
)

func TestAFollowerReadIsSometimesStaleWithNoFault(t *testing.T) {
	play(t, cluster.Config{}, func(s *scene) {
		leader, followers := s.roles()
		writer, reader := s.raw(1, leader), s.raw(2, followers[0])
		writer.call(create("/x", 0))
		stale := 0
		for i := range 2000 {
			writer.call(setX(strconv.Itoa(i)))
			if reader.get("/x") != strconv.Itoa(i) {
				stale++
			}
		}
		t.Logf("%d of 2000 reads were stale", stale)
		if stale < 100 || stale > 600 {
			t.Error("real servers showed 313")
		}
		for i := range 500 {
			writer.call(setX(strconv.Itoa(i)))
			reader.call(on(wire.OpSync, "/x"))
			expect(t, "read after sync", reader.get("/x"), strconv.Itoa(i))
		}
	})
}

func TestASyncReadOnAHealthyLeaderIsRarelyStale(t *testing.T) {
	play(t, cluster.Config{}, func(s *scene) {
		leader, followers := s.roles()
		writer, reader := s.raw(1, followers[0]), s.raw(2, leader)
		writer.call(create("/x", 0))
		stale := 0
		for i := range 2000 {
			writer.call(setX(strconv.Itoa(i)))
			if reader.call(on(wire.OpSync, "/x")); reader.get("/x") != strconv.Itoa(i) {
				stale++
			}
		}
		if stale == 0 || stale > 40 {
			t.Errorf("%d of 2000 were stale", stale)
		}
	})
}

// The followers hear nothing and elect another, while their last words are still
// trickling in to the old leader, which so has no reason to stop answering.
func TestASyncReadIsStaleOnADeposedLeader(t *testing.T) {
	stale := 0
	for seed := range uint64(40) {
		play(t, cluster.Config{Seed: seed}, func(s *scene) {
			if s.syncReadOnDeposedLeader() == "old" {
				stale++
			}
		})
	}
	t.Logf("%d of 40 sync-reads were stale", stale)
	if stale < 5 {
		t.Error("real servers showed it 7 times in 8")
	}
}

// syncReadOnDeposedLeader returns what the old leader says after the new one has
// acknowledged a write, or "" if it has resigned by then.
func (s *scene) syncReadOnDeposedLeader() string {
	leader, followers := s.roles()
	reader := s.raw(1, leader)
	reader.call(create("/x", 0))
	reader.call(setX("old"))
	time.Sleep(cluster.Tick)

	links := cluster.Between(nodes(leader), nodes(followers...))
	slow := must(s.Delay(s.ctx, 800*time.Millisecond, links[1], links[3]))
	time.Sleep(time.Second)
	cut := must(s.Hold(s.ctx, links[0], links[2]))
	defer s.heal(slow, cut)
	time.Sleep(1100 * time.Millisecond)
	for {
		if writer, err := s.greet(2, followers[0], fresh(timeout)); err == nil {
			writer.call(setX("new"))
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	_, _ = reader.Write(append(requestFrame(8, on(wire.OpSync, "/x")), requestFrame(9, on(wire.OpGetData, "/x"))...))
	_, _ = reader.receive()
	a, _ := reader.receive()
	return a.body.Text()
}

func TestADeposedLeaderCommitsNothingAndItsWriteVanishes(t *testing.T) {
	play(t, cluster.Config{}, func(s *scene) {
		leader, followers := s.roles()
		r, checker := s.raw(1, leader), s.raw(2, leader)
		time.Sleep(time.Second)
		undo := s.isolate([]int{leader}, followers)
		expect(t, "a read still works", r.has("/"), true)
		checker.send(wire.Request{Op: wire.OpMulti, Parts: []wire.Request{on(wire.OpCheck, "/")}})
		_, err := r.try(create("/lost", 0))
		expect(t, "the write", err, io.EOF)
		_, err = checker.receive()
		expect(t, "a multi that only checks", err, io.EOF)
		time.Sleep(3 * time.Second)
		s.heal(undo)
		expect(t, "node exists", s.raw(1, leader).has("/lost"), false)
	})
}

func TestAWriteThatAFollowerLoggedOutlivesItsLeader(t *testing.T) {
	var created int
	count := func(f cluster.Fact) {
		if f.Kind == cluster.Created {
			created++
		}
	}
	play(t, cluster.Config{Observe: count}, func(s *scene) {
		leader, followers := s.roles()
		r := s.raw(1, leader)
		deaf := must(s.Hold(s.ctx,
			cluster.Link{From: cluster.Server(followers[0]), To: cluster.Server(leader)},
			cluster.Link{From: cluster.Server(followers[1]), To: cluster.Server(leader)}))
		_, err := r.try(create("/kept", 0))
		expect(t, "the write", err, io.EOF)
		restart := must(s.Kill(s.ctx, leader))
		time.Sleep(3 * time.Second)
		s.heal(deaf, restart)
		expect(t, "node exists", s.raw(1, leader).has("/kept"), true)
	})
	expect(t, "creates observed", created, 1)
}

func TestAServerRefusesAClientFromItsFuture(t *testing.T) {
	play(t, cluster.Config{}, func(s *scene) {
		leader, followers := s.roles()
		r := s.raw(1, leader)
		undo := must(s.Delay(s.ctx, 300*time.Millisecond, cluster.Link{From: cluster.Server(leader), To: cluster.Server(followers[0])}))
		r.call(create("/x", 0))
		_, err := s.greet(1, followers[0], r.hello)
		expect(t, "handshake with the lagging follower", err, io.EOF)
		s.heal(undo)
		expect(t, "session once it has caught up", must(s.greet(1, followers[0], r.hello)).hello.Session, r.hello.Session)
	})
}

func TestABridgeKeepsItsLeaderAndStrandsTheFarFollower(t *testing.T) {
	play(t, cluster.Config{}, func(s *scene) {
		leader, followers := s.roles()
		s.isolate([]int{leader}, followers[:1])
		time.Sleep(10 * time.Second)
		expect(t, "leader", must(s.Leader(s.ctx)), leader)
		expect(t, "write through the bridge", s.raw(1, followers[1]).call(create("/x", 0)).code, wire.OK)
		_, err := s.greet(2, followers[0], fresh(timeout))
		expect(t, "handshake with the far follower", err, io.EOF)
	})
}

func TestElectionsTakeAsLongAsRealOnes(t *testing.T) {
	for seed := range uint64(50) {
		play(t, cluster.Config{Seed: seed}, func(s *scene) {
			leader, _ := s.roles()
			began := time.Now()
			must(s.Kill(s.ctx, leader))
			for must(s.Leader(s.ctx)) == 0 {
				time.Sleep(10 * time.Millisecond)
			}
			if took := time.Since(began); took < 200*time.Millisecond || took > 1700*time.Millisecond {
				t.Errorf("seed %d: the election took %v", seed, took)
			}
		})
	}
}

func TestASilentSessionExpiresOnTheTickAfterItsTimeout(t *testing.T) {
	for server := 1; server <= 3; server++ {
		ended := make(chan time.Time, 1)
		observe := func(f cluster.Fact) {
			if f.Kind == cluster.SessionEnded && len(ended) == 0 {
				ended <- time.Now()
			}
		}
		play(t, cluster.Config{Observe: observe}, func(s *scene) {
			r := s.raw(1, server)
			time.Sleep(3 * time.Second)
			r.call(create("/mine", zk.FlagEphemeral))
			last := time.Now()
			_, err := r.receive()
			expect(t, "the connection", err, io.EOF)
			if took := (<-ended).Sub(last); took < timeout-5*time.Millisecond || took > timeout+2*cluster.Tick {
				t.Errorf("on server %d it expired after %v", server, took)
			}
			expect(t, "session offered on return", must(s.greet(1, server, r.hello)).hello.Session, 0)
			expect(t, "node exists", s.raw(2, server).has("/mine"), false)
		})
	}
}

func TestNothingExpiresOrIsLostWhileAllServersAreDead(t *testing.T) {
	play(t, cluster.Config{}, func(s *scene) {
		r := s.raw(1, 1)
		r.call(create("/mine", zk.FlagEphemeral))
		restart := must(s.Kill(s.ctx, 1, 2, 3))
		time.Sleep(10 * time.Minute)
		s.heal(restart)
		expect(t, "node exists", must(s.greet(1, 2, r.hello)).has("/mine"), true)
	})
}

func TestAWriteThroughTheOldServerOfAMovedSessionIsRefused(t *testing.T) {
	play(t, cluster.Config{}, func(s *scene) {
		old := s.raw(1, 1)
		s.heal()
		moved := must(s.greet(1, 2, old.hello))
		_, err := old.try(create("/x", 0))
		expect(t, "the old connection", err, io.EOF)
		expect(t, "node exists", moved.has("/x"), false)
	})
}

func TestRepliesKeepTheirOrderAndEventsComeFirst(t *testing.T) {
	play(t, cluster.Config{}, func(s *scene) {
		_, followers := s.roles()
		r := s.raw(1, followers[0])
		r.send(create("/x", 0))
		for i := range 50 {
			r.send(watch(wire.OpGetData, "/x"))
			r.send(setX(strconv.Itoa(i + 1)))
		}
		must(r.receive())
		for i := range 50 {
			read, write := must(r.receive()), must(r.receive())
			expect(t, "xids", [2]int32{read.xid, write.xid}, [2]int32{int32(2*i + 2), int32(2*i + 3)})
			if i > 0 {
				expect(t, "the read between two writes", read.body.Text(), strconv.Itoa(i))
			}
			expect(t, "events before the write's reply", len(r.events), i+1)
		}
	})
}

func TestTheSequenceCounterSticksAtItsEnd(t *testing.T) {
	play(t, cluster.Config{}, func(s *scene) {
		conn := s.connect(1, 1)
		must(conn.Create("/q", nil, 0, open))
		sequencer := s.Cluster.(cluster.Sequencer)
		expect(t, "presetting a missing node fails", sequencer.SetSequence(s.ctx, "/none", 1) != nil, true)
		check(sequencer.SetSequence(s.ctx, "/q", 1<<31-2))
		for _, want := range []string{"/q/a2147483646", "/q/b2147483647", "/q/c2147483647"} {
			expect(t, "name", must(conn.Create(want[:4], nil, zk.FlagSequence, open)), want)
		}
		_, err := conn.Create("/q/c", nil, zk.FlagSequence, open)
		expect(t, "the same prefix again", err, zk.ErrNodeExists)
	})
}

func TestEmptiedContainersAndLapsedNodesAreReaped(t *testing.T) {
	play(t, cluster.Config{}, func(s *scene) {
		r := s.raw(1, 1)
		for _, path := range []string{"/unused", "/emptied", "/full"} {
			r.call(wire.Request{Op: wire.OpCreateContainer, Path: path, ACL: anyone, Mode: zk.FlagContainer})
		}
		r.call(create("/full/x", 0))
		r.call(create("/emptied/x", zk.FlagEphemeral))
		r.call(wire.Request{Op: wire.OpCreateTTL, Path: "/brief", ACL: anyone, Mode: zk.FlagTTL, TTL: 1000})
		r.call(wire.Request{Op: wire.OpCreateTTL, Path: "/lasting", ACL: anyone, Mode: zk.FlagTTL, TTL: 600_000})
		time.Sleep(2 * time.Minute)
		r = s.raw(1, 2)
		for path, want := range map[string]bool{"/unused": true, "/emptied": false, "/full": true, "/brief": false, "/lasting": true} {
			expect(t, path+" exists", r.has(path), want)
		}
	})
}
