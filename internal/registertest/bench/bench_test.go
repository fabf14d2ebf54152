//go:build linux

package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/registertest"
)

// contest holds the two programs. Even the histories are made in a child
// process, since Linux counts a parent's peak memory towards its children's.
type contest struct{ zkhavoc, bench string }

func newContest(b *testing.B) contest {
	dir := b.TempDir()
	if out, err := exec.Command("go", "build", "-o", dir, "../../../cmd/zkhavoc", ".").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	return contest{filepath.Join(dir, "zkhavoc"), filepath.Join(dir, "bench")}
}

func (c contest) generate(b *testing.B, shape registertest.Shape, want history.Verdict) batch {
	description, _ := json.Marshal(shape)
	file, err := os.Create(filepath.Join(b.TempDir(), "history.jsonl"))
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	cmd := exec.Command(c.bench, "generate", string(description), string(want))
	if cmd.Stdout = file; cmd.Run() != nil {
		b.Fatalf("could not generate %s", description)
	}
	return batch{want, []string{file.Name()}}
}

// batch is the files for one process, and the verdict that all of them must get.
type batch struct {
	want  history.Verdict
	files []string
}

// measure runs a command on each batch, and reports the processor time of a round
// and the peak memory of any one process.
func measure(b *testing.B, batches []batch, command ...string) {
	var cpu time.Duration
	var peakKB int64
	for b.Loop() {
		for _, batch := range batches {
			cmd := exec.Command(command[0], append(command[1:], batch.files...)...)
			out, err := cmd.CombinedOutput()
			if strings.Count("\n"+strings.ToLower(string(out)), "\n"+string(batch.want)) != len(batch.files) {
				b.Fatalf("want %s, got %v: %s", batch.want, err, out)
			}
			cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			peakKB = max(peakKB, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
		}
	}
	b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms/op")
	b.ReportMetric(float64(peakKB)/1024, "peak-MB")
}

func (c contest) ours(b *testing.B, model string, batches ...batch) {
	measure(b, batches, c.zkhavoc, "check", "--model", model)
}

func (c contest) both(b *testing.B, name string, batches ...batch) {
	b.Run(name+"/zkhavoc", func(b *testing.B) { c.ours(b, "register", batches...) })
	b.Run(name+"/porcupine", func(b *testing.B) { measure(b, batches, c.bench, "porcupine") })
}

func BenchmarkCheckAgainstPorcupine(b *testing.B) {
	c := newContest(b)
	for _, row := range []struct {
		name  string
		shape registertest.Shape
	}{
		{"100k-versions", registertest.Shape{Ops: 100_000, Clients: 5, Values: 5, Versions: 1}},
		{"100k-unique", registertest.Shape{Ops: 100_000, Clients: 5}},
		{"100k-repeated", registertest.Shape{Ops: 100_000, Clients: 5, Values: 5}},
	} {
		c.both(b, row.name, c.generate(b, row.shape, history.Passed))
	}
}

func BenchmarkCheckKnossosAgainstPorcupine(b *testing.B) {
	const data = "../../../../shared/data/knossos"
	var together, apart []batch
	for folder, verdict := range map[string]history.Verdict{"good": history.Passed, "bad": history.Failed} {
		paths, _ := filepath.Glob(filepath.Join(data, folder, "*.edn"))
		together = append(together, batch{verdict, paths})
		for _, path := range paths {
			apart = append(apart, batch{verdict, []string{path}})
		}
	}
	if len(apart) == 0 {
		b.Skip("Knossos's histories are not in ../shared/data/knossos")
	}
	c := newContest(b)
	c.both(b, "a-process-a-folder", together...)
	c.both(b, "a-process-a-file", apart...)
}

// BenchmarkCheckBeyondPorcupine has histories that would take Porcupine alone
// more memory than a machine has.
func BenchmarkCheckBeyondPorcupine(b *testing.B) {
	c := newContest(b)
	for _, row := range []struct {
		name, model string
		shape       registertest.Shape
	}{
		{"10k-2%-unknown", "register", registertest.Shape{Ops: 10_000, Clients: 5, Unknown: 0.02}},
		{"10k-50-clients", "register", registertest.Shape{Ops: 10_000, Clients: 50}},
		{"100k-50-clients-30%-unknown", "register", registertest.Shape{Ops: 100_000, Clients: 50, Unknown: 0.3}},
		{"100k-50-clients-30%-unknown-stale", "zk-register", registertest.Shape{Ops: 100_000, Clients: 50, Unknown: 0.3, Stale: true}},
		{"1M", "register", registertest.Shape{Ops: 1_000_000, Clients: 5}},
	} {
		for _, clue := range []string{"versions", "unique"} {
			shape := row.shape
			if clue == "versions" {
				shape.Values, shape.Versions = 5, 1
			}
			b.Run(row.name+"/"+clue+"/valid", func(b *testing.B) {
				c.ours(b, row.model, c.generate(b, shape, history.Passed))
			})
			if shape.Stale {
				continue // A process that has only just begun may read as old a value as it likes.
			}
			b.Run(row.name+"/"+clue+"/broken", func(b *testing.B) {
				c.ours(b, row.model, c.generate(b, shape, history.Failed))
			})
		}
	}
}
