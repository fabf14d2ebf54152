package chart

import "image/color"

// RGB is an opaque colour, written 0xRRGGBB.
type RGB uint32

// Okabe and Ito's colours, which stay apart under the common kinds of colour
// blindness, with tints and greys for backgrounds.
const (
	Blue      RGB = 0x0072b2
	Vermilion RGB = 0xd55e00
	Green     RGB = 0x009e73
	Orange    RGB = 0xe69f00
	Sky       RGB = 0x56b4e9
	Purple    RGB = 0xcc79a7

	PaleOrange RGB = 0xfcebc4
	Cream      RGB = 0xfdf3dc
	PaleBlue   RGB = 0xd9ecf8
	Ink        RGB = 0x1a1a1a
	Grey       RGB = 0x707070
	Silver     RGB = 0xb8b8b8
	Mist       RGB = 0xe8e8e8
	White      RGB = 0xffffff
)

// RGBA implements color.Color.
func (c RGB) RGBA() (r, g, b, a uint32) {
	return color.RGBA{R: uint8(c >> 16), G: uint8(c >> 8), B: uint8(c), A: 0xff}.RGBA()
}
