package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Shape is the outline of a marker.
type Shape uint8

// The shapes. The zero Shape is none.
const (
	Circle Shape = 1 + iota
	Square
	Triangle
	Diamond
	Cross
	Wedge
)

func (s Shape) path(at vg.Point, r vg.Length) vg.Path {
	switch s {
	case Square:
		return polygon(at, 4, 0.5, r*1.2, r*1.2)
	case Triangle:
		return polygon(at, 3, 0, r*1.3, r*1.3)
	case Wedge:
		return polygon(at, 3, 0.5, r*1.3, r*1.3)
	case Diamond:
		return polygon(at, 4, 0, r*1.3, r*1.3)
	case Cross:
		return polygon(at, 8, 1, r*1.6, r*0.45)
	}
	var p vg.Path
	p.Move(vg.Point{X: at.X + r, Y: at.Y})
	p.Arc(at, r, 0, 2*math.Pi)
	p.Close()
	return p
}

// polygon has its first corner turn corners from the top. The corners lie at
// the two radii by turns.
func polygon(at vg.Point, corners int, turn float64, radii ...vg.Length) vg.Path {
	var p vg.Path
	for i := range corners {
		sin, cos := math.Sincos(2 * math.Pi * (float64(i) + turn) / float64(corners))
		corner := at.Add(vg.Point{X: vg.Length(sin), Y: vg.Length(cos)}.Scale(radii[i%2]))
		if i == 0 {
			p.Move(corner)
		} else {
			p.Line(corner)
		}
	}
	p.Close()
	return p
}

// paint fills the path and strokes it, leaving out whichever colour is nil.
func paint(c *draw.Canvas, p vg.Path, fill, edge color.Color, edgeWidth vg.Length) {
	if len(p) == 0 {
		return
	}
	if fill != nil {
		c.SetColor(fill)
		c.Fill(p)
	}
	if edge != nil {
		c.SetLineStyle(draw.LineStyle{Color: edge, Width: edgeWidth})
		c.Stroke(p)
	}
}

// hatching returns diagonal lines that fill r.
func hatching(r vg.Rectangle) vg.Path {
	var p vg.Path
	h := r.Size().Y
	// The lines keep to one grid, so that they run on from one bar into the next.
	const pitch = 5
	for x := pitch * vg.Length(math.Ceil(float64(r.Min.X-h)/pitch)); x < r.Max.X; x += pitch {
		from, to := max(x, r.Min.X), min(x+h, r.Max.X)
		p.Move(vg.Point{X: from, Y: r.Min.Y + from - x})
		p.Line(vg.Point{X: to, Y: r.Min.Y + to - x})
	}
	return p
}
