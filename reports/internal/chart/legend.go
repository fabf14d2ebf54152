package chart

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Key is one entry of a legend. Gonum's own legend is a column inside a panel,
// where it would hide the data; these run in lines above all the panels.
type Key struct {
	Label  string
	Sample plot.Thumbnailer
}

const (
	keyHeight   vg.Length = 15
	keySize     vg.Length = 9
	sampleWidth vg.Length = 24
)

type placedKey struct {
	Key
	// x and y count from the legend's top left corner.
	x, y vg.Length
}

func placeKeys(keys []Key, width vg.Length) (placed []placedKey, height vg.Length) {
	var x, y vg.Length
	for _, k := range keys {
		k.Label = Clip(k.Label, labelLimit)
		w := sampleWidth + 4 + textStyle(keySize, draw.XLeft, middle).Width(k.Label)
		if x > 0 && x+w > width {
			x, y = 0, y+keyHeight
		}
		placed = append(placed, placedKey{k, x, y})
		x += w + 12
	}
	return placed, y + keyHeight + 6
}

func drawKeys(c draw.Canvas, keys []placedKey) {
	for _, k := range keys {
		x, y := c.Min.X+k.x, c.Max.Y-k.y-keyHeight/2
		k.Sample.Thumbnail(&draw.Canvas{Canvas: c.Canvas, Rectangle: box(x, y-5, x+sampleWidth, y+5)})
		c.FillText(textStyle(keySize, draw.XLeft, middle), vg.Point{X: x + sampleWidth + 4, Y: y}, k.Label)
	}
}

func box(left, bottom, right, top vg.Length) vg.Rectangle {
	return vg.Rectangle{Min: vg.Point{X: left, Y: bottom}, Max: vg.Point{X: right, Y: top}}
}
