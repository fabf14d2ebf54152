//go:build unix

package local_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/cluster/clustertest"
	et "github.com/zkhavoc/zkhavoc/internal/ensemble/ensembletest"
	"github.com/zkhavoc/zkhavoc/internal/local"
	"github.com/zkhavoc/zkhavoc/internal/local/localtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestScenarios(t *testing.T) { clustertest.Run(t, localtest.Backend(t)) }

func TestNoPeerBypassesTheProxy(t *testing.T) { et.NoPeerBypassesTheProxy(t, localtest.Backend(t)) }

func BenchmarkBackend(b *testing.B) { et.Benchmark(b, localtest.Backend(b)) }

// scratch is the temporary folder of a test, in which only its own servers live.
type scratch string

func newScratch(t *testing.T) scratch {
	dir := filepath.Join(t.TempDir(), "with space")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", dir)
	return scratch(dir)
}

func (s scratch) folders() []string {
	folders, _ := filepath.Glob(filepath.Join(string(s), "zkhavoc-server-*"))
	return folders
}

// processes returns the pids of the only server and of its supervisor.
func (s scratch) processes(t *testing.T) (jvm, supervisor int) {
	folders := s.folders()
	if len(folders) != 1 {
		t.Fatalf("want one server, but there are %v", folders)
	}
	pid, readErr := os.ReadFile(filepath.Join(folders[0], "pid"))
	jvm, jvmErr := strconv.Atoi(strings.TrimSpace(string(pid)))
	supervisor, supervisorErr := strconv.Atoi(strings.Split(filepath.Base(folders[0]), "-")[2])
	if err := errors.Join(readErr, jvmErr, supervisorErr); err != nil {
		t.Fatal(err)
	}
	return jvm, supervisor
}

func (s scratch) requireEmpty(t *testing.T) {
	t.Helper()
	if left := s.folders(); left != nil {
		t.Errorf("left behind: %v", left)
	}
}

func TestUnplannedDeathFailsTheRunAndNoOther(t *testing.T) {
	dir, backend := newScratch(t), localtest.Backend(t)
	et.Sabotage(t, backend, "server-1 exited with status 137", func() error {
		jvm, _ := dir.processes(t)
		return syscall.Kill(jvm, syscall.SIGKILL)
	})
	et.Sabotage(t, backend, "server-1 vanished", func() error {
		_, supervisor := dir.processes(t)
		return syscall.Kill(supervisor, syscall.SIGKILL)
	})
	dir.requireEmpty(t)
	if err := backend.Run(t.Context(), et.Single(), et.Serves); err != nil {
		t.Fatal(err)
	}
}

func TestInterruptLeavesNothing(t *testing.T) {
	dir := newScratch(t)
	et.Interrupt(t, localtest.Backend(t))
	dir.requireEmpty(t)
}

func TestServersDieWithTheHarness(t *testing.T) {
	var dir scratch
	if os.Getenv("ZKHAVOC_TEST_VICTIM") == "" {
		dir = newScratch(t)
	}
	var jvm int
	et.KillHarness(t, localtest.Backend(t), func(int) { jvm, _ = dir.processes(t) })
	et.Eventually(t, "the server and its data are gone", func() bool { return syscall.Kill(jvm, 0) != nil && dir.folders() == nil })
}

func TestTwoHarnessesAndCleanLeaveEachOtherAlone(t *testing.T) {
	dir, first, second := newScratch(t), localtest.Backend(t), localtest.Backend(t)
	orphan, stranger := filepath.Join(string(dir), "zkhavoc-server-999999999-abcdef"), filepath.Join(string(dir), "zkhavoc-server-notes")
	err := first.Run(t.Context(), et.Single(), func(ctx context.Context, c cluster.Cluster) error {
		err := errors.Join(second.Run(ctx, et.Single(), et.Serves), second.Close(), os.Mkdir(orphan, 0o700), os.Mkdir(stranger, 0o700))
		removed, cleanErr := local.Clean(ctx)
		if len(removed) != 1 || removed[0] != orphan || len(dir.folders()) != 2 {
			t.Errorf("clean removed %v and left %v", removed, dir.folders())
		}
		return errors.Join(err, cleanErr, c.Settle(ctx))
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestFullDiskIsAHarnessError(t *testing.T) {
	if _, err := os.Stat("/dev/full"); err != nil {
		t.Skip(err)
	}
	cfg := et.Single()
	cfg.LogDir = t.TempDir()
	if err := os.Symlink("/dev/full", filepath.Join(cfg.LogDir, "server-1.log")); err != nil {
		t.Fatal(err)
	}
	et.RequireError(t, localtest.Backend(t).Run(t.Context(), cfg, et.Serves), "saving the log of server-1", "no space left")
}

func TestFaultsOnWhatIsNotThereAreRefused(t *testing.T) {
	var late cluster.Undo
	err := localtest.Backend(t).Run(t.Context(), et.Single(), func(ctx context.Context, c cluster.Cluster) (err error) {
		_, err = c.Kill(ctx, 2)
		et.RequireError(t, err, "no server-2")
		_, err = c.Dial(ctx, 2, cluster.Server(1))
		et.RequireError(t, err, "no link from client-2 to server-1")
		late, err = c.Kill(ctx, 1)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	et.RequireError(t, late(t.Context()), "the run is over")
}

func TestWhatCannotRunSaysWhatToDo(t *testing.T) {
	documents := cluster.Config{Servers: 1, Documents: true}
	for i, tc := range []struct {
		options local.Options
		cfg     cluster.Config
		want    []string
	}{
		{local.Options{Home: t.TempDir()}, et.Single(), []string{"apt-get install zookeeper", "ZOOKEEPER_HOME"}},
		{local.Options{}, cluster.Config{}, []string{"1 to 9 servers"}},
		{local.Options{}, documents, []string{"--opensearch-url", "--opensearch-image"}},
		{local.Options{OpenSearchURL: "localhost:9200"}, documents, []string{"--opensearch-url must look like"}},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			backend := clustertest.Provide(t, local.New(tc.options), nil)
			et.RequireError(t, backend.Run(t.Context(), tc.cfg, et.Serves), tc.want...)
		})
	}
}
