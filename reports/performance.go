package reports

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/reports/internal/chart"
)

const (
	// buckets is the number of equal parts into which the figures cut a run.
	buckets          = 60
	maxLatencyPanels = 4
	maxLatencyRows   = 20
)

// A latencyRow sums up the operations of one name.
type latencyRow struct {
	Name string
	history.Counts
	// Percentiles are the 50th, 95th, 99th and 100th of those that succeeded.
	Percentiles []float64
}

// commonest returns up to n kinds of operation, the most frequent first.
func (t *timeline) commonest(n int) []*operations {
	total := func(o *operations) int { return o.counts.OK + o.counts.Fail + o.counts.Info }
	all := slices.SortedFunc(maps.Values(t.operations), func(a, b *operations) int {
		return cmp.Or(cmp.Compare(total(b), total(a)), cmp.Compare(a.name, b.name))
	})
	return all[:min(n, len(all))]
}

// percentiles sorts the latencies, of which there must be some.
func percentiles(latencies []float64, shares ...float64) []float64 {
	slices.Sort(latencies)
	values := make([]float64, len(shares))
	for i, p := range shares {
		values[i] = stat.Quantile(p, stat.Empirical, latencies, nil)
	}
	return values
}

func (t *timeline) latencyRows() []latencyRow {
	var rows []latencyRow
	for _, ops := range t.commonest(maxLatencyRows) {
		row := latencyRow{Name: ops.name, Counts: ops.counts}
		if t.timed && len(ops.done) > 0 {
			latencies := make([]float64, len(ops.done))
			for i, c := range ops.done {
				latencies[i] = c.latency
			}
			row.Percentiles = percentiles(latencies, 0.5, 0.95, 0.99, 1)
		}
		rows = append(rows, row)
	}
	return rows
}

func (t *timeline) bucketWidth() float64 { return (t.end - t.start) / buckets }

func (t *timeline) bucket(at float64) int { return min(buckets-1, int((at-t.start)/t.bucketWidth())) }

func (t *timeline) bucketMiddle(b int) float64 { return t.start + (float64(b)+0.5)*t.bucketWidth() }

// finePen is for series of many points, which need small markers.
func finePen(i int) chart.Pen {
	pen := chart.NthPen(i, 3)
	pen.Radius, pen.Line.Width = 0.6+pen.Radius*0.45, 0.3+pen.Line.Width*0.5
	return pen
}

// latencyFigure has a panel for each of the commonest operations. It is nil if
// none succeeded.
func (t *timeline) latencyFigure() *figure {
	names, shares := []string{"median", "95th percentile", "99th percentile"}, []float64{0.5, 0.95, 0.99}
	f := &chart.Figure{Name: "latency", Title: "Latency of the operations that succeeded"}
	for i, name := range names {
		f.Legend = append(f.Legend, chart.Key{Label: name, Sample: finePen(i)})
	}
	for _, ops := range t.commonest(maxLatencyPanels) {
		if len(ops.done) == 0 {
			continue
		}
		var latencies [buckets][]float64
		for _, c := range ops.done {
			b := t.bucket(c.at)
			latencies[b] = append(latencies[b], c.latency)
		}
		lines := chart.Lines{{Pen: finePen(0)}, {Pen: finePen(1)}, {Pen: finePen(2)}}
		for b := range latencies {
			values := []float64{math.NaN(), math.NaN(), math.NaN()}
			if len(latencies[b]) > 0 {
				values = percentiles(latencies[b], shares...)
			}
			for i, v := range values {
				lines[i].Points = append(lines[i].Points, chart.Point{X: t.bucketMiddle(b), Y: v})
			}
		}
		panel := t.addPanel(f, chart.Clip(ops.name, 16), lines)
		least, greatest := lines.Range()
		chart.Log(&panel.Y, least, greatest, 5, seconds)
	}
	return t.finish(f, 88)
}

func (t *timeline) throughputFigure() *figure {
	lines := chart.Lines{{Pen: finePen(1)}, {Pen: finePen(2)}}
	lines[0].Pen.Line.Dashes = nil
	for i := range lines {
		for b := range buckets {
			lines[i].Points = append(lines[i].Points, chart.Point{X: t.bucketMiddle(b)})
		}
	}
	for i := range t.events {
		if e := &t.events[i]; e.Process.IsClient() && e.Type != history.Invoke {
			line := lines[0]
			if e.Type != history.OK {
				line = lines[1]
			}
			line.Points[t.bucket(t.at(i))].Y += 1 / t.bucketWidth()
		}
	}
	f := &chart.Figure{Name: "throughput", Title: "Throughput of all clients together", Legend: []chart.Key{
		{Label: "succeeded", Sample: lines[0].Pen}, {Label: "failed or unknown", Sample: lines[1].Pen},
	}}
	_, greatest := lines.Range()
	chart.Linear(&t.addPanel(f, "operations a second", lines).Y, 0, greatest*1.05, 4, "")
	return t.finish(f, 120)
}

// addPanel adds lines against time to f, with the faults shaded behind them.
func (t *timeline) addPanel(f *chart.Figure, yLabel string, lines chart.Lines) *plot.Plot {
	shade := chart.Layer{Look: faultLook}
	shade.Look.Fill, shade.Look.Edge = chart.Cream, nil
	for _, fault := range t.faults {
		shade.Marks = append(shade.Marks, fault.mark(len(f.Panels) == 0 && len(t.faults) <= maxNamedFaults))
	}
	if len(f.Panels) == 0 && len(t.faults) > 0 {
		f.Legend = append(f.Legend, chart.Key{Label: "a fault is in effect", Sample: shade.Look})
	}
	panel := chart.NewPanel("")
	chart.Linear(&panel.X, t.start, t.end, 9, " s")
	panel.Add(shade, chart.Grid{}, lines)
	f.Panels, f.YLabels = append(f.Panels, []*plot.Plot{panel}), append(f.YLabels, yLabel)
	return panel
}

func (t *timeline) finish(f *chart.Figure, panelHeight vg.Length) *figure {
	if len(f.Panels) == 0 {
		return nil
	}
	f.XLabel = "time since the run began, in steps of " + seconds(t.bucketWidth())
	f.Height = vg.Length(len(f.Panels))*(panelHeight+16) + 8
	f.Headroom = len(t.faults) > 0
	return &figure{Figure: f}
}
