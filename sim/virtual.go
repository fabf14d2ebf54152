package sim

import (
	"context"
	cryptorand "crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/stacks"
)

// All of these are virtual.
const (
	// stuckAfter is how long a body may go without a request or a fault before it
	// is taken for deadlocked. The runtime cannot tell, since sessions go on pinging.
	stuckAfter = 48 * time.Hour
	// grace is how long goroutines have to end once they have been told to.
	grace = time.Minute
)

// Virtual returns the simulator on a virtual clock. Each run is a
// testing/synctest bubble, which is all that t is needed for: a run that fails,
// panics, deadlocks or leaves goroutines behind gives an error, and leaves t alone.
//
// During a run crypto/rand.Reader is a stream drawn from the seed, for the whole
// process. So runs take turns, and must not overlap with other tests that use it.
func Virtual(t *testing.T) cluster.Backend { return virtual{t: t} }

type virtual struct {
	backend
	t *testing.T
}

// turn is held by the run that has replaced crypto/rand.Reader.
var turn sync.Mutex

func (v virtual) Run(ctx context.Context, cfg cluster.Config, body func(context.Context, cluster.Cluster) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	turn.Lock()
	defer turn.Unlock()
	defer seedCryptoRand(cfg.Seed)()

	b := &bubble{outer: ctx, cfg: cfg, body: body}
	defer context.AfterFunc(ctx, func() { b.cancelled.Store(true) })()
	// synctest ends its caller's goroutine if the race detector has spoken.
	ended := make(chan any)
	go func() {
		defer func() { ended <- recover() }()
		synctest.Test(v.t, func(*testing.T) { b.run() })
	}()
	p := <-ended
	b.mu.Lock()
	defer b.mu.Unlock()
	if p == nil || b.abandoned {
		return b.err
	}
	if !strings.HasPrefix(fmt.Sprint(p), "deadlock") {
		return fmt.Errorf("start the virtual clock: %v", p)
	}
	return errors.Join(b.err, fmt.Errorf("%w, blocked at %s: end them, and close every session, before returning", ErrLeftBehind, b.blockedAt()))
}

// ErrLeftBehind is in the error of a run whose goroutines outlived it.
var ErrLeftBehind = errors.New("the run left goroutines behind")

// seedCryptoRand does what testing/cryptotest does, but also in a binary that is
// no test. go-zookeeper names its lock nodes from this source.
func seedCryptoRand(seed uint64) (restore func()) {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	system := cryptorand.Reader
	cryptorand.Reader = &seededReader{stream: rand.NewChaCha8(key)}
	return func() { cryptorand.Reader = system }
}

type seededReader struct {
	mu     sync.Mutex
	stream *rand.ChaCha8
}

func (r *seededReader) Read(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stream.Read(p)
}

// bubble is one run under virtual time.
type bubble struct {
	outer context.Context
	cfg   cluster.Config
	body  func(context.Context, cluster.Cluster) error
	// cancelled is polled, since nothing outside may touch a bubble's channels.
	cancelled atomic.Bool

	mu sync.Mutex
	// label is how the runtime's dumps mark the bubble's goroutines.
	label string
	err   error
	// abandoned says that err already explains the goroutines that are left.
	abandoned bool
}

func (b *bubble) run() {
	b.mu.Lock()
	defer b.mu.Unlock()
	header := make([]byte, 128)
	b.label = bubbleOf(string(header[:runtime.Stack(header, false)]))

	c, err := start(b.cfg, synctest.Wait)
	if err != nil {
		b.err = err
		return
	}
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(b.outer))
	result := make(chan error, 1)
	go b.call(ctx, c, result)
	if err = b.await(c, result); b.abandoned {
		cancel(err)
		select {
		case <-result: //nolint:errcheck // The reason to abandon it says more.
		case <-time.After(grace):
		}
	}
	cancel(nil)
	b.err = err
	if breach := c.stop(); breach != nil {
		b.err = errors.Join(breach, err)
	}
	// Time stops when this returns, so let those who are ending do so.
	time.Sleep(grace)
}

func (b *bubble) call(ctx context.Context, c cluster.Cluster, result chan<- error) {
	err := errors.New("the run's goroutine exited without returning, as it does after t.Fatal")
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic at %s: %v", stacks.PanicSite(string(debug.Stack())), p)
		}
		result <- err
	}()
	err = b.body(ctx, c)
}

// await returns the body's result, or the reason to abandon it.
func (b *bubble) await(c *simulated, result <-chan error) error {
	for began := time.Now(); ; {
		select {
		case err := <-result:
			return err
		case <-time.After(max(time.Second, time.Since(began)/64) + 1):
		}
		if b.abandoned = b.cancelled.Load(); b.abandoned {
			return context.Cause(b.outer)
		}
		if b.abandoned = c.world.Idle() > stuckAfter; b.abandoned {
			return fmt.Errorf("deadlock: nothing happened in %v of virtual time; goroutines are blocked at %s", stuckAfter, b.blockedAt())
		}
	}
}

// bubbleOf returns the mark of the bubble in the first line of a goroutine's stack.
func bubbleOf(stack string) string {
	header, _, _ := strings.Cut(stack, "\n")
	_, rest, _ := strings.Cut(header, "synctest bubble ")
	return rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
}

// blockedAt lists the lines at which the body's goroutines wait.
func (b *bubble) blockedAt() string {
	const most = 5
	dump := make([]byte, 1<<20)
	n := runtime.Stack(dump, true)
	for ; n == len(dump); n = runtime.Stack(dump, true) {
		dump = make([]byte, 2*len(dump))
	}
	var own, library []string
	for stack := range strings.SplitSeq(string(dump[:n]), "\n\n") {
		switch {
		case bubbleOf(stack) != b.label, strings.Contains(stack, "testing/synctest."), strings.Contains(stack, "simnet.(*World).Start"):
		case strings.Contains(stack, "created by github.com/go-zookeeper/zk."):
			library = []string{stacks.Site(stack) + " (an open zk.Conn)"}
		default:
			own = append(own, stacks.Site(stack))
		}
	}
	slices.Sort(own)
	own = slices.Compact(own)
	if len(own) == 0 {
		own = library
	}
	return strings.Join(own[:min(most, len(own))], ", ")
}
