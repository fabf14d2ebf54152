package chart

import (
	"math"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Linear makes a run from lo to hi, with about n round ticks that end in unit.
// The ticks are fixed here because gonum would search for them at each of the
// dozens of times that it measures an axis.
func Linear(a *plot.Axis, lo, hi float64, n int, unit string) {
	if hi <= lo {
		hi = lo + 1
	}
	rough := (hi - lo) / float64(n)
	decade := math.Pow(10, math.Floor(math.Log10(rough)))
	step := 10 * decade
	for _, m := range []float64{5, 2, 1} {
		if m*decade*1.3 >= rough {
			step = m * decade
		}
	}
	decimals := max(0, -int(math.Floor(math.Log10(step)+1e-9)))
	var ticks plot.ConstantTicks
	for i := range 2 * n {
		if v := (math.Ceil(lo/step) + float64(i)) * step; v <= hi {
			ticks = append(ticks, plot.Tick{Value: v, Label: strconv.FormatFloat(v, 'f', decimals, 64) + unit})
		}
	}
	a.Min, a.Max, a.Tick.Marker = lo, hi, ticks
}

// Log makes a a logarithmic axis that shows lo to hi, both above zero, with a
// margin and at most n round ticks.
func Log(a *plot.Axis, lo, hi float64, n int, label func(float64) string) {
	pad := max(1.3, math.Pow(hi/lo, 0.06), math.Sqrt(3*lo/hi))
	lo, hi = lo/pad, hi*pad
	var ticks plot.ConstantTicks
	for _, spacing := range []struct {
		decades   int
		multiples []float64
	}{{1, []float64{1, 2, 5}}, {1, []float64{1, 3}}, {1, []float64{1}}, {2, []float64{1}}, {3, []float64{1}}} {
		ticks = nil
		for e := -12; e <= 12; e += spacing.decades {
			for _, m := range spacing.multiples {
				if v := m * math.Pow10(e); lo <= v && v <= hi {
					ticks = append(ticks, plot.Tick{Value: v, Label: label(v)})
				}
			}
		}
		if len(ticks) <= n {
			break
		}
	}
	a.Min, a.Max, a.Scale, a.Tick.Marker = lo, hi, plot.LogScale{}, ticks
}

// place returns where v lies on a, from 0 to 1. What is off the axis, such as
// zero on a logarithmic one, lies at its end.
func place(a *plot.Axis, v float64) float64 { return a.Norm(min(max(v, a.Min), a.Max)) }

// Grid draws a faint line across the panel at each tick of the Y axis.
type Grid struct{}

// Plot implements plot.Plotter.
func (Grid) Plot(c draw.Canvas, p *plot.Plot) {
	for _, t := range p.Y.Tick.Marker.Ticks(p.Y.Min, p.Y.Max) {
		y := c.Y(place(&p.Y, t.Value))
		c.StrokeLine2(gridLine(), c.Min.X, y, c.Max.X, y)
	}
}

// uprightGrid is Grid for the X axis.
type uprightGrid struct{}

func (uprightGrid) Plot(c draw.Canvas, p *plot.Plot) {
	for _, t := range p.X.Tick.Marker.Ticks(p.X.Min, p.X.Max) {
		x := c.X(place(&p.X, t.Value))
		c.StrokeLine2(gridLine(), x, c.Min.Y, x, c.Max.Y)
	}
}

func gridLine() draw.LineStyle { return draw.LineStyle{Color: Mist, Width: 0.5} }

// Rule is an upright line at a value that matters, such as a timeout.
type Rule struct {
	X float64
	// Label, if any, stands above the panel.
	Label  string
	Dashes []vg.Length
}

// Thumbnail implements plot.Thumbnailer.
func (r Rule) Thumbnail(c *draw.Canvas) { r.stroke(c, c.Max.X-4) }

func (r Rule) stroke(c *draw.Canvas, x vg.Length) {
	c.StrokeLine2(draw.LineStyle{Color: Grey, Width: 0.9, Dashes: r.Dashes}, x, c.Min.Y, x, c.Max.Y)
}

// Rules draws those of its rules that lie on the X axis.
type Rules []Rule

// Plot implements plot.Plotter.
func (rules Rules) Plot(c draw.Canvas, p *plot.Plot) {
	labels := shelf{canvas: c, y: c.Max.Y + shelfHeight/2}
	for _, r := range rules {
		if onAxis := p.X.Min <= r.X && r.X <= p.X.Max; !onAxis {
			continue
		}
		x := c.X(p.X.Norm(r.X))
		r.stroke(&c, x)
		if r.Label != "" {
			labels.write(x-2-textStyle(labelSize, draw.XLeft, middle).Width(r.Label)/2, c.Max.X, r.Label)
		}
	}
}

// Unlabel keeps the ticks of a, but not their text, for a panel that shares its
// neighbour's axis.
func Unlabel(a *plot.Axis) {
	var ticks plot.ConstantTicks
	for _, t := range a.Tick.Marker.Ticks(a.Min, a.Max) {
		ticks = append(ticks, plot.Tick{Value: t.Value, Label: " "})
	}
	a.Tick.Marker = ticks
}
