//go:build unix

package driver

import (
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
)

// group is a driver with all that it starts. A guard outside the group kills it
// when the harness's end of a pipe closes, which even SIGKILL brings about; the
// driver could not be trusted to notice, and may be stopped just then.
type group struct {
	guard *exec.Cmd
	leash io.Closer

	mu sync.Mutex
	// id is 0 once the group is killed, since the number may be used again.
	id int
}

func startGroup(cmd *exec.Cmd) (g *group, err error) {
	// In sessions of their own, neither hears the terminal's Ctrl-C.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	g = &group{id: cmd.Process.Pid}
	g.guard = exec.Command("/bin/sh", "-c", `read -r _; kill -s KILL -- "-$1"`, "zkhavoc-guard", strconv.Itoa(g.id))
	g.guard.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if g.leash, err = g.guard.StdinPipe(); err == nil {
		err = g.guard.Start()
	}
	if err != nil {
		g.kill()
		return nil, errors.Join(fmt.Errorf("start its guard: %w", err), cmd.Wait())
	}
	return g, nil
}

func (g *group) signal(s syscall.Signal) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.id == 0 {
		return
	}
	_ = syscall.Kill(-g.id, s) // A driver that is gone is reported as such.
	if s == syscall.SIGKILL {
		g.id = 0
	}
}

func (g *group) stop()   { g.signal(syscall.SIGSTOP) }
func (g *group) resume() { g.signal(syscall.SIGCONT) }
func (g *group) kill()   { g.signal(syscall.SIGKILL) }

func (g *group) close() {
	g.kill()
	_ = g.guard.Process.Kill()
	_ = g.guard.Wait() // It ends as it was just told to, and closes the leash.
}
