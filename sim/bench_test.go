package sim_test

import (
	"sync"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/sim"
)

// benchmark times runs of a script. A virtual clock needs a *testing.T, which a
// benchmark lacks; a blank one serves, since nothing is ever reported to it.
func benchmark(b *testing.B, script func(*scene)) {
	b.ReportAllocs()
	backend := sim.Virtual(new(testing.T))
	for seed := uint64(0); b.Loop(); seed++ {
		if err := perform(b.Context(), backend, cluster.Config{Seed: seed}, script); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkEmptyRun(b *testing.B) { benchmark(b, func(*scene) {}) }

// BenchmarkMinute has five go-zookeeper clients make 2,500 requests, half of them
// writes, in 60 virtual seconds with one election.
func BenchmarkMinute(b *testing.B) {
	benchmark(b, func(s *scene) {
		var clients sync.WaitGroup
		for id := 1; id <= 5; id++ {
			conn := s.connect(id, 1+id%3, 1+(id+1)%3)
			clients.Go(func() {
				for range 125 {
					path, _ := conn.Create("/n", nil, zk.FlagEphemeralSequential, open)
					_, _, _ = conn.Children("/")
					_, _, _, _ = conn.GetW(path)
					_ = conn.Delete(path, -1)
					time.Sleep(470 * time.Millisecond)
				}
			})
		}
		time.Sleep(20 * time.Second)
		leader, _ := s.roles()
		restart := must(s.Kill(s.ctx, leader))
		time.Sleep(10 * time.Second)
		s.heal(restart)
		clients.Wait()
	})
}

// BenchmarkIdleHour has five sessions do nothing but ping.
func BenchmarkIdleHour(b *testing.B) {
	benchmark(b, func(s *scene) {
		for id := 1; id <= 5; id++ {
			s.connect(id, 1+id%3)
		}
		time.Sleep(time.Hour)
	})
}
