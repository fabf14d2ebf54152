//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// cost is what one command took, its workers included.
type cost struct {
	wall, cpu time.Duration
	peakMB    float64
	stdout    []byte
}

// command runs zkhavoc in dir. A violation is no reason to stop.
func command(b *testing.B, dir, line string) cost {
	b.Helper()
	var stderr bytes.Buffer
	cmd, began := exec.Command("zkhavoc", strings.Fields(line)...), time.Now()
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		b.Fatalf("%s: %v\n%s%s", line, err, stdout[:min(len(stdout), 2000)], &stderr)
	}
	state := cmd.ProcessState
	return cost{time.Since(began), state.UserTime() + state.SystemTime(), float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024, stdout}
}

// sweep times a run command against the clock that it simulates.
func sweep(b *testing.B, line string) {
	for b.Loop() {
		c := command(b, b.TempDir(), "run --keep none --json "+line)
		var simulated, requests, runs float64
		for text := range bytes.Lines(c.stdout) {
			var r history.Result
			if err := json.Unmarshal(text, &r); err != nil {
				b.Fatal(err)
			}
			simulated, requests, runs = simulated+r.DurationS, requests+float64(r.Requests), runs+1
		}
		b.ReportMetric(simulated/c.wall.Seconds(), "×real-time")
		b.ReportMetric(simulated/c.cpu.Seconds(), "×per-cpu")
		b.ReportMetric(requests/runs, "requests/run")
		b.ReportMetric(c.peakMB, "peak-MB")
	}
}

func BenchmarkCores(b *testing.B) {
	for _, jobs := range []string{"1", "2"} {
		b.Run("jobs="+jobs, func(b *testing.B) { sweep(b, "lock/fenced --seeds 1..500 --jobs "+jobs) })
	}
}

func BenchmarkRecipes(b *testing.B) {
	for _, w := range workloads.Builtin() {
		for _, size := range []string{"1m --seeds 1..40", "10m --seeds 1..4"} {
			if !w.RealTime {
				b.Run(w.Name+"/"+strings.Fields(size)[0], func(b *testing.B) { sweep(b, w.Name+" --jobs 1 --duration "+size) })
			}
		}
	}
}

func timed(b *testing.B, dir, name, line string) {
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			b.ReportMetric(command(b, dir, line).peakMB, "peak-MB")
		}
	})
}

func BenchmarkCommands(b *testing.B) {
	for _, scale := range []int{1, 10} {
		dir := b.TempDir()
		suite := fmt.Sprintf("name: bench\nentries:\n  - recipe: [lock/fenced, id/block]\n    seeds: 1..%d\n", 10*scale)
		if err := os.WriteFile(filepath.Join(dir, "suite.yaml"), []byte(suite), 0o600); err != nil {
			b.Fatal(err)
		}
		run := fmt.Sprintf("run lock/fast --faults pause --seed 1 --duration %dm", scale)
		command(b, dir, run+" --out saved")
		for _, line := range []string{
			run, "replay saved", "shrink saved", "check saved", "report saved",
			fmt.Sprintf("compare --seeds 1..%d", 2*scale), "suite suite.yaml",
		} {
			timed(b, dir, fmt.Sprintf("%s/×%d", strings.Fields(line)[0], scale), line)
		}
	}
	for _, line := range []string{"suite smoke", "list", "version"} {
		timed(b, b.TempDir(), line, line)
	}
}

// BenchmarkADay checks the saved history of a long run, and of a tenth of it.
func BenchmarkADay(b *testing.B) {
	for _, recipe := range []string{"lock/fenced", "id/sequential", "config/atomic"} {
		for _, duration := range []string{"2h24m", "24h"} {
			b.Run(recipe+"/"+duration, func(b *testing.B) {
				dir := b.TempDir()
				run := command(b, dir, "run --seeds 1..1 --out saved --duration "+duration+" "+recipe)
				for b.Loop() {
					b.ReportMetric(command(b, dir, "check saved").peakMB, "peak-MB")
				}
				b.ReportMetric(run.wall.Seconds(), "run-s")
			})
		}
	}
}
