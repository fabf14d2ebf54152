package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Point is a measured value. A Y of NaN breaks the line.
type Point struct {
	X, Y float64
	// Low and High are the ends of its interval, and equal if it has none.
	Low, High float64
	// Bound says that nothing was seen, so that High is all that is known.
	Bound bool
}

// Pen tells one series from the others by colour, shape, dashes and width.
type Pen struct {
	Line   draw.LineStyle
	Shape  Shape
	Radius vg.Length
	// Shift moves the series sideways, so that equal values stand side by side.
	Shift vg.Length
}

// NthPen returns the pen for series i of n. Later pens are thinner and have
// gaps, so that a line shows through those drawn over it.
func NthPen(i, n int) Pen {
	colours := []RGB{Orange, Blue, Ink, Green, Purple, Vermilion, Sky}
	dashes := [][]vg.Length{nil, {5, 3}, {1.2, 2.2}, {7, 2, 1.5, 2}, {2.5, 4}}
	return Pen{
		Line:   draw.LineStyle{Color: colours[i%len(colours)], Width: max(1, 2.8-0.9*vg.Length(i)), Dashes: dashes[i%len(dashes)]},
		Shape:  Circle + Shape(i%int(Wedge)),
		Radius: 2.2,
		Shift:  (vg.Length(i) - vg.Length(n-1)/2) * min(4.6, 16/vg.Length(n)),
	}
}

// Thumbnail implements plot.Thumbnailer.
func (pen Pen) Thumbnail(c *draw.Canvas) {
	c.StrokeLine2(pen.Line, c.Min.X, c.Center().Y, c.Max.X, c.Center().Y)
	paint(c, pen.Shape.path(c.Center(), pen.Radius*1.4), pen.Line.Color, nil, 0)
}

// Series is a line through points, in the order of X.
type Series struct {
	Pen    Pen
	Points []Point
}

// Lines draws series: every line first, so that none covers a marker.
type Lines []Series

// Plot implements plot.Plotter.
func (lines Lines) Plot(c draw.Canvas, p *plot.Plot) {
	at := func(s *Series, x, y float64) vg.Point {
		return vg.Point{X: c.X(place(&p.X, x)) + s.Pen.Shift, Y: c.Y(place(&p.Y, y))}
	}
	for _, s := range lines {
		var line vg.Path
		for i, pt := range s.Points {
			switch {
			case math.IsNaN(pt.Y):
			case i == 0 || math.IsNaN(s.Points[i-1].Y):
				line.Move(at(&s, pt.X, pt.Y))
			default:
				line.Line(at(&s, pt.X, pt.Y))
			}
		}
		c.SetLineStyle(s.Pen.Line)
		c.Stroke(line)
	}
	for _, s := range lines {
		var whiskers, solid, hollow vg.Path
		for _, pt := range s.Points {
			if math.IsNaN(pt.Y) {
				continue
			}
			marker := s.Pen.Shape.path(at(&s, pt.X, pt.Y), s.Pen.Radius)
			if pt.Bound {
				whiskers = append(whiskers, upperBound(at(&s, pt.X, pt.Y), at(&s, pt.X, pt.High))...)
				hollow = append(hollow, marker...)
				continue
			}
			if solid = append(solid, marker...); pt.Low < pt.High {
				whiskers.Move(at(&s, pt.X, pt.Low))
				whiskers.Line(at(&s, pt.X, pt.High))
			}
		}
		paint(&c, whiskers, nil, s.Pen.Line.Color, 0.7)
		paint(&c, solid, s.Pen.Line.Color, nil, 0)
		paint(&c, hollow, White, s.Pen.Line.Color, 0.9)
	}
}

// Range returns the least value above zero and the greatest, intervals
// included. It returns 1 and 1 if no value is above zero.
func (lines Lines) Range() (least, greatest float64) {
	least = math.Inf(1)
	for _, s := range lines {
		for _, pt := range s.Points {
			for _, v := range []float64{pt.Y, pt.Low, pt.High} {
				if v > 0 {
					least, greatest = min(least, v), max(greatest, v)
				}
			}
		}
	}
	if greatest == 0 {
		return 1, 1
	}
	return least, greatest
}

// upperBound is a stem from the value up to a bar at the bound.
func upperBound(value, bound vg.Point) vg.Path {
	var p vg.Path
	p.Move(value)
	p.Line(bound)
	p.Move(vg.Point{X: bound.X - 2, Y: bound.Y})
	p.Line(vg.Point{X: bound.X + 2, Y: bound.Y})
	return p
}

// Whisker is the legend's sample of an interval, or of an upper bound.
type Whisker struct{ Bound bool }

// Thumbnail implements plot.Thumbnailer.
func (w Whisker) Thumbnail(c *draw.Canvas) {
	bottom, top := vg.Point{X: c.Max.X - 4, Y: c.Min.Y}, vg.Point{X: c.Max.X - 4, Y: c.Max.Y}
	stem, marker, fill := upperBound(bottom, top), bottom, color.Color(White)
	if !w.Bound {
		stem, marker.Y, fill = stem[:2], c.Center().Y, Grey
	}
	paint(c, stem, nil, Grey, 0.8)
	paint(c, Circle.path(marker, 2), fill, Grey, 0.9)
}
