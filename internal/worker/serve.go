package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
	"testing"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/sim"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// Main is Serve for a program that is no test. Virtual time needs a *testing.T,
// and the one way to get it takes over the process.
func Main(catalog workloads.Catalog) {
	os.Args = os.Args[:1]
	testing.Main(func(string, string) (bool, error) { return true, nil },
		[]testing.InternalTest{{Name: "worker", F: func(t *testing.T) { Serve(t, catalog) }}}, nil, nil)
}

// The collector is cheapest between runs, when next to nothing is alive. A
// ballast that is never touched, and so takes no memory, keeps it from starting
// within a run of the usual size, and the runtime from giving back pages that
// the next run would fault in again.
const (
	ballastBytes = 24 << 20
	gcPercent    = 150
)

// Serve runs the jobs that come on standard input, until it closes. It is the
// whole life of a child: if a run stops the clock, it ends the process.
func Serve(t *testing.T, catalog workloads.Catalog) {
	serve(t, catalog, sim.Virtual(t), func() bool { return false })
}

// ServeGuest is Serve for a user's code, which may leave goroutines behind.
func ServeGuest(t *testing.T, catalog workloads.Catalog) {
	// Such goroutines keep their whole run in memory, until the child is replaced.
	const mostLeaks = 20
	backend := &Forgiving{Backend: sim.Virtual(t)}
	serve(t, catalog, backend, func() bool { return backend.leaks >= mostLeaks })
}

func serve(t *testing.T, catalog workloads.Catalog, virtual cluster.Backend, wornOut func() bool) {
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(gcPercent)
	defer runtime.KeepAlive(make([]byte, ballastBytes))
	// Ctrl-C is the parent's to hear; it closes the input, as its death would.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	ctx, dismissed := context.WithCancel(context.Background())
	defer dismissed()
	jobs := make(chan harness.Job)
	go func() {
		defer close(jobs)
		defer dismissed()
		for input := json.NewDecoder(pollableInput()); ; {
			var job harness.Job
			if input.Decode(&job) != nil {
				return
			}
			jobs <- job
		}
	}()
	clock := &watched{Backend: virtual}
	runner := harness.InProcess{Backend: clock, Catalog: catalog, Repeatable: true}
	for job := range jobs {
		stop := clock.watch(func(err error) {
			reply(answer{Result: job.Failed(backend, fmt.Errorf("seed %d: %w", job.Plan.Seed, err)), Last: true})
			os.Exit(1)
		})
		result := runner.Run(ctx, job)
		stop()
		// A run that went wrong may have left goroutines behind.
		a := answer{Result: result, Last: result.Error != "" || t.Failed() || wornOut(), TestFailed: t.Failed()}
		if reply(a); a.Last {
			return
		}
		runtime.GC()
	}
}

// pollableInput returns standard input so that reading it parks the goroutine. A
// blocking read would keep the one processor from each new run for some 15 ms,
// until the runtime noticed.
func pollableInput() *os.File {
	_ = syscall.SetNonblock(syscall.Stdin, true) // If it fails, reads are only slower.
	return os.NewFile(uintptr(syscall.Stdin), "jobs")
}

func reply(a answer) {
	text, _ := json.Marshal(a) // Every field encodes.
	fmt.Printf("\n%s%s\n", mark, text)
}
