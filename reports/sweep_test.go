package reports_test

import (
	"path/filepath"
	"testing"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/reports"
)

func failureIn(dir string) history.Result {
	return history.Result{
		Recipe: "lock/fast", Backend: "sim", Verdict: history.Failed, Dir: dir, Reproduce: "zkhavoc replay it",
		Violations: []history.Violation{{Property: history.Progress, Kind: "stuck-waiting", Explanation: "Client 4 still waits."}},
	}
}

func TestSweepGroupsItsFailures(t *testing.T) {
	dir := t.TempDir()
	sound := sweepOf(history.Result{Recipe: "id/sequential", Backend: "sim", Verdict: history.Passed})
	must(t, reports.WriteSweep(dir, []history.Summary{sound, sweepOf(failureIn(""))}))

	wantInOrder(t, read(t, dir, reports.PageName), ">FAIL<", "4 of 80 runs broke a promise", `id="recipe-1"`,
		"progress (stuck-waiting)", "in 4 runs (10%); the smallest seed is 3", "Client 4 still waits.", "zkhavoc replay it",
		"session expired", ">36 <small>(90%)")
	wantInOrder(t, wordsOf(t, dir, "verdicts"), "id/sequential", "lock/fast", "40 passed", "36 passed", "progress (stuck-waiting): 4 runs")
}

func TestSweepLinksOnlyToPagesBelowIt(t *testing.T) {
	t.Chdir(t.TempDir())
	dir, err := filepath.Abs("sweep")
	must(t, err)
	for _, runDir := range []string{"sweep/a:b #1?/3", "sweep-2/3"} {
		must(t, reports.WriteRun(runDir, reports.Run{Result: &history.Result{}}))
	}
	for runDir, link := range map[string]string{
		"sweep/a:b #1?/3": `href="./a:b%20%231%3F/3/report.html"`, "sweep-2/3": "", "sweep/not-drawn": "", "sweep": "", "": "",
	} {
		must(t, reports.WriteSweep(dir, []history.Summary{sweepOf(failureIn(runDir))}))
		if page := read(t, dir, reports.PageName); link == "" {
			wantNone(t, page, "Open the report")
		} else {
			wantInOrder(t, page, link, "Open the report")
		}
	}
}

func TestSweepPassesOnlyIfEveryRunDid(t *testing.T) {
	sound := sweepOf(history.Result{Verdict: history.Passed})
	for _, c := range []struct {
		summaries     []history.Summary
		verdict, text string
	}{
		{[]history.Summary{sound}, "PASS", "Every promise held in 40 runs"},
		{[]history.Summary{sound, sweepOf(history.Result{Verdict: history.Unknown, Reason: "too thin"})}, "UNKNOWN", "too thin"},
		{[]history.Summary{sound, sweepOf(history.Result{Verdict: history.Unknown, Error: "no quorum"})}, "UNKNOWN", "no quorum"},
		{[]history.Summary{sound, {Recipe: "never/ran"}}, "UNKNOWN", "never/ran"},
		{nil, "UNKNOWN", "Nothing was run"},
	} {
		dir := t.TempDir()
		must(t, reports.WriteSweep(dir, c.summaries))
		wantInOrder(t, read(t, dir, reports.PageName), "<h1>", c.verdict, "</h1>", c.text)
	}
}
