package havoctest

import (
	"flag"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"testing"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/internal/worker"
	"github.com/zkhavoc/zkhavoc/sim"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// workerVariable tells a copy of the test binary which call it is to serve.
const workerVariable = "ZKHAVOC_WORKER"

// start decides where the runs are made.
func (s *search) start(t *testing.T, backend cluster.Backend) (stop func()) {
	catalog := workloads.Catalog{s.workload}
	s.parallel, s.virtual = 1, backend == nil
	switch {
	case backend != nil:
		s.runner = harness.InProcess{Backend: backend, Catalog: catalog}
	case os.Getenv(inProcessVariable) != "":
		s.runner = harness.InProcess{Backend: &worker.Forgiving{Backend: sim.Virtual(t)}, Catalog: catalog, Repeatable: true}
	default:
		pool := &harness.Pool{Open: func() harness.Station { return &worker.Process{Command: s.call.worker} }}
		s.runner, s.parallel = pool, runtime.GOMAXPROCS(0)
		return func() { _ = pool.Close() } // A worker's end is never an error.
	}
	return func() {}
}

// worker returns a copy of the test binary that runs up to this call. It keeps
// the test's own flags, and -test.gocoverdir, where its coverage is added in.
func (c call) worker() *exec.Cmd {
	flags := os.Args[1:max(1, len(os.Args)-flag.NArg())]
	flags = slices.DeleteFunc(slices.Clone(flags), func(arg string) bool { return arg == "--" })
	// Being verbose makes t.Error print at once, before the worker's answer.
	flags = append(flags, "-test.run="+c.pattern(), "-test.v=true", "-test.count=1", "-test.timeout=0", "-test.artifacts=false")
	for _, off := range []string{
		"skip", "bench", "fuzz", "cpu", "testlogfile", "trace", "coverprofile", "cpuprofile", "memprofile", "blockprofile", "mutexprofile",
	} {
		flags = append(flags, "-test."+off+"=")
	}
	self, err := os.Executable()
	cmd := exec.Command(self, slices.Concat(flags, []string{"--"}, flag.Args())...)
	if err != nil {
		cmd.Err = err
	}
	cmd.Dir = home
	cmd.Env = append(os.Environ(), workerVariable+"="+c.name(), "GORACE="+os.Getenv("GORACE")+" atexit_sleep_ms=0 log_path=stderr")
	return cmd
}

// serve is the life of a worker. It ends the test in the ordinary way, so that
// cleanups run and coverage is written.
func serve(t *testing.T, w *workloads.Workload) {
	worker.ServeGuest(t, workloads.Catalog{w})
	t.SkipNow()
}
