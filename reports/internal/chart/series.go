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
}

// NthPen returns the pen for series i of n. Later pens have thinner lines with
// gaps, and smaller markers, so that each series shows around those drawn over
// it, and equal values need not be moved apart.
func NthPen(i, n int) Pen {
	colours := []RGB{Orange, Blue, Ink, Green, Purple, Vermilion, Sky}
	dashes := [][]vg.Length{nil, {5, 3}, {1.2, 2.2}, {7, 2, 1.5, 2}, {2.5, 4}}
	shapes := []Shape{Circle, Square, Triangle, Diamond, Wedge, Cross}
	size := vg.Length(n-1-i) / vg.Length(max(2, n-1))
	return Pen{
		Line:  draw.LineStyle{Color: colours[i%len(colours)], Width: 1 + 2.2*size, Dashes: dashes[i%len(dashes)]},
		Shape: shapes[i%len(shapes)], Radius: 1.9 + 3*size,
	}
}

// Thumbnail implements plot.Thumbnailer.
func (pen Pen) Thumbnail(c *draw.Canvas) {
	c.StrokeLine2(pen.Line, c.Min.X, c.Center().Y, c.Max.X, c.Center().Y)
	paint(c, pen.Shape.path(c.Center(), max(2.2, pen.Radius)), pen.Line.Color, nil, 0)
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
	at := func(x, y float64) vg.Point {
		return vg.Point{X: c.X(place(&p.X, x)), Y: c.Y(place(&p.Y, y))}
	}
	for _, s := range lines {
		var line vg.Path
		for i, pt := range s.Points {
			switch {
			case math.IsNaN(pt.Y):
			case i == 0 || math.IsNaN(s.Points[i-1].Y):
				line.Move(at(pt.X, pt.Y))
			default:
				line.Line(at(pt.X, pt.Y))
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
			marker := s.Pen.Shape.path(at(pt.X, pt.Y), s.Pen.Radius)
			if pt.Bound {
				whiskers = append(whiskers, upperBound(at(pt.X, pt.Y), at(pt.X, pt.High), s.Pen.Radius)...)
				hollow = append(hollow, marker...)
				continue
			}
			if solid = append(solid, marker...); pt.Low < pt.High {
				whiskers.Move(at(pt.X, pt.Low))
				whiskers.Line(at(pt.X, pt.High))
			}
		}
		paint(&c, whiskers, nil, s.Pen.Line.Color, s.Pen.Line.Width*0.5)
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
func upperBound(value, bound vg.Point, reach vg.Length) vg.Path {
	var p vg.Path
	p.Move(value)
	p.Line(bound)
	p.Move(vg.Point{X: bound.X - reach, Y: bound.Y})
	p.Line(vg.Point{X: bound.X + reach, Y: bound.Y})
	return p
}

// Whisker is the legend's sample of an interval, or of an upper bound.
type Whisker struct{ Bound bool }

// Thumbnail implements plot.Thumbnailer.
func (w Whisker) Thumbnail(c *draw.Canvas) {
	bottom, top := vg.Point{X: c.Max.X - 4, Y: c.Min.Y}, vg.Point{X: c.Max.X - 4, Y: c.Max.Y}
	stem, marker, fill := upperBound(bottom, top, 2.5), bottom, color.Color(White)
	if !w.Bound {
		stem, marker.Y, fill = stem[:2], c.Center().Y, Grey
	}
	paint(c, stem, nil, Grey, 0.8)
	paint(c, Circle.path(marker, 2), fill, Grey, 0.9)
}
