package reports

import (
	"math"

	"gonum.org/v1/plot"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/reports/internal/chart"
)

// trendFigure shows, night by night, the cases that were not met, the runs made
// and their speed.
func trendFigure(nights []history.Night) *figure {
	f := &chart.Figure{Name: "trend", Title: "Trend over " + plural(len(nights), "night"), XLabel: "night", Height: 190}
	series := func(pen chart.Pen, value func(history.Night) float64) chart.Series {
		s := chart.Series{Pen: pen}
		for i, night := range nights {
			s.Points = append(s.Points, chart.Point{X: float64(i), Y: value(night)})
		}
		return s
	}
	var cases chart.Lines
	for i, standing := range []history.Standing{history.Unmet, history.Undecided, history.Errored} {
		pen := chart.NthPen(i, 3)
		cases = append(cases, series(pen, func(n history.Night) float64 { return float64(n.Cases[standing]) }))
		f.Legend = append(f.Legend, chart.Key{Label: []string{"cases not met", "undecided", "with a harness error"}[i], Sample: pen})
	}
	alone := chart.NthPen(0, 1)
	alone.Line.Color, alone.Line.Width = chart.Grey, 1.6
	runs := series(alone, func(n history.Night) float64 { return float64(n.Runs) })
	speed := series(alone, func(n history.Night) float64 { return n.DurationS / math.Max(n.WallS, 1e-9) })

	var dates plot.ConstantTicks
	for i, step := len(nights)-1, (len(nights)+3)/4; i >= 0; i -= step {
		// The year would crowd the axis.
		date := nights[i].Date
		dates = append(dates, plot.Tick{Value: float64(i), Label: date[max(0, len(date)-len("01-02")):]})
	}
	f.Panels = make([][]*plot.Plot, 1)
	for i, lines := range []chart.Lines{cases, {runs}, {speed}} {
		panel := chart.NewPanel([]string{"Cases in trouble", "Runs made", "Speed, against real time"}[i])
		panel.Add(chart.Grid{}, lines)
		_, greatest := lines.Range()
		chart.Linear(&panel.Y, 0, max(4, 1.1*greatest), 4, []string{"", "", "×"}[i])
		panel.X.Min, panel.X.Max, panel.X.Tick.Marker = -0.5, float64(len(nights))-0.5, dates
		f.Panels[0] = append(f.Panels[0], panel)
	}
	return &figure{Figure: f}
}
