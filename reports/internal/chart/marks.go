package chart

import (
	"cmp"
	"image/color"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Mark is a stretch of the X axis, or a point on it if From equals To.
type Mark struct {
	From, To float64
	Label    string
}

// Look is how marks of one meaning are drawn: as bars, or as a Shape at From.
type Look struct {
	// Meaning is the legend's text. Without one, the legend leaves the look out.
	Meaning string
	// Fill, Edge and Hatch may be nil.
	Fill, Edge, Hatch color.Color
	Shape             Shape
	// Bottom and Top are shares of the lane's height.
	Bottom, Top vg.Length
	// Inside is the colour of labels within the bars. If it is nil, labels go
	// along the top of the lane.
	Inside color.Color
	// Least is the width of the narrowest bar, where that should exceed a hair.
	Least vg.Length
}

// Layer is marks that share a look.
type Layer struct {
	Look  Look
	Marks []Mark
}

// A bar is one or more marks, placed on the canvas.
type bar struct {
	left, right vg.Length
	label       string
}

const (
	hair        vg.Length = 0.6
	shapeRadius vg.Length = 3.2
)

// Thumbnail implements plot.Thumbnailer.
func (l Look) Thumbnail(c *draw.Canvas) {
	if l.Shape != 0 {
		l.draw(c, []bar{{left: c.Max.X - 5}}, c.Min.Y, c.Max.Y)
		return
	}
	half := c.Size().Y / 2 * min(1, 3*(l.Top-l.Bottom))
	l.draw(c, []bar{{left: c.Min.X + 6, right: c.Max.X}}, c.Center().Y-half, c.Center().Y+half)
}

func (l Look) draw(c *draw.Canvas, bars []bar, bottom, top vg.Length) {
	// One path for many bars keeps the SVG small, but the rasterizer's time
	// grows with the square of the edges that a path has on one line.
	for some := range slices.Chunk(bars, 24) {
		var outline, hatch vg.Path
		for _, b := range some {
			r := box(b.left, bottom, b.right, top)
			if l.Shape != 0 {
				outline = append(outline, l.Shape.path(vg.Point{X: b.left, Y: (bottom + top) / 2}, shapeRadius)...)
				continue
			}
			if outline = append(outline, r.Path()...); l.Hatch != nil {
				hatch = append(hatch, hatching(r)...)
			}
		}
		paint(c, outline, l.Fill, l.Edge, 0.6)
		paint(c, hatch, nil, l.Hatch, 0.7)
	}
}

// bars places the layer's marks as at most about limit bars. Marks that cannot
// be told apart, or are too many, become one bar with no label.
func (l *Layer) bars(c *draw.Canvas, x *plot.Axis, limit int) []bar {
	byStart := func(a, b Mark) int { return cmp.Compare(a.From, b.From) }
	marks := l.Marks
	if !slices.IsSortedFunc(marks, byStart) {
		marks = slices.SortedStableFunc(slices.Values(marks), byStart)
	}
	least, grain := max(hair, l.Look.Least), c.Size().X/vg.Length(limit)
	if len(marks) <= limit {
		grain = hair
	}
	var bars []bar
	for _, m := range marks {
		b := bar{left: c.X(place(x, m.From)), right: c.X(place(x, m.To)), label: m.Label}
		b.right = max(b.right, b.left+least)
		if len(bars) > 0 {
			last := &bars[len(bars)-1]
			crowded := b.left-last.left < grain
			touching := l.Look.Shape == 0 && b.left < last.right+hair/2 && last.label == "" && b.label == ""
			if crowded || touching {
				if last.right = max(last.right, b.right); last.label != b.label {
					last.label = ""
				}
				continue
			}
		}
		bars = append(bars, b)
	}
	return bars
}

// Within returns the layer with only the marks that touch from..to.
func (l Layer) Within(from, to float64) Layer {
	outside := func(m Mark) bool { return m.To < from || m.From > to }
	if !slices.ContainsFunc(l.Marks, outside) {
		return l
	}
	kept := Layer{Look: l.Look}
	for _, m := range l.Marks {
		if !outside(m) {
			kept.Marks = append(kept.Marks, m)
		}
	}
	return kept
}

// Plot implements plot.Plotter: it shades the whole height of a panel.
func (l Layer) Plot(c draw.Canvas, p *plot.Plot) {
	bars := l.bars(&c, &p.X, barsPerLayer)
	l.Look.draw(&c, bars, c.Min.Y, c.Max.Y)
	l.Look.label(&shelf{canvas: c, y: c.Max.Y + shelfHeight/2}, bars, 0)
}

// label writes the labels for which there is room, inside the bars at height y
// or on the shelf.
func (l Look) label(s *shelf, bars []bar, y vg.Length) {
	style := textStyle(labelSize, draw.XLeft, middle)
	style.Color = l.Inside
	for _, b := range bars {
		room := b.right - b.left - 3
		switch {
		case b.label == "":
		case l.Inside == nil:
			s.write(b.left, max(b.right-labelSize, b.left+labelSize), b.label)
		case room > 2*labelSize:
			if label, w := fit(style, b.label, room); label != "" {
				// The patch keeps the label readable over hatching and later layers.
				x := b.left + min(8, 1.5+(room-w)/2)
				paint(&s.canvas, box(x-1, y-4.5, x+w+1, y+4.5).Path(), l.Fill, nil, 0)
				s.canvas.FillText(style, vg.Point{X: x, Y: y}, label)
			}
		}
	}
}
