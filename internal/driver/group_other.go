//go:build !unix

package driver

import (
	"errors"
	"os/exec"
)

type group struct{}

func startGroup(*exec.Cmd) (*group, error) {
	return nil, errors.New("drivers are paused with SIGSTOP, which needs a Unix system; on Windows, use WSL")
}

func (*group) stop()   {}
func (*group) resume() {}
func (*group) kill()   {}
func (*group) close()  {}
