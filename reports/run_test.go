package reports_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/reports"
)

func passed(s *script) reports.Run {
	return reports.Run{History: s.history(), Result: &history.Result{Recipe: "test", Verdict: history.Passed}}
}

func TestFailedRunTellsItsStoryInOrder(t *testing.T) {
	dir := drawn(t, pausedHolder("billing/close-day", 2000))

	wantInOrder(t, read(t, dir, reports.PageName), ">FAIL<", "its session expired", "zkhavoc run lock/fast --seed 7",
		`id="violation"`, "acquire succeeded: token 51", "acquire succeeded: token 52", `id="timeline"`, "client 2 is frozen",
		`id="latency"`, `id="throughput"`, "<iframe")
	zoom := wordsOf(t, dir, "violation")
	wantInOrder(t, zoom, "two holders at once", "pause", "holds, token 51", "sold ticket 51", "session ended", "sold ticket 51", "server 1")
	wantNone(t, zoom, "partition", "server 3")
	wantInOrder(t, wordsOf(t, dir, "timeline"), "billing/close-day", "pause", "server 1", "server 3", "partition")
	wantInOrder(t, wordsOf(t, dir, "latency"), "99th percentile", "acquire", "pause", "partition")
	wantInOrder(t, wordsOf(t, dir, "throughput"), "operations a second", "pause")
}

func TestOnlyConflictingHoldsAreMarkedAsOverlaps(t *testing.T) {
	type hold struct {
		client   int
		key      string
		shared   bool
		from, to time.Duration
	}
	for name, c := range map[string]struct {
		holds   []hold
		overlap bool
	}{
		"in turn":                    {[]hold{{1, "a", false, 10, 20}, {2, "a", false, 30, 40}}, false},
		"at once":                    {[]hold{{1, "a", false, 10, 40}, {2, "a", false, 20, 30}}, true},
		"different keys":             {[]hold{{1, "a", false, 10, 40}, {2, "b", false, 20, 30}}, false},
		"two readers":                {[]hold{{1, "a", true, 10, 40}, {2, "a", true, 20, 30}}, false},
		"a reader beside a writer":   {[]hold{{1, "a", false, 10, 40}, {2, "a", true, 20, 30}}, true},
		"a writer and an old reader": {[]hold{{1, "a", true, 10, 90}, {2, "a", true, 20, 30}, {3, "a", false, 40, 50}}, true},
		"a downgrade":                {[]hold{{1, "a", false, 10, 30}, {1, "a", true, 20, 40}}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &script{}
			for _, h := range c.holds {
				acquire, release := history.OpAcquire, history.OpRelease
				if s.key = h.key; h.shared {
					acquire, release = history.OpAcquireShared, history.OpReleaseShared
				}
				s.op(h.client, acquire, (h.from-1)*ms, h.from*ms, history.OK, history.Null)
				s.op(h.client, release, h.to*ms, (h.to+1)*ms, history.OK, history.Null)
			}
			if got := strings.Contains(wordsOf(t, drawn(t, passed(s)), "timeline"), "two holders"); got != c.overlap {
				t.Errorf("overlap marked: %v, want %v", got, c.overlap)
			}
		})
	}
}

func TestRecipeThatHoldsNothingShowsItsOperations(t *testing.T) {
	s := &script{}
	s.op(1, "write", 0, 30*ms, history.OK, history.Int(4))
	s.op(2, "read", 40*ms, 70*ms, history.OK, history.Int(3))
	s.op(1, "cas", 50*ms, 90*ms, history.Info, history.Null)
	wantInOrder(t, wordsOf(t, drawn(t, passed(s)), "timeline"), "what each client did", "outcome unknown", "write 4", "read 3")
}

func TestLongLabelIsCutButNeverWithinANumber(t *testing.T) {
	s := &script{}
	s.op(1, "write", 0, 200*ms, history.OK, history.Text(strings.Repeat("x", 500)))
	s.op(2, "generate", 0, 80*ms, history.OK, history.Int(1234567890123))
	s.op(3, "read", 0, time.Second, history.OK, history.Null)
	wantInOrder(t, wordsOf(t, drawn(t, passed(s)), "timeline"), `write "xxx`, "x…\n", "generate\n")
}

func TestLockLanesShowFailuresButNotFaultsOfServers(t *testing.T) {
	s := &script{}
	s.op(1, history.OpAcquire, 0, time.Second, history.Fail, history.Null)
	s.fault("kill", 1, 100*ms, 500*ms, "aimed at a moment of client 1")
	wantInOrder(t, wordsOf(t, drawn(t, passed(s)), "timeline"), "operation failed", "server faults", "kill")
}

func TestPercentilesAreOfTheOperationsThatSucceeded(t *testing.T) {
	s := &script{}
	for i := range time.Duration(100) {
		s.op(1, "read", i*time.Second, i*time.Second+(100-i)*ms, history.OK, history.Null)
	}
	s.op(2, "read", 0, time.Minute, history.Fail, history.Null)
	wantInOrder(t, read(t, drawn(t, passed(s)), reports.PageName),
		"<td>read</td>", ">100<", ">1<", ">0<", ">50 ms<", ">95 ms<", ">99 ms<", ">100 ms<")
}

func TestPassShowsWhatWasOnlyMeasured(t *testing.T) {
	run := pausedHolder("k", 600)
	r := run.Result
	r.Verdict, r.Measured, r.Violations = history.Passed, r.Violations, nil
	page := read(t, drawn(t, run), reports.PageName)
	wantInOrder(t, page, ">PASS<", "Measured, but not promised", "mutual-exclusion", `id="violation"`)
	wantNone(t, page, ">FAIL<")
}

func TestRunWithoutAVerdictIsNeverAPass(t *testing.T) {
	for want, r := range map[string]history.Result{
		"too little happened": {Verdict: history.Unknown, Reason: "too little happened"},
		"no quorum":           {Verdict: history.Unknown, Error: "no quorum"},
		"not a pass":          {},
	} {
		page := read(t, drawn(t, reports.Run{Result: &r}), reports.PageName)
		wantInOrder(t, page, ">UNKNOWN<", want)
		wantNone(t, page, ">PASS<", "Every promise held")
	}
}

func TestOddHistoriesAreDrawn(t *testing.T) {
	for name, write := range map[string]func(*script){
		"one fact":   func(s *script) { s.fact(history.Harness, time.Second, history.Event{F: history.FactEnd}) },
		"no times":   func(s *script) { s.op(0, "read", 0, 0, history.OK, history.Null) },
		"no latency": func(s *script) { s.op(1, "read", 0, 0, history.OK, "1"); s.op(1, "read", ms, ms, history.OK, "1") },
		"no success": func(s *script) { s.op(1, "read", 0, ms, history.Fail, history.Null) },
		"times since 1970": func(s *script) {
			s.op(1, "read", 1.8e18, 1.8e18+time.Second, history.OK, history.Null)
		},
		"text that XML forbids": func(s *script) { s.op(1, "a\x00\x1b\xff\uffff\nb", 0, ms, history.OK, history.Null) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &script{}
			write(s)
			run := passed(s)
			run.Result.Measured = []history.Violation{{Property: history.Unique, Events: []int{-1, 0, 99}}}
			dir := drawn(t, run)
			wantInOrder(t, wordsOf(t, dir, "violation"), "unique", "\n1\n")
			wantInOrder(t, read(t, dir, reports.PageName), "Not shown: 2 more events")
			figures, _ := filepath.Glob(filepath.Join(dir, "*.svg"))
			for _, f := range figures {
				wordsOf(t, dir, strings.TrimSuffix(filepath.Base(f), ".svg"))
			}
		})
	}
}

func TestOfManyClientsThoseInTheViolationKeepTheirLanes(t *testing.T) {
	s := &script{}
	for client := range 100 {
		s.op(1+client, "read", 0, time.Duration(1+client)*ms, history.OK, history.Null)
	}
	run := passed(s)
	run.Result.Measured = []history.Violation{{Property: history.Unique, Events: []int{199}}}
	wantInOrder(t, wordsOf(t, drawn(t, run), "violation"), "client 19\n", "client 100\n", "80 more")
}

func TestMillionEventsGiveASmallPage(t *testing.T) {
	run := pausedHolder("k", 1_001_000)
	if n := len(run.History.Events); n < 1_000_000 {
		t.Fatalf("the history has only %d events", n)
	}
	run.Porcupine = viewOf(strings.Repeat(`"`, 1<<20))
	page := read(t, drawn(t, run), reports.PageName)
	if len(page) >= 5_000_000 {
		t.Errorf("the page has %d bytes", len(page))
	}
	wantInOrder(t, page, "too large to include", "porcupine.html")
}

// What makes a page large is not many events, but many that do not merge.
func TestMostClutteredRunGivesASmallPage(t *testing.T) {
	s := &script{}
	for turn := range 150 {
		for client := 1; client <= 22; client++ {
			at, session := time.Duration(turn)*time.Second, int64(turn*100+client)
			s.hold(client, at, at+100*ms, at+300*ms, session, int64(turn))
			s.op(client, history.OpAcquire, at+400*ms, at+500*ms, history.Fail, history.Null)
			s.op(client, history.OpAcquire, at+600*ms, at+700*ms, history.Info, history.Null)
			s.fault("pause", client, at, at+200*ms, strings.Repeat("<", 300))
			for range 2 {
				s.fact(history.Wire, at, history.Event{F: history.FactSession, Client: int32(client), Session: session})
			}
			s.fact(history.Observer, at+500*ms, history.Event{F: history.FactSessionEnd, Session: session})
		}
	}
	run := passed(s)
	all := history.Violation{Property: history.Progress, Explanation: strings.Repeat("long ", 1<<20)}
	for i := range run.History.Events {
		all.Events = append(all.Events, i)
	}
	run.Result.Measured = []history.Violation{all, all, all, all}
	run.Porcupine = viewOf(strings.Repeat("x", 1<<20))
	page := read(t, drawn(t, run), reports.PageName)
	if t.Logf("the page has %d bytes", len(page)); len(page) >= 5_000_000 {
		t.Error("that is too many")
	}
	wantInOrder(t, page, `id="violation-3"`, "<iframe")
}

func viewOf(page string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, page)
		return err
	}
}

func TestBrokenViewCostsOnlyItself(t *testing.T) {
	run, broken, dir := pausedHolder("k", 600), errors.New("out of ink"), t.TempDir()
	run.Porcupine = func(io.Writer) error { return broken }
	if err := reports.WriteRun(dir, run); !errors.Is(err, broken) {
		t.Errorf("got %v, want the view's error", err)
	}
	wantInOrder(t, read(t, dir, reports.PageName), ">FAIL<", `id="timeline"`, "out of ink")
}

func TestFolderThatCannotBeMadeIsAnError(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	if err := reports.WriteRun(file, reports.Run{Result: &history.Result{}}); err == nil || !strings.Contains(err.Error(), file) {
		t.Errorf("got %v, want an error that names %s", err, file)
	}
}

func TestSameRunGivesTheSamePage(t *testing.T) {
	run := pausedHolder("k", 600)
	first, second := drawn(t, run), drawn(t, run)
	if read(t, first, reports.PageName) != read(t, second, reports.PageName) {
		t.Error("the pages differ")
	}
}

func BenchmarkWriteRun(b *testing.B) {
	for _, events := range []int{8_000, 1_000_000} {
		b.Run(strconv.Itoa(events), func(b *testing.B) {
			run, dir := pausedHolder("billing/close-day", events), b.TempDir()
			for b.Loop() {
				must(b, reports.WriteRun(dir, run))
			}
			b.ReportMetric(float64(len(read(b, dir, reports.PageName))), "page-bytes")
		})
	}
}
