// Package chart draws the reports' figures with gonum/plot. It knows nothing of
// histories. It promises that a figure's size is bounded whatever it is given,
// that any text stays text, and that no meaning rests on colour alone.
package chart

import (
	"bytes"
	"errors"
	"fmt"
	"image/png"
	"os"
	"path/filepath"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

const (
	width       vg.Length = 780
	margin      vg.Length = 8
	titleHeight vg.Length = 22
	dotsPerInch           = 120
)

// Figure is a grid of panels under a title and a legend.
type Figure struct {
	// Name is the files' name, without an extension.
	Name   string
	Title  string
	Legend []Key
	// Panels are rows of equal length, from the top.
	Panels [][]*plot.Plot
	// Height is that of all the panels together, with their axes.
	Height vg.Length
	// Headroom leaves a line for labels above top panels that have no title.
	Headroom bool
}

// Save writes the figure to dir as SVG and PNG. It returns the svg element, for
// a page to include.
func (f *Figure) Save(dir string) ([]byte, error) {
	keys, legendHeight := placeKeys(f.Legend, width-2*margin)
	if f.Headroom {
		legendHeight += shelfHeight
	}
	height := f.Height + legendHeight + titleHeight + 2*margin
	vector := vgsvg.New(width, height)
	raster := vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dotsPerInch))
	// The raster starts white; the vector would show a dark page through.
	background := draw.New(vector)
	background.SetColor(White)
	background.Fill(background.Path())

	c := draw.NewCanvas(vg.MultiCanvas(vector, raster), width, height)
	c = draw.Crop(c, margin, -margin, margin, -margin)
	c.FillText(bold(textStyle(12, draw.XLeft, draw.YTop)), vg.Point{X: c.Min.X, Y: c.Max.Y}, Clip(f.Title, 110))
	c.Max.Y -= titleHeight
	drawKeys(c, keys)
	c.Max.Y -= legendHeight
	tiles := draw.Tiles{Rows: len(f.Panels), Cols: len(f.Panels[0]), PadX: 12, PadY: 8, PadRight: 6}
	for i, row := range plot.Align(f.Panels, tiles, c) {
		for j, tile := range row {
			f.Panels[i][j].Draw(tile)
		}
	}

	var svg, pixels bytes.Buffer
	_, err := vector.WriteTo(&svg)
	// At the default level, compressing takes longer than all the drawing.
	err = errors.Join(err, (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&pixels, raster.Image()))
	if err != nil {
		return nil, fmt.Errorf("draw the figure %s: %w", f.Name, err)
	}
	// Few readers have Liberation Sans, but Arial and Helvetica have its widths.
	document := bytes.ReplaceAll(svg.Bytes(),
		[]byte(`"font-family:Liberation Sans;`), []byte(`"font-family:Liberation Sans,Arial,Helvetica,sans-serif;`))
	path := filepath.Join(dir, f.Name)
	if err := errors.Join(os.WriteFile(path+".svg", document, 0o666), os.WriteFile(path+".png", pixels.Bytes(), 0o666)); err != nil {
		return nil, fmt.Errorf("save a figure: %w", err)
	}
	return document[bytes.Index(document, []byte("<svg")):], nil
}

// NewPanel returns an empty plot in the reports' style. Its axes are yet to be
// set, with Linear or Log.
func NewPanel(title, xLabel, yLabel string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = Clip(title, 40), xLabel, Clip(yLabel, 60)
	p.Title.TextStyle = bold(textStyle(10, draw.XCenter, draw.YTop))
	p.Title.Padding = shelfHeight
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		a.Label.TextStyle.Font, a.Label.TextStyle.Color = sans(9.5), Ink
		a.Tick.Label.Font, a.Tick.Label.Color = sans(9), Ink
		a.Color, a.Tick.Color = Grey, Grey
		a.Padding, a.Label.Padding, a.Tick.Length = 3, 4, 3
	}
	return p
}
