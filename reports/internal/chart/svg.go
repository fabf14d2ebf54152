package chart

import (
	"bytes"
	"fmt"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// svgCanvas makes an SVG that keeps its layout for readers who lack the font
// that it was measured in. Embedding the font would add half a megabyte.
type svgCanvas struct {
	*vgsvg.Canvas
	// widths are those of the text elements, in order.
	widths []vg.Length
}

func (c *svgCanvas) FillString(face font.Face, at vg.Point, s string) {
	c.widths = append(c.widths, face.Width(s))
	c.Canvas.FillString(face, at, s)
}

// document names other fonts to use, and fixes the width of each text. Neither
// pattern can occur within a text, where quotes and brackets are escaped.
func (c *svgCanvas) document() []byte {
	var plain bytes.Buffer
	_, _ = c.WriteTo(&plain) // A buffer takes everything.
	parts := bytes.Split(bytes.ReplaceAll(plain.Bytes(),
		[]byte(`"font-family:Liberation Sans;`), []byte(`"font-family:Liberation Sans,Arial,Helvetica,sans-serif;`)), []byte("<text "))
	document := bytes.Clone(parts[0])
	for i, part := range parts[1:] {
		document = fmt.Appendf(document, `<text textLength="%.1f" lengthAdjust="spacingAndGlyphs" %s`, c.widths[i], part)
	}
	return document
}
