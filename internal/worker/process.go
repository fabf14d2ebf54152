// Package worker makes simulated runs in child processes.
//
// One process on two cores is slower than on one, so a sweep takes a process
// for each core. A child also contains the damage: a recipe that panics on a
// goroutine of its own, or stops the clock, costs its own seed and no other.
package worker

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/stacks"
)

// mark begins a line of the child's output that is an answer. Whatever else it
// prints is the recipe's, or the runtime's.
const mark = "\x00zkhavoc-answer "

// answer is the child's to one job.
type answer struct {
	Result history.Result
	// Last says that the child is unfit for more, and ends.
	Last bool
	// TestFailed says that the child's test has failed, as it does after a data
	// race or a call of t.Error. What the child printed tells which.
	TestFailed bool
}

// Process is a harness.Station that runs each job in a child, which it starts
// when it has none.
type Process struct {
	// Command returns a program, not yet started, that calls Serve.
	Command func() *exec.Cmd

	child  *exec.Cmd
	jobs   io.WriteCloser
	output *os.File
	lines  *bufio.Reader
}

const (
	backend = "sim"
	// patience is how long a child has to save its run and end, once told to.
	patience = 3 * time.Second
	// outputKept bounds what is remembered of a child's output in one run.
	outputKept = 64 << 10
)

func (p *Process) start() error {
	child := p.Command()
	output, into, err := os.Pipe()
	if err != nil {
		return err
	}
	defer into.Close()
	child.Stdout, child.Stderr = into, into
	if p.jobs, err = child.StdinPipe(); err == nil {
		err = child.Start()
	}
	if err != nil {
		_ = output.Close()
		return err
	}
	p.child, p.output, p.lines = child, output, bufio.NewReaderSize(output, outputKept)
	return nil
}

// Run implements harness.Runner.
func (p *Process) Run(ctx context.Context, job harness.Job) history.Result {
	if p.child == nil {
		if err := p.start(); err != nil {
			return job.Failed(backend, fmt.Errorf("start a worker: %w", err))
		}
	}
	child, jobs := p.child, p.jobs
	carryOn := context.AfterFunc(ctx, func() { dismiss(child, jobs) })
	// If the child is dead, reading will tell how it died.
	_ = json.NewEncoder(p.jobs).Encode(job)
	a, printed := p.await()
	if !carryOn() || a == nil || a.Last {
		exit := p.stop()
		if a == nil {
			return job.Failed(backend, death(job.Plan.Seed, exit, printed))
		}
	}
	if a.TestFailed {
		return job.Failed(backend, complaint(job.Plan.Seed, printed))
	}
	return a.Result
}

// await reads up to the next answer, which is nil if the child ended first.
func (p *Process) await() (*answer, string) {
	var printed []byte
	for {
		line, err := p.lines.ReadBytes('\n')
		if text, ok := bytes.CutPrefix(line, []byte(mark)); ok {
			if a := new(answer); json.Unmarshal(text, a) == nil {
				return a, string(printed)
			}
		}
		// The runtime's last words begin with what matters most.
		if dying(string(line)) || strings.HasPrefix(string(line), raceWarning) ||
			len(printed) > outputKept && !dying(string(printed[:16])) && !bytes.HasPrefix(printed, []byte(raceWarning)) {
			printed = printed[:0]
		}
		if len(printed) <= outputKept {
			printed = append(printed, line...)
		}
		if err != nil {
			return nil, string(printed)
		}
	}
}

func dying(output string) bool {
	return strings.HasPrefix(output, "panic: ") || strings.HasPrefix(output, "fatal error: ")
}

func death(seed uint64, exit error, printed string) error {
	if cause, _, _ := strings.Cut(printed, "\n"); dying(printed) {
		return fmt.Errorf("seed %d: %s, at %s", seed, cause, stacks.PanicSite(printed))
	}
	if printed = lastWords(printed); printed != "" {
		printed = ", after printing:\n" + printed
	}
	if exit == nil {
		return fmt.Errorf("seed %d: the worker ended without a result%s", seed, printed)
	}
	return fmt.Errorf("seed %d: the worker died (%w)%s", seed, exit, printed)
}

func lastWords(printed string) string { return strings.TrimSpace(printed[max(0, len(printed)-2000):]) }

// raceWarning begins a report of the race detector, and raceEnd ends it.
const raceWarning, raceEnd = "WARNING: DATA RACE", "=================="

func complaint(seed uint64, printed string) error {
	if report, ok := strings.CutPrefix(printed, raceWarning); ok {
		report, _, _ = strings.Cut(report, raceEnd)
		return fmt.Errorf("seed %d: data race:\n%s", seed, strings.TrimSpace(report))
	}
	return fmt.Errorf("seed %d: the test failed in its worker process:\n%s", seed, lastWords(printed))
}

// dismiss tells a child to end, and sees to it that it does.
func dismiss(child *exec.Cmd, jobs io.Closer) *time.Timer {
	_ = jobs.Close()
	return time.AfterFunc(patience, func() { _ = child.Process.Kill() })
}

func (p *Process) stop() error {
	defer dismiss(p.child, p.jobs).Stop()
	_, _ = io.Copy(io.Discard, p.lines)
	_ = p.output.Close()
	child := p.child
	p.child = nil
	return child.Wait()
}

// Close ends the child. All its results are in, so how it ends does not matter.
func (p *Process) Close() error {
	if p.child != nil {
		_ = p.stop()
	}
	return nil
}
