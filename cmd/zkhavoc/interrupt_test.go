//go:build unix

package main

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
)

func TestCtrlCKeepsTheFinishedResults(t *testing.T) {
	dir := t.TempDir()
	cmd := exec.Command("zkhavoc", "run", "lock/fenced", "--seeds", "1..1000000", "--json", "--out", dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	printed := 0
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if printed++; printed == 5 {
			// A terminal signals the workers too.
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGINT)
		}
	}
	_ = cmd.Wait()
	var saved history.Summary
	err = harness.ReadResults(filepath.Join(dir, harness.ResultsFile), func(r *history.Result) error {
		saved.Add(r)
		return nil
	})
	if err != nil || cmd.ProcessState.ExitCode() != 2 || printed < 5 || saved.Runs != printed || saved.Passed != printed {
		t.Errorf("%v, %v; %d were printed, and %+v saved", err, cmd.ProcessState, printed, saved)
	}
	if err := syscall.Kill(-cmd.Process.Pid, 0); err == nil {
		t.Error("a worker outlived the command")
	}
}
