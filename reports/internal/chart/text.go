package chart

import (
	"strings"
	"unicode"
	"unicode/utf8"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Clip returns s as one line of at most limit characters. It replaces those
// that XML forbids or a terminal would obey.
func Clip(s string, limit int) string {
	var b strings.Builder
	for _, r := range s {
		if limit--; limit < 0 {
			return b.String() + "…"
		}
		if unicode.IsSpace(r) {
			r = ' '
		} else if !unicode.IsGraphic(r) {
			r = unicode.ReplacementChar
		}
		b.WriteRune(r)
	}
	return b.String()
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

// middle centres capitals and digits, which draw.YCenter leaves a little low.
const middle text.YAlignment = -0.36

func textStyle(size vg.Length, x text.XAlignment, y text.YAlignment) text.Style {
	return text.Style{Color: Ink, Font: sans(size), XAlign: x, YAlign: y, Handler: plot.DefaultTextHandler}
}

func bold(s text.Style) text.Style {
	s.Font.Weight = xfont.WeightBold
	return s
}

const (
	shelfHeight vg.Length = 12
	labelSize   vg.Length = 8
	labelLimit            = 70
)

// fit returns as much of label as fits in room, and its width. It gives up
// words before it cuts one, since half a number reads as another number; only
// of a long word does it keep the start.
func fit(style text.Style, label string, room vg.Length) (string, vg.Length) {
	const longWord = 24
	for label = Clip(label, 2*labelLimit); label != ""; {
		w := style.Width(label)
		if w <= room {
			return label, w
		}
		lastWord := strings.LastIndexByte(label, ' ') + 1
		keep := int(vg.Length(utf8.RuneCountInString(label))*room/w) - 2
		if keep-lastWord >= longWord/2 && len(label)-lastWord >= longWord {
			label = Clip(label, keep)
		} else {
			label = strings.TrimRight(label[:lastWord], " ,")
		}
	}
	return "", 0
}

// A shelf is a line of labels that keep clear of each other.
type shelf struct {
	canvas draw.Canvas
	y      vg.Length
	taken  [][2]vg.Length
}

// claim reserves the first free place of width w that starts from x to latest.
// A place that would stick out of the canvas is moved in.
func (s *shelf) claim(x, latest, w vg.Length) (vg.Length, bool) {
	x = max(s.canvas.Min.X, min(x, s.canvas.Max.X-w))
	for i := 0; i < len(s.taken); i++ {
		if t := s.taken[i]; x < t[1] && x+w > t[0] {
			if x, i = t[1], -1; x > latest || x+w > s.canvas.Max.X {
				return 0, false
			}
		}
	}
	s.taken = append(s.taken, [2]vg.Length{x, x + w})
	return x, true
}

// write puts label at the first free place from x to latest, if there is one.
func (s *shelf) write(x, latest vg.Length, label string) {
	// Measuring is dear, and on a crowded shelf mostly in vain.
	for _, t := range s.taken {
		if t[0] <= x && latest < t[1] {
			return
		}
	}
	label = Clip(label, labelLimit)
	style := textStyle(labelSize, draw.XLeft, middle)
	if x, ok := s.claim(x, latest, style.Width(label)+4); ok {
		s.canvas.FillText(style, vg.Point{X: x + 2, Y: s.y}, label)
	}
}
