package reports

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/reports/internal/chart"
)

type comparisonPage struct {
	frame
	*history.Comparison
	Summary  *figure
	Measures []*figure
	Headings []string
	Tables   []faultTable
}

// A measure is one thing that a comparison plots against the outage.
type measure struct {
	name, title, axis string
	estimate          func(*history.Cell) history.Estimate
	// runs is set for a share of the runs, and returns how many they are.
	runs func(*history.Cell) int
	// duration is set for a time, which gets a logarithmic axis.
	duration bool
}

var (
	twoHolders = measure{name: "two-holders", title: "Runs in which two clients held the lock at once", axis: "runs with two holders",
		estimate: func(c *history.Cell) history.Estimate { return c.OverlapShare }, runs: func(c *history.Cell) int { return c.OverlapRuns }}
	lostUpdates = measure{name: "lost-updates", title: "Runs in which an acknowledged update was lost", axis: "runs that lost an update",
		estimate: func(c *history.Cell) history.Estimate { return c.LostUpdateShare }, runs: func(c *history.Cell) int { return c.LostUpdateRuns }}
	timeBlocked = measure{name: "blocked", title: "Availability: the longest time with no sale completed", axis: "time blocked",
		estimate: func(c *history.Cell) history.Estimate { return c.Blocked }, duration: true}
	salesRate = measure{name: "throughput", title: "Throughput: sales completed under the lock", axis: "sales a second",
		estimate: func(c *history.Cell) history.Estimate { return c.Throughput }}
	acquireLatency = measure{name: "acquire-latency", title: "Latency: from asking for the lock to getting it", axis: "time to acquire",
		estimate: func(c *history.Cell) history.Estimate { return c.AcquireLatency }, duration: true}
)

// WriteComparison writes a comparison's page, its figures and comparison.csv to dir.
func WriteComparison(dir string, c *history.Comparison) error {
	if len(c.Cells) == 0 {
		return errors.New("draw a comparison: it has no measurements; run zkhavoc compare again")
	}
	g := newGrid(c)
	page := &comparisonPage{
		frame:      frame{Title: "Lock modes compared", Subtitle: fmt.Sprintf("%s on %s", plural(g.runs, "run"), c.Backend)},
		Comparison: c, Headings: tableHeadings(), Tables: g.tables(),
		Summary: g.figure("summary", "Two holders (above) and time blocked (below) when the lock's holder suffers an outage", twoHolders, timeBlocked),
	}
	for _, m := range []measure{twoHolders, lostUpdates, timeBlocked, salesRate, acquireLatency} {
		page.Measures = append(page.Measures, g.figure(m.name, m.title, m))
	}
	if err := writePage(dir, "comparison.html", page, append([]*figure{page.Summary}, page.Measures...)...); err != nil {
		return err
	}
	return g.saveCSV(dir)
}

// A grid is a comparison in order: by fault, then outage, then recipe.
type grid struct {
	*history.Comparison
	// faults and recipes are in the order first met.
	faults, recipes []string
	cells           []history.Cell
	runs            int
}

func newGrid(c *history.Comparison) *grid {
	g := &grid{Comparison: c}
	for _, cell := range c.Cells {
		if !slices.Contains(g.faults, cell.Fault) {
			g.faults = append(g.faults, cell.Fault)
		}
		if !slices.Contains(g.recipes, cell.Recipe) {
			g.recipes = append(g.recipes, cell.Recipe)
		}
		g.runs += cell.Runs
	}
	g.cells = slices.SortedStableFunc(slices.Values(c.Cells), func(a, b history.Cell) int {
		return cmp.Or(slices.Index(g.faults, a.Fault)-slices.Index(g.faults, b.Fault), cmp.Compare(a.OutageS, b.OutageS),
			slices.Index(g.recipes, a.Recipe)-slices.Index(g.recipes, b.Recipe))
	})
	return g
}

// faultTitle says what the fault does to the holder.
func faultTitle(fault string) string {
	return cmp.Or(map[string]string{
		"pause": "Paused", "client-partition": "Cut off from ZooKeeper",
		"isolate": "Cut off from the registry too", history.FaultCrash: "Crashed",
	}[fault], fault)
}

// figure has a row for each measure and a column for each fault.
func (g *grid) figure(name, title string, measures ...measure) *figure {
	f := &chart.Figure{Name: name, Title: title, XLabel: "length of the outage", Height: 40 + 152*vg.Length(len(measures))}
	for i, recipe := range g.recipes {
		// Two holders do no harm under a fence, which this figure alone would hide.
		if measures[0].name == twoHolders.name && g.harmless(recipe) {
			recipe += " (lost no update)"
		}
		f.Legend = append(f.Legend, chart.Key{Label: recipe, Sample: chart.NthPen(i, len(g.recipes))})
	}
	f.Legend = append(f.Legend, chart.Key{Label: "95% interval", Sample: chart.Whisker{}})
	if measures[0].runs != nil {
		f.Legend = append(f.Legend, chart.Key{Label: "none seen, with the 95% upper bound", Sample: chart.Whisker{Bound: true}})
	}
	for i, m := range measures {
		f.Panels, f.YLabels = append(f.Panels, g.row(m, i == 0)), append(f.YLabels, m.axis)
	}
	return &figure{Figure: f}
}

// harmless reports whether the recipe had two holders, but never lost an update.
func (g *grid) harmless(recipe string) bool {
	overlaps, lost := 0, 0
	for _, cell := range g.cells {
		if cell.Recipe == recipe {
			overlaps, lost = overlaps+cell.OverlapRuns, lost+cell.LostUpdates
		}
	}
	return overlaps > 0 && lost == 0
}

// row returns panels that share their axes.
func (g *grid) row(m measure, top bool) []*plot.Plot {
	rules := g.rules(top)
	var outages chart.Series
	for _, cell := range g.cells {
		outages.Points = append(outages.Points, chart.Point{Y: cell.OutageS})
	}
	for _, r := range rules {
		outages.Points = append(outages.Points, chart.Point{Y: r.X})
	}
	shortest, longest := chart.Lines{outages}.Range()

	var row []*plot.Plot
	var all chart.Lines
	for _, fault := range g.faults {
		panel := chart.NewPanel("")
		if top {
			panel = chart.NewPanel(faultTitle(fault))
		}
		chart.Log(&panel.X, shortest, longest, 5, seconds)
		lines := g.lines(m, fault)
		panel.Add(chart.Grid{}, rules, lines)
		row, all = append(row, panel), append(all, lines...)
	}
	least, greatest := all.Range()
	for i, panel := range row {
		switch {
		case m.runs != nil:
			chart.Linear(&panel.Y, -5, 105, 5, "%")
		case m.duration:
			chart.Log(&panel.Y, least, greatest, 7, seconds)
		default:
			chart.Linear(&panel.Y, 0, greatest*1.05, 5, "")
		}
		if i > 0 {
			chart.Unlabel(&panel.Y)
		}
	}
	return row
}

// rules marks the two settings at which a lock mode may stop being safe.
func (g *grid) rules(labelled bool) chart.Rules {
	rules := slices.DeleteFunc(chart.Rules{
		{X: g.Options.SessionTimeout.D().Seconds(), Label: "session timeout", Dashes: []vg.Length{1.5, 2}},
		{X: g.Options.RegistryTTL.D().Seconds(), Label: "registry TTL", Dashes: []vg.Length{5, 2.5}},
	}, func(r chart.Rule) bool { return r.X <= 0 })
	slices.SortFunc(rules, func(a, b chart.Rule) int { return cmp.Compare(a.X, b.X) })
	for i := range rules {
		if !labelled {
			rules[i].Label = ""
		}
	}
	return rules
}

func (g *grid) lines(m measure, fault string) chart.Lines {
	lines := make(chart.Lines, len(g.recipes))
	for i := range lines {
		lines[i].Pen = chart.NthPen(i, len(lines))
	}
	for _, cell := range g.cells {
		if cell.Fault != fault || cell.Runs == 0 {
			continue
		}
		e := m.estimate(&cell)
		p := chart.Point{X: cell.OutageS, Y: e.Value, Low: e.Low, High: e.High}
		if m.runs != nil {
			p.Y, p.Low, p.High, p.Bound = 100*p.Y, 100*p.Low, 100*p.High, m.runs(&cell) == 0
		}
		line := &lines[slices.Index(g.recipes, cell.Recipe)]
		line.Points = append(line.Points, p)
	}
	return lines
}
