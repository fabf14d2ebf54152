package harness_test

import (
	"context"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/docker/dockertest"
	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
	"github.com/zkhavoc/zkhavoc/recipes/session"
	"github.com/zkhavoc/zkhavoc/sim"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// probe has each client write to a node of its own over and over, and records
// the version that the server answers with. Client 1 makes one ephemeral node,
// and client 2 keeps looking for it.
func probe() *workloads.Workload {
	client := func(ctx context.Context, c *workloads.Client) error {
		s, err := c.Open()
		if err != nil {
			return err
		}
		defer s.Close()
		node := "/" + strconv.Itoa(c.ID)
		if _, err := session.Retry(ctx, s, func(conn *session.Conn) (string, error) {
			if err := conn.Ensure(node); err != nil || c.Name() != workloads.InstanceName(1, 0) {
				return "", err
			}
			return conn.Create("/ephemeral", nil, zk.FlagEphemeral)
		}); err != nil {
			return err
		}
		c.Repeat(10*time.Millisecond, func(ctx context.Context, p *workloads.Process) bool {
			p.Invoke("set", "", history.Null)
			done, err := session.Call(ctx, s, func(conn *session.Conn) (history.Event, error) {
				stat, err := conn.Set(node, nil, session.AnyVersion)
				if err != nil {
					return history.Event{}, err
				}
				done, there := history.Event{Type: history.OK, Version: int64(stat.Version), HasVersion: true}, true
				if c.ID == 2 {
					there, _, err = conn.Exists("/ephemeral")
				}
				done.Value = history.Value(strconv.FormatBool(there))
				return done, err
			})
			if err != nil {
				p.Failed(err)
			} else {
				p.Complete(done)
			}
			return err == nil
		})
		return nil
	}
	return &workloads.Workload{
		Name: "probe", Promises: []history.Property{history.Progress}, Check: func(*history.History, *checker.Findings) {},
		Script: func(*workloads.Stage) workloads.Script { return workloads.Script{Client: client} },
	}
}

// seen is a run as its clients saw it. Start and stop are those of its first fault.
type seen struct {
	*history.History
	result      history.Result
	start, stop time.Duration
}

func (s seen) events(keep func(history.Event) bool) []history.Event {
	return slices.DeleteFunc(slices.Clone(s.Events), func(e history.Event) bool { return !keep(e) })
}

func (s seen) writes(client history.Process) []history.Event {
	return s.events(func(e history.Event) bool { return e.Process == client && e.Type == history.OK })
}

// during counts the client's writes that succeeded under the fault. Two may have
// been on their way when it struck.
func (s seen) during(client history.Process) int {
	return len(slices.DeleteFunc(s.writes(client), func(e history.Event) bool { return e.Time < s.start || e.Time >= s.stop })) - 2
}

// unacknowledged counts client 1's writes that were applied without its hearing so.
func (s seen) unacknowledged() int {
	writes := s.writes(1)
	return int(writes[len(writes)-1].Version) - len(writes)
}

func (s seen) nodeGone() bool {
	looks := s.writes(2)
	return slices.ContainsFunc(looks, func(e history.Event) bool { return e.Value == "true" }) && looks[len(looks)-1].Value == "false"
}

// connections counts client 1's, and the sessions that they were in.
func (s seen) connections() (connections, sessions int) {
	facts := s.events(func(e history.Event) bool { return e.Is(history.Wire, history.FactSession) && e.Client == 1 })
	return len(facts), len(slices.CompactFunc(facts, func(a, b history.Event) bool { return a.Session == b.Session }))
}

func (s seen) leaderReplaced() bool {
	leaders := s.events(func(e history.Event) bool { return e.Is(history.Observer, history.FactLeader) })
	return slices.ContainsFunc(leaders, func(e history.Event) bool { return e.Value != leaders[0].Value })
}

func seconds(s float64) history.Duration { return history.Duration(s * float64(time.Second)) }

type effectCase struct {
	effect string
	recipe string
	faults []nemesis.Fault
	holds  func(seen) bool
}

func effectCases() []effectCase {
	one := func(kind nemesis.Kind, length float64) []nemesis.Fault {
		return []nemesis.Fault{{Kind: kind, Client: "1", For: seconds(length)}}
	}
	onlyClient1Stops := func(s seen) bool { return s.during(1) <= 0 && s.during(2) > 0 }
	twoHolders := func(s seen) bool { return s.result.Broke(history.MutualExclusion) }
	busyHolder := nemesis.Fault{Kind: nemesis.ClientPartition, Client: nemesis.Holder, Busy: true, For: seconds(6)}
	isolatedHolder := busyHolder
	isolatedHolder.Kind = nemesis.Isolate
	return []effectCase{
		{"a cut-off leader is replaced", "probe", []nemesis.Fault{{Kind: nemesis.Partition, For: seconds(5)}}, seen.leaderReplaced},
		{"only the client that is cut off stops", "probe", one(nemesis.ClientPartition, 1), onlyClient1Stops},
		{"the expired session's node is gone", "probe", one(nemesis.Expire, 6), seen.nodeGone},
		{"the killed session's node is gone", "probe", one(nemesis.SessionKill, 0), seen.nodeGone},
		{"only the paused client stops", "probe", one(nemesis.Pause, 1), onlyClient1Stops},
		{"the client comes back in a new session", "probe", one(nemesis.Crash, 1), func(s seen) bool {
			_, sessions := s.connections()
			return onlyClient1Stops(s) && sessions == 2
		}},
		{"nothing is served, and the data survives", "probe", []nemesis.Fault{{Kind: nemesis.Kill, Server: nemesis.All, For: seconds(1)}}, func(s seen) bool {
			return s.during(1) <= 0 && s.during(2) <= 0 && s.unacknowledged() >= 0
		}},
		{"a frozen leader is replaced", "probe", []nemesis.Fault{{Kind: nemesis.ServerPause, For: seconds(5)}}, seen.leaderReplaced},
		{"a write takes the delay both ways", "probe", []nemesis.Fault{{Kind: nemesis.Latency, Client: "1", For: seconds(2), Delay: seconds(0.15)}}, func(s seen) bool {
			return s.during(1) > 0 && s.during(1) <= 7 && s.during(2) > s.during(1)
		}},
		{"the client reconnects in its session", "probe", one(nemesis.Reset, 0), func(s seen) bool {
			connections, sessions := s.connections()
			return connections > 1 && sessions == 1
		}},
		{"the write is not applied", "probe", []nemesis.Fault{{Kind: nemesis.LostRequest, Client: "1", When: "before-set"}}, func(s seen) bool {
			return s.result.Ops.Info == 1 && s.unacknowledged() == 0
		}},
		{"the write is applied", "probe", []nemesis.Fault{{Kind: nemesis.LostReply, Client: "1", When: "after-set"}}, func(s seen) bool {
			return s.result.Ops.Info == 1 && s.unacknowledged() == 1
		}},
		{"a stable lock outlasts the loss of ZooKeeper alone", "lock/stable", []nemesis.Fault{busyHolder}, func(s seen) bool { return !twoHolders(s) }},
		{"a stable lock is broken", "lock/stable", []nemesis.Fault{isolatedHolder}, twoHolders},
		{"a waiter cannot learn that the holder is dead", "lock/stable", []nemesis.Fault{
			{Kind: nemesis.RegistryPartition, Client: "2", For: seconds(6)}, {Kind: nemesis.Crash, Client: "1", When: "holding", For: seconds(6)},
		}, func(s seen) bool { return s.result.Sales.BlockedS > 5 }},
	}
}

func testEffects(t *testing.T, backend cluster.Backend) {
	runner := harness.InProcess{Backend: backend, Catalog: append(workloads.Builtin(), probe())}
	covered := map[nemesis.Kind]bool{}
	for _, c := range effectCases() {
		covered[c.faults[0].Kind] = true
		t.Run(string(c.faults[0].Kind)+": "+c.effect, func(t *testing.T) {
			plan := nemesis.Plan{Recipe: c.recipe, Seed: 1, Faults: c.faults}
			plan.Options = nemesis.WithDefaults(history.Options{Clients: 2, SessionTimeout: seconds(3), RegistryTTL: seconds(1), Duration: c.faults[0].For + seconds(1.5)})
			for i := range plan.Faults {
				plan.Faults[i].At = seconds(1)
			}
			s := seen{result: runner.Run(t.Context(), harness.Job{Plan: plan, Dir: t.TempDir(), Keep: harness.KeepAll})}
			var err error
			if s.History, err = history.ReadFile(filepath.Join(s.result.Dir, harness.HistoryFile)); err != nil || s.result.Error != "" || s.result.Broke(history.Progress) {
				t.Fatalf("%v: %+v", err, s.result)
			}
			struck := s.events(func(e history.Event) bool { return e.Process == history.Nemesis && e.Key == "1" })
			if len(struck) == 0 {
				t.Fatal("the fault was not recorded")
			}
			if onServers := slices.Contains([]nemesis.Kind{nemesis.Partition, nemesis.Kill, nemesis.ServerPause}, c.faults[0].Kind); struck[0].OnServers != onServers {
				t.Errorf("the fault does not say whom it struck: %+v", struck[0])
			}
			if s.start, s.stop = struck[0].Time, struck[len(struck)-1].Time; !c.holds(s) {
				t.Errorf("the effect was not seen after %+v: %+v", struck, s.result)
			}
		})
	}
	if len(covered) != len(nemesis.Kinds()) {
		t.Errorf("only %d of the %d kinds of fault have a case", len(covered), len(nemesis.Kinds()))
	}
}

func TestEachFaultHasItsEffectInSimulation(t *testing.T) { testEffects(t, sim.Virtual(t)) }

func TestEachFaultHasItsEffectOnContainers(t *testing.T) { testEffects(t, dockertest.Backend(t)) }
