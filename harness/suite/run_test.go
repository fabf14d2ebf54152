package suite_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/harness/suite"
	"github.com/zkhavoc/zkhavoc/history"
)

func TestExpectationsAreJudged(t *testing.T) {
	for _, tc := range []struct {
		keys     string
		outcomes []string
		want     history.Standing
		reason   string
	}{
		{"", nil, history.Met, "every promise held in 3 runs"},
		{"", []string{"", "progress/stuck"}, history.Unmet, "progress/stuck broke unexpectedly in 1 of 3 runs"},
		{"", []string{"unknown"}, history.Undecided, "only 2 of the 3 verdicts needed; 1 run inconclusive"},
		{"min_runs: 2", []string{"unknown"}, history.Met, "every promise held in 2 runs; 1 run inconclusive"},
		{"min_runs: 1", []string{"error"}, history.Errored, "the harness failed in 1 run"},
		{"", []string{"error", "fifo"}, history.Errored, "fifo broke unexpectedly"},
		{"allow: fifo", []string{"fifo/a"}, history.Met, "only what is allowed broke"},
		{"expect: fifo", []string{"", "", "fifo"}, history.Met, "broke fifo as expected"},
		{"expect: fifo", nil, history.Unmet, "the harness has gone blind"},
		{"expect: fifo", []string{"unknown"}, history.Unmet, "the harness has gone blind"},
		{"expect: fifo", []string{"unknown", "unknown", "unknown"}, history.Undecided, "fifo has yet to break"},
		{"expect: fifo", []string{"fifo", "unknown"}, history.Undecided, "only 2 of the 3"},
		{"expect: fifo", []string{"fifo progress"}, history.Unmet, "progress broke unexpectedly"},
		{"expect: fifo, allow: any", []string{"fifo progress"}, history.Met, "as expected"},
		{"expect: fifo, allow: any", []string{"progress"}, history.Unmet, "fifo was expected to break"},
		{"expect: fifo/a", []string{"fifo/b"}, history.Unmet, "fifo/b broke unexpectedly"},
		{"expect: fifo or progress", []string{"progress"}, history.Met, "as expected"},
		{"expect: [fifo, progress]", []string{"progress"}, history.Unmet, "fifo was expected to break"},
		{"expect: [fifo, progress]", []string{"progress", "fifo"}, history.Met, "as expected"},
	} {
		how := bySeed(tc.outcomes...).execution()
		how.Keep = harness.KeepNone
		s := run(t, suiteOf(t, "entries: [{recipe: lock/fast, seeds: 1..3, "+tc.keys+"}]", suite.Selection{}), how).Suite
		if c := s.Cases[0]; s.Standing != tc.want || c.Standing != tc.want || !strings.Contains(c.Reason, tc.reason) {
			t.Errorf("%q with %q: %s, %s", tc.keys, tc.outcomes, s.Standing, c.Reason)
		}
	}
}

func TestPlanIsAttemptedUntilItFailsAsExpected(t *testing.T) {
	for failsAt, want := range map[int]string{2: "met after 2", 6: "unmet after 5"} {
		attempts := 0
		s := &stage{outcome: func(harness.Job) string {
			if attempts++; attempts == failsAt {
				return "fifo"
			}
			return ""
		}}
		f := run(t, suiteOf(t, "entries: [{plan: pause.json, backend: docker, attempts: 5, expect: fifo}]", suite.Selection{}), s.execution())
		if got := fmt.Sprint(f.Suite.Standing, " after ", attempts); got != want || f.Suite.Cases[0].NotRun != 0 {
			t.Errorf("%s, want %s", got, want)
		}
	}
}

func kept(t *testing.T, dir string) (names []string) {
	for _, path := range must(filepath.Glob(filepath.Join(dir, "runs", "*", "*", harness.ResultFile)))(t) {
		names = append(names, filepath.ToSlash(must(filepath.Rel(filepath.Join(dir, "runs"), filepath.Dir(path)))(t)))
	}
	return names
}

func TestOnlyExamplesAndWhatCannotBeRepeatedAreKept(t *testing.T) {
	s := bySeed("", "fifo/a", "fifo/a", "fifo/b", "progress", "progress")
	f := run(t, suiteOf(t, "entries: [{name: ../X, recipe: lock/fast, backend: [sim, docker], seeds: 1..6, expect: fifo}]", suite.Selection{}), s.execution())
	if got, want := kept(t, f.Dir), []string{
		"01-x-on-sim/seed-2", "01-x-on-sim/seed-4", "01-x-on-sim/seed-5",
		"02-x-on-docker/seed-2", "02-x-on-docker/seed-4", "02-x-on-docker/seed-5", "02-x-on-docker/seed-6",
	}; !slices.Equal(got, want) {
		t.Errorf("kept %q", got)
	}
	for _, c := range f.Suite.Cases {
		if small := c.Shrunk["progress"]; len(c.Shrunk) != 1 || small.Faults != 0 || !strings.Contains(small.Reproduce, "seed-5/shrunk-progress") {
			t.Errorf("%s: shrunk %+v", c.Title(), c.Shrunk)
		}
	}
}

func TestBrokenBackendIsGivenUpAndTheRestRuns(t *testing.T) {
	s := &stage{outcome: func(job harness.Job) string { return map[string]string{"lock/fast": "error"}[job.Plan.Recipe] }}
	got := run(t, suiteOf(t, "entries: [{recipe: [lock/fast, id/block], backend: docker, seeds: 1..50}]", suite.Selection{}), s.execution()).Suite
	if broken := got.Cases[0]; got.Standing != history.Errored || broken.Summary.Runs != 3 || broken.NotRun != 47 || got.Cases[1].Standing != history.Met {
		t.Errorf("%s; %s; %s", got.Conclusion, broken.Reason, got.Cases[1].Reason)
	}
}

func TestResumeMakesAgainTheErrorsThatEndedACase(t *testing.T) {
	const text = "entries: [{recipe: id/block, backend: docker, seeds: 1..6}]"
	for want, outcomes := range map[string][]string{
		"met after 5 more":   {"", "error", "error", "error"},
		"error after 4 more": {"error", "", "error", "error", "error"},
	} {
		dir, mended := run(t, suiteOf(t, text, suite.Selection{}), bySeed(outcomes...).execution()).Dir, bySeed()
		must(runIn(t.Context(), t, dir, suiteOf(t, text, suite.Selection{}), mended.execution()))(t)
		if got := fmt.Sprint(must(suite.Open(dir))(t).Suite.Standing, " after ", len(mended.log), " more"); got != want {
			t.Errorf("%s, want %s", got, want)
		}
	}
}

func TestBudgetIsSharedFairly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &stage{takes: 200 * time.Millisecond}
		how, began := s.execution(), time.Now()
		how.Budget = 10 * time.Minute
		got := run(t, suiteOf(t, `
defaults: {seeds: 1..1000000, duration: 10s}
entries:
- {recipe: lock/fenced}
- {recipe: id/block, seeds: 1..10}
- {recipe: lock/stable, backend: docker}
- {recipe: id/sequential}
- {recipe: cache/node, backend: docker, duration: 1h}
- {plan: pause.json, backend: docker}`, suite.Selection{}), how).Suite

		if took := time.Since(began); took < how.Budget || took > how.Budget+time.Second {
			t.Errorf("took %v", took)
		}
		if s.log[0] != "docker lock/fast 9" || s.crowded > 0 {
			t.Errorf("began with %s, and real runs had company %d times", s.log[0], s.crowded)
		}
		// The three that cannot finish have a third each of what the others leave.
		for i, parallel := range map[int]float64{1: 2, 3: 1, 4: 2} {
			if spent := got.Cases[i].Summary.WallS / parallel; spent < 170 || spent > 210 {
				t.Errorf("%s had %.0f s", got.Cases[i].Name, spent)
			}
		}
		var standings []history.Standing
		for _, c := range got.Cases {
			standings = append(standings, c.Standing)
		}
		if fmt.Sprint(standings) != "[met undecided met undecided undecided undecided]" || got.Standing != history.Undecided ||
			!strings.Contains(got.Cases[4].Reason, "runs not made") || !strings.HasPrefix(got.Cases[5].Reason, "not run") || !strings.Contains(got.Conclusion, "Not made") {
			t.Errorf("%v: %s", standings, got.Conclusion)
		}
	})
}

func TestBudgetGoesFirstToWhatIsNeededForAVerdict(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		how := (&stage{takes: 200 * time.Millisecond}).execution()
		how.Budget = 35 * time.Second
		got := run(t, suiteOf(t, `
entries:
- {recipe: [id/block, id/sequential], seeds: 1..1000000, min_runs: 20}
- {recipe: lock/stable, backend: docker, duration: 10s}`, suite.Selection{}), how).Suite
		if got.Standing != history.Met || !strings.Contains(got.Conclusion, "Not made") {
			t.Error(got.Conclusion)
		}
	})
}

const mixed = `
entries:
- {recipe: [lock/fast, lock/stable], seeds: 1..25, expect: fifo}
- {recipe: [id/block, id/sequential, cache/node], seeds: 100}
- {plan: pause.json, attempts: 2}`

func mixedStage() *stage { return bySeed("", "", "", "fifo", "", "", "", "", "", "fifo") }

// essence is what must not depend on how a suite was split or interrupted.
func essence(s *history.Suite) string {
	text := s.Conclusion
	for _, c := range s.Cases {
		text += fmt.Sprintf("\n%s: %s, %s, %x", c.Title(), c.Standing, c.Reason, c.Digest)
		for _, f := range c.Summary.Failures {
			text += fmt.Sprint(" ", f.Runs, f.First.Seed, filepath.Base(f.First.Dir))
		}
	}
	return text
}

func TestResumeNeitherRedoesNorLosesRuns(t *testing.T) {
	want := essence(run(t, suiteOf(t, mixed, suite.Selection{}), mixedStage().execution()).Suite)
	for _, stopAfter := range []int{1, 6, 27, 54} {
		dir, told := t.TempDir(), map[string]int{}
		ctx, interrupt := context.WithCancel(t.Context())
		how := mixedStage().execution()
		how.Ran = func(r *history.SuiteRun) error {
			if told[fmt.Sprint(r.Case, r.Run)]++; len(told) == stopAfter {
				interrupt()
			}
			return nil
		}
		if _, err := runIn(ctx, t, dir, suiteOf(t, mixed, suite.Selection{}), how); !errors.Is(err, harness.ErrInterrupted) {
			t.Fatalf("got %v", err)
		}
		_, err := suite.Open(dir)
		wantError(t, err, "is unfinished")
		journal := must(os.OpenFile(filepath.Join(dir, harness.ResultsFile), os.O_APPEND|os.O_WRONLY, 0))(t)
		must(journal.WriteString(`{"zkhavoc":1,"reason":"` + strings.Repeat("cut off ", 1000)))(t)
		ok(t, journal.Close())

		must(runIn(t.Context(), t, dir, suiteOf(t, mixed, suite.Selection{}), how))(t)
		if got := essence(must(suite.Open(dir))(t).Suite); got != want {
			t.Errorf("after a stop at %d:\n%s\nwant:\n%s", stopAfter, got, want)
		}
		for name, times := range told {
			if times != 1 {
				t.Errorf("%s was made %d times", name, times)
			}
		}
	}
}

func TestFullDiskStopsTheSuiteWithoutAVerdict(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	dir := t.TempDir()
	f := must(suite.Begin(dir, suiteOf(t, mixed, suite.Selection{})))(t)
	ok(t, f.SwapJournal(full))
	wantError(t, f.Run(t.Context(), mixedStage().execution()), "no space left")
	if ok(t, f.Close()); f.Suite.Finished || f.Suite.Standing != history.Undecided {
		t.Errorf("the suite is %s", f.Suite.Standing)
	}
	if s := must(runIn(t.Context(), t, dir, suiteOf(t, mixed, suite.Selection{}), mixedStage().execution()))(t).Suite; s.Standing != history.Met {
		t.Error(s.Conclusion)
	}
}

func TestFolderTakesOneProcessAndOneSuite(t *testing.T) {
	dir := t.TempDir()
	first := must(suite.Begin(dir, suiteOf(t, mixed, shard(1, 2))))(t)
	_, err := suite.Begin(dir, suiteOf(t, mixed, shard(1, 2)))
	wantError(t, err, "another process is running")
	ok(t, first.Close())
	_, err = suite.Begin(dir, suiteOf(t, mixed, shard(2, 2)))
	wantError(t, err, "holds shard 1/2, not 2/2")
	_, err = suite.Begin(dir, suiteOf(t, strings.Replace(mixed, "25", "26", 1), shard(1, 2)))
	wantError(t, err, "the cases differ")
}

// BenchmarkJournal measures what a suite adds to each run: its plan, its line and its tally.
func BenchmarkJournal(b *testing.B) {
	s := suiteOf(b, fmt.Sprintf("entries: [{recipe: lock/fenced, seeds: 1..%d}]", b.N), suite.Selection{})
	must(suite.Open(run(b, s, bySeed().execution()).Dir))(b)
}
