//go:build unix

package driver_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/zkhavoc/zkhavoc/internal/driver"
)

func start(t *testing.T, command string) *driver.Process {
	t.Helper()
	p, err := driver.Start(command)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func ask(ctx context.Context, p *driver.Process) (driver.Reply, error) {
	return p.Call(ctx, driver.Request{Op: "acquire"})
}

func TestRepliesAsProgramsPrintThem(t *testing.T) {
	p := start(t, `read -r _; printf '\357\273\277\r\n {"event":"lost"}\r\n{"ok":true,"token":9007199254740993}\r\n'
		read -r _; echo '{"ok":false,"error":"busy"}'; read -r _`)
	lost := false
	p.OnLost(func() { lost = true })
	if reply, err := ask(t.Context(), p); err != nil || reply.Token != 1<<53+1 || !lost {
		t.Errorf("got %+v, %v, and lost is %v", reply, err, lost)
	}
	if _, err := ask(t.Context(), p); !errors.Is(err, driver.Refusal("busy")) {
		t.Errorf("got %v, want the refusal", err)
	}
}

func TestMisbehaviourIsToldWithStandardError(t *testing.T) {
	for script, want := range map[string]string{
		`exit 3`:                                 `exited (exit status 3) instead of answering "acquire"`,
		`exit 0`:                                 "exit status 0",
		`no-such-program`:                        "no-such-program",
		`exec >&-`:                               "closed its standard output",
		`echo Connecting...`:                     `printed "Connecting..."`,
		`echo '{}'`:                              `either "ok":true or`,
		`echo null`:                              `either "ok":true or`,
		`echo '{"ok":true,"tokn":1}'`:            "tokn",
		`echo '{"ok":true} {"ok":true}'`:         "something follows",
		`echo '{"event":"gone"}'`:                "the only event",
		`echo '{"ok":true}'; echo '{"ok":true}'`: "nothing was asked",
		`head -c 2000000 /dev/zero`:              "more than 1 MB",
	} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			p := start(t, "read -r _; echo my trouble >&2; "+script+" || exit; read -r _")
			_, _ = ask(t.Context(), p)
			<-p.Broken.Done()
			if got := context.Cause(p.Broken).Error(); !strings.Contains(got, want) || !strings.Contains(got, "my trouble") {
				t.Errorf("got %q, want %q and the driver's own words", got, want)
			}
		})
	}
}

// answering is a driver whose work is done by a child of its shell.
const answering = `sh -c 'while read -r _; do echo "{\"ok\":true}"; done'; exit`

func TestStopFreezesTheWholeGroup(t *testing.T) {
	p := start(t, answering)
	if _, err := ask(t.Context(), p); err != nil {
		t.Fatal(err)
	}
	p.Stop()
	answered := make(chan error, 1)
	go func() {
		_, err := ask(t.Context(), p)
		answered <- err
	}()
	select {
	case err := <-answered:
		t.Fatalf("a stopped driver answered: %v", err)
	case <-time.After(300 * time.Millisecond):
	}
	if p.Continue(); <-answered != nil {
		t.Error("it did not answer once continued")
	}
}

// lingering returns a driver with a child that ignores its input, and a function
// that returns when both are gone, as the end of a pipe that they hold shows.
func lingering(t *testing.T) (command string, awaitEnd func()) {
	fifo := filepath.Join(t.TempDir(), "alive")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	gone := make(chan error, 1)
	go func() {
		_, err := os.ReadFile(fifo)
		gone <- err
	}()
	return fmt.Sprintf(`exec 3>%s; trap '' HUP TERM; sleep 100 & read -r _; echo '{"ok":true}'; wait`, shellquote.Join(fifo)), func() {
		select {
		case err := <-gone:
			if err != nil {
				t.Error(err)
			}
		case <-time.After(time.Minute):
			t.Error("a process of the driver lives on")
		}
	}
}

func TestKillAndCloseEndTheWholeGroup(t *testing.T) {
	for _, end := range []func(*driver.Process){(*driver.Process).Kill, (*driver.Process).Close} {
		command, awaitEnd := lingering(t)
		p := start(t, command)
		_, _ = ask(t.Context(), p)
		end(p)
		awaitEnd()
		if p.Close(); p.Broken.Err() != nil {
			t.Errorf("the driver is blamed for its end: %v", context.Cause(p.Broken))
		}
	}
}

func TestAStoppedDriverDiesWithItsHarness(t *testing.T) {
	const variable = "DRIVER_TEST_COMMAND"
	if command := os.Getenv(variable); command != "" {
		p := start(t, command)
		_, _ = ask(t.Context(), p)
		p.Stop()
		fmt.Println("stopped")
		_, _ = io.ReadAll(os.Stdin)
		return
	}
	command, awaitEnd := lingering(t)
	harness := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	harness.Env = append(os.Environ(), variable+"="+command)
	output, _ := harness.StdoutPipe()
	_, _ = harness.StdinPipe()
	if err := harness.Start(); err != nil {
		t.Fatal(err)
	}
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "stopped\n" {
		t.Errorf("the harness said %q", line)
	}
	_ = harness.Process.Kill()
	_ = harness.Wait()
	awaitEnd()
}
