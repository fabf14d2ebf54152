// Package chart draws the reports' figures with gonum/plot. It knows nothing of
// histories. It promises that a figure's size is bounded whatever it is given,
// that any text stays text, and that no meaning rests on colour alone.
package chart

import (
	"bytes"
	"errors"
	"fmt"
	"image/png"
	"math"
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
	Name  string
	Title string
	// XLabel stands under all the panels, and YLabels, if any, beside each row.
	// A panel's own labels would put it out of line with its neighbours.
	XLabel  string
	YLabels []string
	Legend  []Key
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
	height := f.Height + legendHeight + titleHeight + keyHeight + 2*margin
	vector := &svgCanvas{Canvas: vgsvg.New(width, height)}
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
	c.FillText(textStyle(9.5, draw.XCenter, middle), vg.Point{X: c.Center().X + 2*margin, Y: c.Min.Y + 5}, f.XLabel)
	c.Min.Y += keyHeight
	tiles := draw.Tiles{Rows: len(f.Panels), Cols: len(f.Panels[0]), PadX: 12, PadY: 8, PadRight: 10}
	if len(f.YLabels) > 0 {
		tiles.PadLeft = keyHeight
	}
	upright := textStyle(9.5, draw.XCenter, middle)
	upright.Rotation = math.Pi / 2
	for i, row := range plot.Align(f.Panels, tiles, c) {
		if i < len(f.YLabels) {
			data := f.Panels[i][0].DataCanvas(row[0])
			c.FillText(upright, vg.Point{X: c.Min.X + 5, Y: data.Center().Y}, Clip(f.YLabels[i], 40))
		}
		for j, tile := range row {
			f.Panels[i][j].Draw(tile)
		}
	}

	var pixels bytes.Buffer
	// At the default level, compressing takes longer than all the drawing.
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&pixels, raster.Image()); err != nil {
		return nil, fmt.Errorf("draw the figure %s: %w", f.Name, err)
	}
	document := vector.document()
	path := filepath.Join(dir, f.Name)
	if err := errors.Join(os.WriteFile(path+".svg", document, 0o666), os.WriteFile(path+".png", pixels.Bytes(), 0o666)); err != nil {
		return nil, fmt.Errorf("save a figure: %w", err)
	}
	_, element, _ := bytes.Cut(document, []byte("<svg"))
	return append([]byte("<svg"), element...), nil
}

// NewPanel returns an empty plot in the reports' style. Its axes are yet to be
// set, with Linear or Log.
func NewPanel(title string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = nil
	p.Title.Text = Clip(title, 32)
	p.Title.TextStyle = bold(textStyle(10, draw.XCenter, draw.YTop))
	p.Title.Padding = shelfHeight
	for _, a := range []*plot.Axis{&p.X, &p.Y} {
		a.Tick.Label.Font, a.Tick.Label.Color = sans(9), Ink
		a.Color, a.Tick.Color = Grey, Grey
		a.Padding, a.Tick.Length = 3, 3
	}
	return p
}
