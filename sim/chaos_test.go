package sim_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/cluster"
)

var chaosSeeds = flag.Uint64("chaos.seeds", 60, "how many seeds the chaos test runs")

// strike brings one random fault, from all that a Cluster offers.
func (s *scene) strike(r *rand.Rand) cluster.Undo {
	var links []cluster.Link
	for range 1 + r.IntN(2*s.servers) {
		from, to := cluster.Server(1+r.IntN(s.servers)), cluster.Server(1+r.IntN(s.servers))
		if r.IntN(4) == 0 {
			from = cluster.Client(1 + r.IntN(3))
		}
		both := cluster.Between([]cluster.Node{from}, []cluster.Node{to})
		links = append(links, both[r.IntN(2):]...)
	}
	victims := []int{1 + r.IntN(s.servers)}
	if leader, _ := s.roles(); leader != 0 && r.IntN(2) == 0 {
		victims = append(victims[:r.IntN(2)], leader)
	}
	switch r.IntN(6) {
	case 0:
		return must(s.Kill(s.ctx, victims...))
	case 1:
		return must(s.Freeze(s.ctx, victims...))
	case 2:
		return must(s.Delay(s.ctx, time.Duration(r.Int64N(int64(1500*time.Millisecond))), links...))
	case 3:
		check(s.Reset(s.ctx, links...))
		return must(s.Hold(s.ctx))
	default:
		return must(s.Hold(s.ctx, links...))
	}
}

// chaos has three clients create nodes under overlapping faults, checks the
// outcome against the facts, and returns all that was seen, with its times.
func chaos(t *testing.T, seed uint64) (seen []string) {
	var (
		mu           sync.Mutex
		facts        []cluster.Fact
		acked, trace []string
	)
	note := func(format string, args ...any) {
		trace = append(trace, time.Now().Format(time.RFC3339Nano)+fmt.Sprintf(format, args...))
	}
	cfg := cluster.Config{Seed: seed, Servers: []int{3, 5, 3, 1, 3, 2, 4}[seed%7], Observe: func(f cluster.Fact) {
		mu.Lock()
		defer mu.Unlock()
		facts = append(facts, f)
		note(" %+v", f)
	}}
	play(t, cfg, func(s *scene) {
		var clients, faults sync.WaitGroup
		end := time.Now().Add(30 * time.Second)
		for id := 1; id <= 3; id++ {
			conn, r := s.connect(id, 1+id%s.servers, 1+(id+1)%s.servers), rand.New(rand.NewPCG(seed, uint64(id)))
			clients.Go(func() {
				for time.Sleep(time.Duration(r.Int64N(1e8))); time.Now().Before(end); time.Sleep(time.Duration(r.Int64N(3e8))) {
					path, err := conn.Create("/n", nil, zk.FlagSequence, open)
					mu.Lock()
					if note(" %d %s %v", id, path, err); err == nil {
						acked = append(acked, path[1:])
					}
					mu.Unlock()
				}
			})
		}
		for r := rand.New(rand.NewPCG(seed, 0)); time.Now().Before(end); time.Sleep(time.Duration(r.Int64N(3e9))) {
			undo, length := s.strike(r), time.Duration(r.Int64N(5e9))
			faults.Go(func() {
				time.Sleep(length)
				check(undo(s.ctx))
			})
		}
		faults.Wait()
		healed := time.Now()
		s.heal()
		if took := time.Since(healed); took > 8*time.Second {
			t.Errorf("seed %d: recovery took %v", seed, took)
		}
		clients.Wait()
		s.heal()

		created := []string{"zookeeper"}
		mu.Lock()
		for i, f := range facts {
			if i > 0 && f.Zxid <= facts[i-1].Zxid {
				t.Errorf("seed %d: %+v was observed after %+v", seed, f, facts[i-1])
			}
			if f.Kind == cluster.Created {
				created = append(created, f.Path[1:])
			}
		}
		mu.Unlock()
		slices.Sort(created)
		for _, name := range acked {
			if _, found := slices.BinarySearch(created, name); !found {
				t.Errorf("seed %d: %s was acknowledged and never observed", seed, name)
			}
		}
		for id := 1; id <= s.servers; id++ {
			names, _, err := s.connect(cluster.Admin, id).Children("/")
			if slices.Sort(names); err != nil || !slices.Equal(names, created) {
				t.Errorf("seed %d: server %d has %d nodes (%v), and %d were observed", seed, id, len(names), err, len(created))
			}
		}
		// The rest is left out: closing a disconnected zk.Conn is a race in the client.
		mu.Lock()
		defer mu.Unlock()
		seen = trace
	})
	return seen
}

func TestUnderAnyFaultsReplicasAgreeAndRunsRepeat(t *testing.T) {
	for seed := range *chaosSeeds {
		first, second := chaos(t, seed), chaos(t, seed)
		if i := firstDifference(first, second); i >= 0 {
			t.Fatalf("seed %d diverged:\n%s\n%s", seed, append(first, "the end")[i], append(second, "the end")[i])
		}
	}
}
