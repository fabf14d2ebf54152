package docker_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/cluster/clustertest"
	"github.com/zkhavoc/zkhavoc/docker"
	"github.com/zkhavoc/zkhavoc/docker/dockertest"
	et "github.com/zkhavoc/zkhavoc/internal/ensemble/ensembletest"
)

func TestScenarios(t *testing.T) { clustertest.Run(t, dockertest.Backend(t)) }

func TestNoPeerBypassesTheProxy(t *testing.T) { et.NoPeerBypassesTheProxy(t, dockertest.Backend(t)) }

func BenchmarkBackend(b *testing.B) { et.Benchmark(b, dockertest.Backend(b)) }

// cli runs the docker command, so that what is asserted does not rest on the code under test.
func cli(t *testing.T, args ...string) string {
	t.Helper()
	var complaints strings.Builder
	cmd := exec.Command("docker", args...)
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("docker %v: %v\n%s", args, err, &complaints)
	}
	return strings.TrimSpace(string(out))
}

// containers lists those of a process whose names contain role.
func containers(t *testing.T, pid int, role, format string) string {
	return cli(t, "ps", "-a", "--filter", fmt.Sprint("label=zkhavoc.pid=", pid), "--filter", "name="+role, "--format", format)
}

func requireNoContainers(t *testing.T) {
	t.Helper()
	if left := containers(t, os.Getpid(), "zkhavoc", "{{.Names}}"); left != "" {
		t.Errorf("left behind: %s", left)
	}
}

func TestUnplannedDeathFailsTheRunAndNoOther(t *testing.T) {
	backend := dockertest.Backend(t)
	for role, text := range map[string]string{"server-1": "server-1 vanished", "proxy": "the proxy vanished"} {
		et.Sabotage(t, backend, text, func() error {
			cli(t, "kill", containers(t, os.Getpid(), role, "{{.ID}}"))
			return nil
		})
		requireNoContainers(t)
	}
	if err := errors.Join(backend.Run(t.Context(), et.Single(), et.Serves), backend.Close()); err != nil {
		t.Fatal(err)
	}
	requireNoContainers(t)
}

func TestInterruptLeavesNothing(t *testing.T) {
	et.Interrupt(t, dockertest.Backend(t))
	requireNoContainers(t)
}

func TestContainersGoWithTheHarness(t *testing.T) {
	var harness int
	et.KillHarness(t, dockertest.Backend(t), func(pid int) {
		if harness = pid; containers(t, pid, "zkhavoc", "{{.Names}}") == "" {
			t.Error("the harness has no containers")
		}
	})
	et.Eventually(t, "the containers are gone", func() bool { return containers(t, harness, "zkhavoc", "{{.Names}}") == "" })
}

func TestTwoHarnessesAndCleanLeaveEachOtherAlone(t *testing.T) {
	first, second := dockertest.Backend(t), dockertest.Backend(t)
	create := func(name string, labels ...string) string {
		name = fmt.Sprint("zkhavoc-", name, "-", os.Getpid())
		cli(t, slices.Concat([]string{"create", "--name", name}, labels, []string{"zkhavoc-proxy"})...)
		t.Cleanup(func() { _ = exec.Command("docker", "rm", name).Run() })
		return name
	}
	err := first.Run(t.Context(), et.Single(), func(ctx context.Context, c cluster.Cluster) error {
		host, _ := os.Hostname()
		orphan := create("orphan", "--label=zkhavoc.pid=999999999", "--label=zkhavoc.host="+host)
		remote := create("remote", "--label=zkhavoc.pid=999999999", "--label=zkhavoc.host=not-"+host)
		unlabelled := create("unlabelled")
		_, err := docker.Clean(ctx)
		left := strings.Fields(cli(t, "ps", "-a", "--format", "{{.Names}}"))
		if slices.Contains(left, orphan) || !slices.Contains(left, remote) || !slices.Contains(left, unlabelled) {
			t.Errorf("clean should remove only %s, but left %v", orphan, left)
		}
		return errors.Join(err, second.Run(ctx, et.Single(), et.Serves), second.Close(), c.Settle(ctx))
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestOtherImagesRunBehindTheOnlyPublishedPort(t *testing.T) {
	image := fmt.Sprint("zkhavoc-stand-in-", os.Getpid())
	if err := dockertest.Backend(t).Run(t.Context(), et.Single(), et.Serves); err != nil { // It builds the bases.
		t.Fatal(err)
	}
	dir := t.TempDir()
	compile := exec.CommandContext(t.Context(), "go", "build", "-o", dir, "./testdata/notfound")
	compile.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux")
	if output, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	cli(t, "build", "-q", "--force-rm", "-t", image, "-f", "testdata/Dockerfile", dir)
	t.Cleanup(func() { cli(t, "image", "rm", image) })

	backend := dockertest.With(t, docker.Options{Image: image, OpenSearchImage: image})
	err := backend.Run(t.Context(), cluster.Config{Servers: 1, Clients: 1, Documents: true}, func(ctx context.Context, c cluster.Cluster) error {
		published := regexp.MustCompile(`^zkhavoc-(proxy-\w+ 127\.0\.0\.1:\d+->8474/tcp|(server-1|docstore)-\w+ ?)$`)
		for line := range strings.SplitSeq(containers(t, os.Getpid(), "zkhavoc", "{{.Names}} {{.Ports}}"), "\n") {
			if !published.MatchString(line) {
				t.Errorf("only the proxy should be published, and on loopback, but there is %q", line)
			}
		}
		conn, err := c.Dial(ctx, 1, cluster.DocStore())
		if err != nil {
			return err
		}
		defer conn.Close()
		_, _ = io.WriteString(conn, "GET /locks HTTP/1.1\r\nHost: docs\r\n\r\n")
		status, err := bufio.NewReader(conn).ReadString('\n')
		if !strings.HasPrefix(status, "HTTP/1.1 404") {
			t.Errorf("the document store answered %q", status)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	et.Sabotage(t, backend, "the document store vanished", func() error {
		cli(t, "kill", containers(t, os.Getpid(), "docstore", "{{.ID}}"))
		return nil
	})

	stale := dockertest.With(t, docker.Options{ProxyImage: image})
	et.RequireError(t, stale.Run(t.Context(), et.Single(), et.Serves), "another version of zkhavoc", "make images")
}

func TestWithoutDockerTheErrorSaysWhatToDo(t *testing.T) {
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(os.TempDir(), "absent.sock"))
	et.RequireError(t, docker.New(docker.Options{}).Run(t.Context(), et.Single(), et.Serves), "cannot reach Docker", "--backend local")
}
