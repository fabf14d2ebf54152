package reports_test

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/reports"
)

func TestComparisonConcludesFirstAndPlotsEachMeasure(t *testing.T) {
	dir := t.TempDir()
	must(t, reports.WriteComparison(dir, comparisonOf("lock/fast", "lock/stable", "lock/fenced")))

	wantInOrder(t, read(t, dir, reports.PageName), "lock/fast is safe up to a point.", `id="summary"`, "zkhavoc compare",
		"0/20 <small>(at most 14%)", "3.6–4.4")
	wantInOrder(t, wordsOf(t, dir, "summary"), "lock/fast\n", "lock/fenced (lost no update)", "upper bound", "runs with two holders", "time blocked")
	for _, figure := range []string{"summary", "two-holders", "lost-updates", "blocked", "throughput", "acquire-latency"} {
		wantInOrder(t, wordsOf(t, dir, figure), "lock/fast", "lock/stable", "lock/fenced", "95% interval",
			"Paused", "session timeout", "registry TTL", "Cut off from ZooKeeper", "Cut off from the registry too", "Crashed")
	}
}

func TestTableWritesZeroFailuresAsAnUpperBound(t *testing.T) {
	c := comparisonOf("lock/fast", "a\tb\x1b[2J")
	var table strings.Builder
	must(t, reports.ComparisonTable(&table, c))
	wantInOrder(t, table.String(), "Paused (pause)", "\n  1 s ", "lock/fast", "0/20 (at most 14%)", "0/1,200", "120 ms", "a b",
		"\n  6 s ", "20/20 (83–100%)", "\n  60 s ", "Crashed (crash)")
	wantNone(t, table.String(), "\x1b", "\t")
}

func TestCSVHasExactNumbersAndNoFormulas(t *testing.T) {
	dir, c := t.TempDir(), comparisonOf("=1+1", " @SUM(A1)", hostile+",\n")
	must(t, reports.WriteComparison(dir, c))
	records, err := csv.NewReader(strings.NewReader(read(t, dir, "comparison.csv"))).ReadAll()
	must(t, err)
	if len(records) != 1+len(c.Cells) {
		t.Fatalf("got %d records for %d cells", len(records), len(c.Cells))
	}
	for i, want := range []string{"'=1+1", "' @SUM(A1)", hostile + ",\n"} {
		if got := records[1+i][0]; got != want {
			t.Errorf("recipe %q, want %q", got, want)
		}
	}
	for column, want := range map[string]string{
		"fault": "pause", "outage_s": "1", "runs": "20", "overlap_share": "0", "overlap_share_high": "0.1391",
		"acked_updates": "1200", "blocked_s_low": "0.9", "sales_per_s": "19.5", "zkhavoc": "1",
	} {
		if got := records[1][slices.Index(records[0], column)]; got != want {
			t.Errorf("%s is %q, want %q", column, got, want)
		}
	}
	wantInOrder(t, wordsOf(t, dir, "summary"), hostile)
}

func TestComparisonOfZerosFitsLogarithmicAxes(t *testing.T) {
	dir := t.TempDir()
	must(t, reports.WriteComparison(dir, &history.Comparison{Cells: []history.Cell{{Recipe: "a", Fault: "new-fault", Runs: 1}, {Recipe: "b"}}}))
	wantInOrder(t, wordsOf(t, dir, "summary"), "new-fault")
	wantInOrder(t, read(t, dir, reports.PageName), "no runs")

	if err := reports.WriteComparison(dir, &history.Comparison{}); err == nil {
		t.Error("a comparison of nothing was drawn")
	}
}
