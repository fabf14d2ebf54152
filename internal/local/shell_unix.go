//go:build unix

package local

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/zkhavoc/zkhavoc/internal/ensemble"
)

// closeGrace is how long a shell has to tidy up once its input has closed.
const closeGrace = 30 * time.Second

// shell is a script with all the processes that it has started.
type shell struct {
	io.ReadCloser
	input  io.WriteCloser
	group  int
	exited chan struct{}
}

func (s *site) Shell(_ context.Context, name, script string) (ensemble.Shell, error) {
	cmd := exec.Command("/bin/sh", "-c", script, name, s.home)
	// In a group of its own it does not see Ctrl-C, which would look like a crash.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	// Unlike StdoutPipe, this stays open after Wait, until the JVM too has let go.
	output, theirs, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	cmd.Stdout, cmd.Stderr = theirs, theirs
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, output.Close())
	}
	sh := &shell{output, input, cmd.Process.Pid, make(chan struct{})}
	go func() {
		defer close(sh.exited)
		if cmd.Wait() != nil {
			sh.killAll() // It may have had no chance to.
		}
	}()
	return sh, nil
}

func (sh *shell) killAll() { _ = syscall.Kill(-sh.group, syscall.SIGKILL) }

func (sh *shell) Write(b []byte) (int, error) { return sh.input.Write(b) }

func (*shell) Output(ctx context.Context, command ...string) ([]byte, error) {
	return exec.CommandContext(ctx, command[0], command[1:]...).Output()
}

func (sh *shell) Close() error {
	_ = sh.input.Close()
	defer time.AfterFunc(closeGrace, sh.killAll).Stop()
	<-sh.exited
	_, _ = io.Copy(io.Discard, sh)
	return errors.Join(sh.ReadCloser.Close(), removeData(sh.group))
}
