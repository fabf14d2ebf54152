package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/docker"
	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/local"
	"github.com/zkhavoc/zkhavoc/internal/suggest"
	"github.com/zkhavoc/zkhavoc/internal/worker"
	"github.com/zkhavoc/zkhavoc/sim"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// This file is the one place that knows the backends by name.

const (
	simBackend    = "sim"
	dockerBackend = "docker"
	localBackend  = "local"
	maxJobs       = 256
)

func backendNames() []string { return []string{simBackend, dockerBackend, localBackend} }

// backendFlags say where runs are made.
type backendFlags struct {
	name   string
	jobs   int
	docker docker.Options
}

func (f *backendFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.name, "backend", simBackend, "where to run: sim, docker or local")
	flags.IntVar(&f.jobs, "jobs", 0, "runs at a time (default: all cores on sim, else 1)")
	flags.StringVar(&f.docker.Image, "image", "", "another ZooKeeper `IMAGE` for the docker backend")
	flags.StringVar(&f.docker.OpenSearchURL, "opensearch-url", "", "the `URL` of the document store, for lock/document on real servers")
	flags.StringVar(&f.docker.OpenSearchImage, "opensearch-image", "", "an `IMAGE` to start as that store, on the docker backend")
	complete(cmd, "backend", backendNames()...)
}

// venue makes runs on one backend. The caller closes it.
type venue struct {
	flags backendFlags
	// parallel is how many runs to make at once, and virtual says that they are
	// all repeatable and cheap.
	parallel int
	virtual  bool

	catalog workloads.Catalog
	// workers run what can live under a virtual clock, and live all else.
	workers, live harness.Pool
}

// open checks the flags against the recipes that are to run. It starts nothing.
func (f backendFlags) open(cmd *cobra.Command, recipes workloads.Catalog) (*venue, error) {
	f.name = strings.ToLower(f.name)
	f.docker.Log = slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	v := &venue{flags: f, parallel: f.jobs, virtual: f.name == simBackend, catalog: workloads.Builtin()}
	var backend func() cluster.Backend
	switch f.name {
	case simBackend:
		backend = sim.RealTime
	case dockerBackend:
		backend = func() cluster.Backend { return docker.New(f.docker) }
	case localBackend:
		backend = func() cluster.Backend {
			return local.New(local.Options{OpenSearchURL: f.docker.OpenSearchURL, Log: f.docker.Log})
		}
	default:
		return nil, fmt.Errorf("--backend: %w The backends are sim, docker and local", suggest.Unknown("backend", f.name, backendNames()))
	}
	if cmd.Flags().Changed("jobs") && (f.jobs < 1 || f.jobs > maxJobs) {
		return nil, fmt.Errorf("--jobs: %d is out of range: give 1 to %d", f.jobs, maxJobs)
	}
	for _, w := range recipes {
		v.virtual = v.virtual && !w.RealTime
		if w.Documents && f.name != simBackend && f.docker.OpenSearchURL == "" && f.docker.OpenSearchImage == "" {
			return nil, fmt.Errorf("%s needs a document store on real servers: give --opensearch-url, or --opensearch-image with --backend docker", w.Name)
		}
	}
	if v.parallel == 0 && v.virtual {
		v.parallel = runtime.GOMAXPROCS(0)
	}
	v.parallel = max(v.parallel, 1)
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("find this program, to start its workers: %w", err)
	}
	v.workers.Open = func() harness.Station {
		return &worker.Process{Command: func() *exec.Cmd { return exec.Command(self, workerCommand) }}
	}
	v.live.Open = func() harness.Station { return harness.InProcess{Backend: backend(), Catalog: v.catalog} }
	return v, nil
}

// checkUnused refuses flags that the backend would ignore: a run that seems to
// have tested an image, and has not, is worse than none.
func (f backendFlags) checkUnused() error {
	switch name := strings.ToLower(f.name); {
	case name != dockerBackend && (f.docker.Image != "" || f.docker.OpenSearchImage != ""):
		return errors.New("--image and --opensearch-image need --backend docker")
	case name == simBackend && f.docker.OpenSearchURL != "":
		return errors.New("--opensearch-url needs --backend docker or local: the simulator has a document store of its own")
	}
	return nil
}

// with opens the venue for one command's work.
func (f backendFlags) with(cmd *cobra.Command, recipes workloads.Catalog, work func(*venue) error) error {
	v, err := f.open(cmd, recipes)
	if err == nil {
		err = f.checkUnused()
	}
	// Said once and at the start, rather than as the error of every run.
	if err == nil && v.flags.name == dockerBackend {
		err = docker.Check(cmd.Context())
	}
	if err != nil {
		return err
	}
	err = work(v)
	if closeErr := v.Close(); closeErr != nil {
		return fmt.Errorf("clean up: %w; 'zkhavoc clean' removes what is left", closeErr)
	}
	return err
}

// Run implements harness.Runner.
func (v *venue) Run(ctx context.Context, job harness.Job) history.Result {
	if w, err := v.catalog.Find(job.Plan.Recipe); v.flags.name == simBackend && err == nil && !w.RealTime {
		return v.workers.Run(ctx, job)
	}
	return v.live.Run(ctx, job)
}

func (v *venue) Close() error { return errors.Join(v.workers.Close(), v.live.Close()) }

// args returns the flags that choose this venue again, without any password.
func (v *venue) args() (args []string) {
	store := v.flags.docker.OpenSearchURL
	if parsed, err := url.Parse(store); err == nil {
		store = parsed.Redacted()
	}
	for _, flag := range [][2]string{
		{"--backend", v.flags.name}, {"--image", v.flags.docker.Image},
		{"--opensearch-url", store}, {"--opensearch-image", v.flags.docker.OpenSearchImage},
	} {
		if flag[1] != "" && v.flags.name != simBackend {
			args = append(args, flag[:]...)
		}
	}
	return args
}

const workerCommand = "worker"

func newWorker() *cobra.Command {
	return &cobra.Command{
		Use: workerCommand, Short: "Make simulated runs for a parent process", Hidden: true,
		Run: func(*cobra.Command, []string) { worker.Main(workloads.Builtin()) },
	}
}
