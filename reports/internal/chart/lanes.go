package chart

import (
	"slices"
	"sort"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Lane is one row of a timeline or a bar chart.
type Lane struct {
	Name   string
	Height vg.Length
	// Layers are drawn in order, each over those before. Where labels
	// compete for room, the earlier layer's wins.
	Layers []Layer
	// Pins are in the order of X.
	Pins []Pin
}

// Pin points at a place in a lane with a number, for a table to refer to.
type Pin struct {
	X      float64
	Number int
}

// These bound the size of a figure: every layer of every lane draws on barsPerFigure.
const (
	barsPerLayer  = 600
	barsPerFigure = 5000
)

// LaneFigure returns the lanes, from the top, as a figure with one panel, whose
// X axis is yet to be set. Its legend has the looks that are in use.
func LaneFigure(name, title, xLabel string, lanes []Lane, behind ...plot.Plotter) (*Figure, *plot.Plot) {
	p := NewPanel("")
	f := &Figure{Name: name, Title: title, XLabel: xLabel, Panels: [][]*plot.Plot{{p}}}
	var names plot.ConstantTicks
	var depth vg.Length
	for _, lane := range lanes {
		names = append(names, plot.Tick{Value: -float64(depth + lane.Height/2), Label: Clip(lane.Name, 56)})
		depth += lane.Height
		for _, l := range lane.Layers {
			listed := slices.ContainsFunc(f.Legend, func(k Key) bool { return k.Label == l.Look.Meaning })
			if len(l.Marks) > 0 && l.Look.Meaning != "" && !listed {
				f.Legend = append(f.Legend, Key{l.Look.Meaning, l.Look})
			}
		}
	}
	p.Y.Min, p.Y.Max, p.Y.Tick.Marker = -float64(depth), 0, names
	p.Y.Width, p.Y.Tick.Length = 0, 0
	p.Add(uprightGrid{})
	p.Add(behind...)
	p.Add(lanePlotter(lanes))
	const axisHeight = 17
	f.Height = depth + axisHeight
	return f, p
}

type lanePlotter []Lane

func (lanes lanePlotter) Plot(c draw.Canvas, p *plot.Plot) {
	limit := lanes.barLimit()
	var depth vg.Length
	for _, lane := range lanes {
		strip := c
		strip.Max.Y = c.Y(place(&p.Y, -float64(depth)))
		depth += lane.Height
		strip.Min.Y = c.Y(place(&p.Y, -float64(depth)))
		c.StrokeLine2(gridLine(), c.Min.X, strip.Max.Y, c.Max.X, strip.Max.Y)
		lane.draw(&strip, &p.X, limit)
	}
}

// barLimit returns the most bars that a layer may have. What sparse layers do
// not need goes to the dense ones.
func (lanes lanePlotter) barLimit() int {
	return max(1, sort.Search(barsPerLayer, func(limit int) bool {
		total := 0
		for _, lane := range lanes {
			for _, l := range lane.Layers {
				total += min(len(l.Marks), limit)
			}
		}
		return total > barsPerFigure
	}))
}

func (lane *Lane) draw(c *draw.Canvas, x *plot.Axis, limit int) {
	height := func(share vg.Length) vg.Length { return c.Y(float64(share)) }
	bars := make([][]bar, len(lane.Layers))
	for i, l := range lane.Layers {
		bars[i] = l.bars(c, x, limit)
		l.Look.draw(c, bars[i], height(l.Look.Bottom), height(l.Look.Top))
	}
	labels := shelf{canvas: *c, y: c.Max.Y - min(shelfHeight+2, c.Size().Y)/2}
	for _, pin := range lane.Pins {
		pin.draw(&labels, c.X(place(x, pin.X)))
	}
	for i, l := range lane.Layers {
		l.Look.label(&labels, bars[i], height((l.Look.Bottom+l.Look.Top)/2))
	}
}

func (pin Pin) draw(s *shelf, x vg.Length) {
	const radius = 5.5
	c := &s.canvas
	left, ok := s.claim(x-radius, c.Max.X, 2*radius+1)
	if !ok {
		left = x - radius
	}
	head := vg.Point{X: left + radius, Y: s.y}
	c.StrokeLines(draw.LineStyle{Color: Ink, Width: 0.8}, []vg.Point{head, {X: x, Y: s.y - 1.5*radius}, {X: x, Y: c.Min.Y + 2}})
	paint(c, Circle.path(head, radius), Ink, nil, 0)
	style := bold(textStyle(labelSize, draw.XCenter, middle))
	style.Color = White
	c.FillText(style, head, strconv.Itoa(pin.Number))
}
