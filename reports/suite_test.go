package reports_test

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/reports"
)

// suiteOf has a case of each standing, and text wherever a user's could be.
func suiteOf(text string) *history.Suite {
	failure := failureIn("")
	failure.Violations[0].Explanation, failure.Reproduce = text, "zkhavoc replay "+text
	s := &history.Suite{Name: text, Description: text, Date: "2027-01-04", Shard: history.Shard{Index: 1, Of: 1}, Standing: history.Errored}
	for _, standing := range []history.Standing{history.Met, history.Undecided, history.Elsewhere, history.Errored, history.Unmet} {
		c := history.Case{CaseSpec: history.CaseSpec{Name: string(standing) + " " + text, Backend: "sim"}, Standing: standing, Reason: "because"}
		switch standing {
		case history.Met:
			c.Summary, c.Expect = sweepOf(failure), []history.Expectation{"progress"}
		case history.Unmet:
			c.Summary, c.Surprises = sweepOf(failure), 4
			c.Shrunk = map[string]*history.Result{"progress/stuck-waiting": {Faults: 1, Reproduce: "zkhavoc replay small"}}
		}
		s.Cases = append(s.Cases, c)
	}
	s.Baseline = &history.Baseline{Nights: []history.Night{{Date: "2027-01-03", Runs: 70}}}
	s.Changes = []history.Change{{What: "new", Case: text, Detail: "progress/stuck-waiting"}}
	return s
}

func drawnSuite(t *testing.T, s *history.Suite) string {
	dir := t.TempDir()
	must(t, reports.WriteSuite(dir, s))
	return dir
}

func TestSuitePageHasTheWorstFirst(t *testing.T) {
	dir := drawnSuite(t, suiteOf("x"))
	page := read(t, dir, reports.PageName)
	wantInOrder(t, page, "unmet x", "error x", "undecided x", "met x", "Since the baseline", "unexpected; in 4 of 40 runs", "zkhavoc replay small")
	wantNone(t, page, "elsewhere x", "ZgotmplZ")
	wantInOrder(t, wordsOf(t, dir, "trend"), "Trend over 2 nights", "01-03")
}

func TestJUnitIsGreenOnlyForWhatWasMet(t *testing.T) {
	type problem struct {
		Text string `xml:",chardata"`
	}
	var file struct {
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
		Cases    []struct {
			Name    string    `xml:"name,attr"`
			Failure []problem `xml:"failure"`
			Error   []problem `xml:"error"`
		} `xml:"testsuite>testcase"`
	}
	must(t, xml.Unmarshal([]byte(read(t, drawnSuite(t, suiteOf(hostile+"\x1b")), reports.JUnitName)), &file))
	var got []string
	for _, c := range file.Cases {
		standing, name, _ := strings.Cut(c.Name, " ")
		got = append(got, fmt.Sprint(standing, " ", len(c.Failure), len(c.Error)))
		wantInOrder(t, name, hostile)
	}
	if got := fmt.Sprint(file.Failures, file.Errors, got); got != "1 2 [unmet 1 0 error 0 1 undecided 0 1 met 0 0]" {
		t.Fatalf("the file has %s", got)
	}
	wantInOrder(t, file.Cases[0].Failure[0].Text, "seed 3", hostile, "zkhavoc replay small")
}

func TestMarkdownKeepsTextAsText(t *testing.T) {
	summary := read(t, drawnSuite(t, suiteOf("<b>|[a](http://b) @all\n# `x`")), reports.MarkdownName)
	const escaped = "\\<b\\>\\|\\[a\\](http\\://b) \\@all \\# \\`x\\`"
	wantInOrder(t, summary, "ERROR: Suite "+escaped, "**new** in "+escaped, "FAIL | unmet "+escaped+" | sim | 40 |", "\n    zkhavoc replay <b>", "\n    # `x`")
}

func TestMarkdownFitsAJobSummary(t *testing.T) {
	s := suiteOf(strings.Repeat("long ", 400))
	for range 400 {
		s.Cases = append(s.Cases, s.Cases[4])
	}
	if summary := read(t, drawnSuite(t, s), reports.MarkdownName); len(summary) > 1<<20 || !strings.HasSuffix(summary, "The rest is in report.html.\n") {
		t.Errorf("the summary has %d bytes, and ends with %q", len(summary), summary[len(summary)-50:])
	}
}
