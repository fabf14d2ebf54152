package sim_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/sim"
)

// mark notes its caller's line.
func mark(line *string) bool {
	_, _, n, _ := runtime.Caller(1)
	*line = fmt.Sprintf("virtual_test.go:%d", n)
	return true
}

func TestABrokenBodyCostsItsRunAndNamesItsLine(t *testing.T) {
	var line string
	for _, c := range []struct {
		says   string
		script func(*scene)
	}{
		{"panic", func(*scene) { panic(mark(&line)) }},
		{"deadlock", func(*scene) { make(chan bool) <- mark(&line) }},
		{"deadlock", func(s *scene) {
			s.connect(1, 1) // its pings keep the clock going
			make(chan bool) <- mark(&line)
		}},
		{"left goroutines behind", func(*scene) { go func() { make(chan bool) <- mark(&line) }() }},
		{"left goroutines behind", func(s *scene) {
			s.connect(1, 1)
			s.conns, line = nil, "an open zk.Conn"
		}},
		{"exited without returning", func(*scene) {
			line = ""
			runtime.Goexit()
		}},
	} {
		err := perform(t.Context(), sim.Virtual(t), cluster.Config{}, c.script)
		if got := fmt.Sprint(err); !strings.Contains(got, c.says) || !strings.Contains(got, line) {
			t.Errorf("got %q, want %q at %s", got, c.says, line)
		}
		play(t, cluster.Config{}, func(s *scene) { s.connect(1, 1) })
	}
}

func TestCancellingEndsARunThatWouldGoOnForEver(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("enough")
	running := make(chan bool, 1)
	go func() {
		<-running
		cancel(cause)
	}()
	err := perform(ctx, sim.Virtual(t), cluster.Config{}, func(s *scene) {
		conn := s.connect(1, 1)
		for running <- true; s.ctx.Err() == nil; runtime.Gosched() {
			must(conn.Sync("/"))
		}
	})
	expect(t, "error", err, cause)
}

func TestCryptoRandFollowsTheSeedDuringARunOnly(t *testing.T) {
	draw := func(seed uint64) (text string) {
		play(t, cluster.Config{Seed: seed}, func(*scene) { text = rand.Text() })
		return text
	}
	system := rand.Reader
	expect(t, "the same seed", draw(1), draw(1))
	expect(t, "another seed gives the same", draw(1) == draw(2), false)
	expect(t, "reader afterwards", rand.Reader, system)
}

func TestCallsAtOneInstantDoNotDependOnTheirOrder(t *testing.T) {
	run := func(order [3]int) (outcome [3]string) {
		play(t, cluster.Config{Seed: 5}, func(s *scene) {
			conns := [3]*raw{s.raw(1, 1), s.raw(2, 1), s.raw(3, 2)}
			for _, i := range order {
				conns[i].send(create("/n", zk.FlagSequence))
				must(s.Delay(s.ctx, time.Millisecond, cluster.Link{From: cluster.Server(1), To: cluster.Client(i + 1)}))
			}
			var readers sync.WaitGroup
			for i, r := range conns {
				readers.Go(func() {
					a := must(r.receive())
					outcome[i] = a.body.Text() + time.Now().String()
				})
			}
			readers.Wait()
		})
		return outcome
	}
	expect(t, "outcome", run([3]int{2, 1, 0}), run([3]int{0, 1, 2}))
}

func TestNodesThatDoNotExistAreRefused(t *testing.T) {
	play(t, cluster.Config{}, func(s *scene) {
		_, dial := s.Dial(s.ctx, 1, cluster.DocStore())
		_, kill := s.Kill(s.ctx, 4)
		_, hold := s.Hold(s.ctx, cluster.Link{From: cluster.Server(0), To: cluster.Server(1)})
		expect(t, "errors", fmt.Sprint(errors.Join(dial, kill, hold)), `there is no docstore-1: set Documents in the cluster's Config
there is no server-4: the ensemble has 3 servers
there is no server-0: the ensemble has 3 servers`)
	})
}
