// Package ensembletest holds the tests and benchmarks that apply to both real
// backends, and to no simulated one.
package ensembletest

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
	"strings"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
)

// Patience bounds every wait for something that must happen.
const Patience = time.Minute

// Single is the cheapest cluster.
func Single() cluster.Config { return cluster.Config{Servers: 1, Clients: 1} }

// Serves is a body that requires a working ensemble.
func Serves(ctx context.Context, c cluster.Cluster) error { return c.Settle(ctx) }

// Eventually fails the test unless something comes to be true.
func Eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !happened(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain until %s", what)
		}
	}
}

// RequireError fails the test unless err contains each of the texts.
func RequireError(t *testing.T, err error, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if err == nil || !strings.Contains(err.Error(), text) {
			t.Fatalf("got the error %v, want one with %q", err, text)
		}
	}
}

// Sabotage calls harm during a run, and requires that the run is cancelled and
// fails with the given text, even though its body reports no error.
func Sabotage(t *testing.T, backend cluster.Backend, text string, harm func() error) {
	t.Helper()
	RequireError(t, backend.Run(t.Context(), Single(), func(ctx context.Context, _ cluster.Cluster) error {
		if err := harm(); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
		case <-time.After(Patience):
			t.Error("the body was not cancelled")
		}
		return nil
	}), text, "no fault asked for it")
}

// Interrupt cancels a run while a server is frozen and a link is held.
func Interrupt(t *testing.T, backend cluster.Backend) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := backend.Run(ctx, Single(), func(ctx context.Context, c cluster.Cluster) error {
		_, freezeErr := c.Freeze(ctx, 1)
		_, holdErr := c.Hold(ctx, cluster.Link{From: cluster.Client(1), To: cluster.Server(1)})
		cancel()
		return errors.Join(freezeErr, holdErr)
	})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("a cancelled run gave %v", err)
	}
}

// KillHarness runs the calling test again in a child process, where it freezes a
// server of the backend and waits. The parent calls alive with the child's pid,
// and then sends it SIGKILL.
func KillHarness(t *testing.T, backend cluster.Backend, alive func(pid int)) {
	t.Helper()
	const role, ready = "ZKHAVOC_TEST_VICTIM", "the victim is ready"
	if os.Getenv(role) != "" {
		t.Fatal(backend.Run(t.Context(), Single(), func(ctx context.Context, c cluster.Cluster) error {
			if _, err := c.Freeze(ctx, 1); err != nil {
				return err
			}
			fmt.Println(ready)
			_, err := io.Copy(io.Discard, os.Stdin)
			return err
		}))
	}
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), role+"=1")
	_, inErr := child.StdinPipe()
	out, outErr := child.StdoutPipe()
	if err := errors.Join(inErr, outErr, child.Start()); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = child.Process.Kill(), child.Wait() }()
	for lines := bufio.NewScanner(out); lines.Scan(); t.Log(lines.Text()) {
		if lines.Text() == ready {
			alive(child.Process.Pid)
			return
		}
	}
	t.Fatal("the child ended before it was ready")
}

// notification matches a log's record of a vote, and gives the sender.
var notification = regexp.MustCompile(`Notification: my state:LOOKING; n\.sid:(\d+)`)

// NoPeerBypassesTheProxy holds every peer link, and requires that the servers
// lose their leader and, by their own logs, receive no vote but their own.
func NoPeerBypassesTheProxy(t *testing.T, backend cluster.Backend) {
	cfg := cluster.Config{Servers: 3, LogDir: t.TempDir()}
	// votes counts those that a server has logged, its own and others'.
	votes := func(id int) (own, foreign int) {
		log, _ := os.ReadFile(filepath.Join(cfg.LogDir, cluster.Server(id).String()+".log"))
		for _, vote := range notification.FindAllSubmatch(log, -1) {
			if string(vote[1]) == fmt.Sprint(id) {
				own++
			} else {
				foreign++
			}
		}
		return own, foreign
	}
	// moreVotes waits until each server has sent out n more, as its own copies show.
	moreVotes := func(n int) {
		before := [4]int{}
		for id := 1; id <= 3; id++ {
			before[id], _ = votes(id)
		}
		for id := 1; id <= 3; id++ {
			Eventually(t, "the servers vote", func() bool { own, _ := votes(id); return own >= before[id]+n })
		}
	}
	err := backend.Run(t.Context(), cfg, func(ctx context.Context, c cluster.Cluster) error {
		// The lowest id asks the others to call it back, which is when they could go round the proxy.
		restart, err := c.Kill(ctx, 1)
		if err != nil {
			return err
		}
		if err := errors.Join(restart(ctx), c.Settle(ctx)); err != nil {
			return err
		}
		peers := []cluster.Node{cluster.Server(1), cluster.Server(2), cluster.Server(3)}
		if _, err := c.Hold(ctx, cluster.Between(peers, peers)...); err != nil {
			return err
		}
		time.Sleep(cluster.Tick) // For lines that are on their way to the logs.
		heard := [4]int{}
		for id := 1; id <= 3; id++ {
			if _, heard[id] = votes(id); heard[id] == 0 {
				t.Errorf("the log of server %d shows no vote of a peer even before the hold", id)
			}
		}
		moreVotes(2)
		for id := 1; id <= 3; id++ {
			if _, foreign := votes(id); foreign > heard[id] {
				t.Errorf("server %d received %d votes while all its links were held", id, foreign-heard[id])
			}
		}
		if leader, _ := c.Leader(ctx); leader != 0 {
			t.Errorf("server %d leads without peers", leader)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
