//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/zkhavoc/zkhavoc/harness/suite"
	"github.com/zkhavoc/zkhavoc/history"
)

// night is a folder with a suite of 121 short runs, in which commands are run.
type night struct {
	*testing.T
	dir string
}

func newNight(t *testing.T) night {
	n := night{t, t.TempDir()}
	n.must(os.WriteFile(filepath.Join(n.dir, "s.yaml"), []byte(`
defaults: {duration: 5s, faults: none, roll: true}
entries:
  - {recipe: id/block, seeds: 1..100}
  - {recipe: flawed/id-read-then-write, seeds: 1..21, expect: unique}`), 0o666))
	return n
}

func (n night) must(err error) {
	n.Helper()
	if err != nil {
		n.Fatal(err)
	}
}

// start begins a command. Its output is read from the scanner.
func (n night) start(line string) (*exec.Cmd, *bufio.Scanner) {
	cmd := exec.CommandContext(n.Context(), "sh", "-c", line)
	cmd.Dir, cmd.Stderr = n.dir, &strings.Builder{}
	out, err := cmd.StdoutPipe()
	n.must(err)
	n.must(cmd.Start())
	return cmd, bufio.NewScanner(out)
}

// finish requires the exit code, and returns the number of lines not yet read.
func (n night) finish(code int, cmd *exec.Cmd, out *bufio.Scanner) (lines int) {
	n.Helper()
	for out.Scan() {
		lines++
	}
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != code {
		n.Fatalf("%v: %v, want %d\n%s", cmd.Args, cmd.ProcessState, code, cmd.Stderr)
	}
	return lines
}

func (n night) run(code int, line string) int {
	n.Helper()
	cmd, out := n.start(line)
	return n.finish(code, cmd, out)
}

// result is a finished suite without its wall-clock times and paths.
func (n night) result(folder string) string {
	f, err := suite.Open(filepath.Join(n.dir, folder))
	n.must(err)
	text := f.Suite.Conclusion
	for _, c := range f.Suite.Cases {
		text += fmt.Sprintln(c.Title(), c.Reason, c.Digest, c.Summary.Ops)
		for _, failure := range c.Summary.Failures {
			text += fmt.Sprintln(failure.Violation, failure.First.Digest, failure.First.Dir != "")
		}
	}
	return text
}

func (n night) wantAlike(whole string, others ...string) {
	n.Helper()
	for _, other := range others {
		if got, want := n.result(other), n.result(whole); got != want {
			n.Errorf("%s has:\n%s\nbut %s has:\n%s", other, got, whole, want)
		}
	}
}

// The date is long past, as that of a suite which is resumed after midnight.
const runSuite = "exec zkhavoc suite s.yaml --date 2020-02-29 --json "

func TestSuiteEndsTheSameHoweverItIsRun(t *testing.T) {
	n := newNight(t)
	n.run(0, runSuite+"--out whole")

	// Two shards at once, told to use the same folder.
	first, firstOut := n.start(runSuite + "--shard 1/2 --out shards")
	second, secondOut := n.start(runSuite + "--shard 2/2 --out shards")
	if runs := n.finish(0, first, firstOut) + n.finish(0, second, secondOut); runs != 121 {
		t.Errorf("the shards made %d runs", runs)
	}
	n.run(0, "zkhavoc report shards shards/*-suite* --out merged --exit-code")

	victim, out := n.start(runSuite + "--out killed")
	for range 10 {
		out.Scan()
	}
	n.must(victim.Process.Kill())
	before := 10 + n.finish(-1, victim, out)
	n.run(2, "zkhavoc report killed")
	// The kill may fall between a run's line in the journal and its line of output.
	if after := n.run(0, "zkhavoc suite --resume killed --json"); before+after != 121 && before+after != 120 {
		t.Errorf("%d runs were made before the kill, and %d after it", before, after)
	}

	// No file may grow past 20 kB, which the journal soon does.
	n.run(2, "ulimit -f 40; "+runSuite+"--out full")
	n.run(0, "zkhavoc suite --resume full")

	n.wantAlike("whole", "merged", "killed", "full")
}

func TestDeadWorkerIsAnErrorOfOneRun(t *testing.T) {
	n := newNight(t)
	cmd, out := n.start(runSuite + "--jobs 1 --only id/block --out o")
	out.Scan()
	lists, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", cmd.Process.Pid))
	if n.must(err); len(lists) == 0 {
		t.Skip("this kernel does not list a process's children")
	}
	for _, list := range lists {
		children, _ := os.ReadFile(list) // The thread may have ended.
		for _, child := range strings.Fields(string(children)) {
			pid, err := strconv.Atoi(child)
			n.must(err)
			n.must(syscall.Kill(pid, syscall.SIGKILL))
		}
	}
	var s history.Summary
	for out.Scan() {
		var r history.Result
		n.must(json.Unmarshal(out.Bytes(), &r))
		s.Add(&r)
	}
	if n.finish(2, cmd, out); s.Errors != 1 || s.Passed != 98 || !strings.Contains(s.Trouble.Error, "the worker died") {
		t.Errorf("after the first run: %+v", s)
	}
}
