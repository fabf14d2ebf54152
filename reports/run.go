package reports

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/reports/internal/chart"
)

// Run is what the report of one run is drawn from.
type Run struct {
	Result *history.Result
	// History may be nil, if the run never began.
	History *history.History
	// Porcupine writes Porcupine's view of the history as a page. It may be nil.
	Porcupine func(io.Writer) error
}

// These bound the size of a run's page.
const (
	maxZooms     = 3
	maxEvidence  = 20
	maxFaultRows = 200
	maxViewBytes = 1 << 20
)

const viewName = "porcupine.html"

type runPage struct {
	frame
	*history.Result
	// Verdict settles which of the two embedded ones is meant.
	Verdict history.Verdict
	Options *history.Options
	Events  int

	Broken, Unpromised            []finding
	Timeline, Latency, Throughput *figure
	Operations                    []latencyRow
	Timed                         bool
	FaultRows                     []fault
	FaultsLeftOut                 int

	// View is Porcupine's page, if it is small enough to embed. ViewFile is its
	// file, if there is one.
	View, ViewFile string
	ViewError      error
}

// A finding is a violation with what shows it.
type finding struct {
	history.Violation
	Zoom     *figure
	Evidence []evidence
	LeftOut  int
}

// evidence is an event in words.
type evidence struct {
	Number, Line             int
	Time, Who, What, Details string
}

// WriteRun writes a run's page and figures to dir, replacing any from before.
// If only Porcupine's view fails, it writes the rest and returns that error.
func WriteRun(dir string, run Run) error {
	r := run.Result
	if r == nil {
		return errors.New("draw a run's report: there is no result; judge the history first")
	}
	page := &runPage{Result: r, Verdict: cmp.Or(r.Verdict, history.Unknown)}
	page.frame = frame{Title: cmp.Or(r.Recipe, "history"), Verdict: page.Verdict}
	if r.Backend != "" {
		page.Subtitle = fmt.Sprintf("seed %d on %s", r.Seed, r.Backend)
	}
	for _, v := range r.Violations {
		page.Broken = append(page.Broken, finding{Violation: v})
	}
	for _, v := range r.Measured {
		page.Unpromised = append(page.Unpromised, finding{Violation: v})
	}
	var figures []*figure
	if h := run.History; h != nil && len(h.Events) > 0 {
		figures = page.addHistory(h)
	}
	if run.Porcupine != nil {
		page.ViewError = page.addView(dir, run.Porcupine)
	}
	return errors.Join(writePage(dir, "run.html", page, figures...), page.ViewError)
}

// addHistory fills in all that comes from the events, and returns the figures.
func (page *runPage) addHistory(h *history.History) (figures []*figure) {
	t := newTimeline(h)
	if h.Header != nil {
		page.Options = &h.Header.Options
	}
	page.Events, page.Timed, page.Operations = len(h.Events), t.timed, t.latencyRows()
	page.FaultRows = t.faults[:min(len(t.faults), maxFaultRows)]
	page.FaultsLeftOut = len(t.faults) - len(page.FaultRows)

	// The whole timeline begins with a lane for each part that is shown enlarged.
	var lanes []chart.Lane
	for _, findings := range [][]finding{page.Broken, page.Unpromised} {
		for i := range findings {
			f := &findings[i]
			pins := f.addEvidence(h, t)
			if len(figures) == maxZooms {
				continue
			}
			if w, ok := t.around(&f.Violation, pins); ok {
				name := "violation"
				if len(figures) > 0 {
					name += "-" + strconv.Itoa(len(figures)+1)
				}
				f.Zoom = t.figure(name, page.Title+": where "+violationName(f.Violation)+" broke", w)
				figures = append(figures, f.Zoom)
				part := chart.Layer{Look: enlargedLook, Marks: []chart.Mark{{From: w.from, To: w.to, Label: violationName(f.Violation)}}}
				lanes = append(lanes, chart.Lane{Name: "zoomed part", Height: stripHeight, Layers: []chart.Layer{part}})
			}
		}
	}
	page.Timeline = t.figure("timeline", page.Title+": "+t.subject(), window{from: t.start, to: t.end}, lanes...)
	if t.timed && len(t.actors) > 0 {
		page.Latency, page.Throughput = t.latencyFigure(), t.throughputFigure()
	}
	return append(figures, page.Timeline, page.Latency, page.Throughput)
}

// subject says what the whole timeline shows.
func (t *timeline) subject() string {
	switch {
	case len(t.lockKeys) == 0:
		return "what each client did"
	case len(t.lockKeys) > 1:
		return "who held which of " + plural(len(t.lockKeys), "lock") + " when"
	case t.lockKeys[0] == "":
		return "who held the lock when"
	}
	return "who held the lock “" + chart.Clip(t.lockKeys[0], 50) + "” when"
}

// addEvidence describes the finding's events, and returns their indexes. A
// result may name events that a history which was cut short does not have.
func (f *finding) addEvidence(h *history.History, t *timeline) []int {
	pins := slices.DeleteFunc(slices.Sorted(slices.Values(f.Events)), func(i int) bool { return i < 0 || i >= len(h.Events) })
	if len(pins) > maxEvidence {
		pins = slices.Delete(pins, maxEvidence/2, len(pins)-maxEvidence/2)
	}
	f.LeftOut = len(f.Events) - len(pins)
	for n, i := range pins {
		e := &h.Events[i]
		row := evidence{Number: n + 1, Line: int(e.Line), Who: e.Process.String(), What: happening(e), Details: details(e)}
		if row.Line == 0 {
			if row.Line = i + 1; h.Header != nil {
				row.Line++
			}
		}
		if t.timed {
			row.Time = fmt.Sprintf("%.4f s", e.Time.Seconds())
		}
		if e.Process.IsClient() {
			row.Who = checker.Who(e)
		} else if a := t.actorOf(e); a != nil {
			row.Who += ", about " + a.name
		}
		f.Evidence = append(f.Evidence, row)
	}
	return pins
}

// happening says what an event is, such as "acquire succeeded: token 17".
func happening(e *history.Event) string {
	what, value := e.F, ": "
	if e.Process.IsClient() {
		what += [...]string{" began", " succeeded", " failed", " ended, outcome unknown"}[e.Type]
	}
	switch e.F {
	case history.OpAcquire, history.OpAcquireShared:
		value = ": token "
	case history.OpSell:
		value = ": ticket "
	case history.FactSession, history.FactLeader:
		value = ": server "
	}
	if e.Value != history.Null {
		what += value + string(e.Value)
	}
	return chart.Clip(what, 300)
}

func details(e *history.Event) string {
	var parts []string
	add := func(present bool, format string, value any) {
		if present {
			parts = append(parts, chart.Clip(fmt.Sprintf(format, value), 200))
		}
	}
	add(e.Key != "" && e.Process != history.Nemesis, "key %s", e.Key)
	add(e.HasVersion, "version %d", e.Version)
	add(e.Path != "", "%s", e.Path)
	add(e.Session != 0, "session %#x", uint64(e.Session))
	add(e.Zxid != 0, "zxid %#x", e.Zxid)
	add(e.Note != "", "%s", e.Note)
	return strings.Join(parts, " · ")
}

func (page *runPage) addView(dir string, write func(io.Writer) error) error {
	var view bytes.Buffer
	if err := write(&view); err != nil {
		return fmt.Errorf("draw Porcupine's view: %w", err)
	}
	if view.Len() == 0 {
		return nil
	}
	if err := errors.Join(os.MkdirAll(dir, 0o777), os.WriteFile(filepath.Join(dir, viewName), view.Bytes(), 0o666)); err != nil {
		return fmt.Errorf("save Porcupine's view: %w", err)
	}
	// Escaping makes five bytes of each quote, and JSON is full of them.
	escaped := view.Len()
	for _, c := range view.Bytes() {
		if strings.IndexByte(`"'&<>+`, c) >= 0 {
			escaped += 4
		}
	}
	if page.ViewFile = viewName; escaped <= maxViewBytes {
		page.View = view.String()
	}
	return nil
}
