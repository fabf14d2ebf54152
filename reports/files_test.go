package reports_test

import (
	"encoding/xml"
	"errors"
	"image/png"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/zkhavoc/zkhavoc/reports"
)

// hostile is text that would break out of HTML, an attribute or XML, if it could.
const hostile = `<script>alert(1)</script>"'&]]>`

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t testing.TB, dir, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, name))
	must(t, err)
	return string(text)
}

// drawn writes the run's report, and returns its folder.
func drawn(t testing.TB, run reports.Run) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "new")
	must(t, reports.WriteRun(dir, run))
	return dir
}

// wantInOrder checks that text has each of the parts, one after the other.
func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	for i, part := range parts {
		var found bool
		if _, text, found = strings.Cut(text, part); !found {
			t.Errorf("%q is missing after %q", part, parts[:i])
			return
		}
	}
}

func wantNone(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q should not be there", part)
		}
	}
}

// wordsOf returns the texts of a figure, one on each line. It checks that the
// PNG decodes, and that the SVG is well formed and holds only shapes and text.
func wordsOf(t *testing.T, dir, figure string) string {
	t.Helper()
	_, err := png.Decode(strings.NewReader(read(t, dir, figure+".png")))
	must(t, err)
	svg := read(t, dir, figure+".svg")
	wantNone(t, svg, "NaN", "Inf")
	words := "\n"
	for decoder := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return words
		}
		must(t, err)
		switch token := token.(type) {
		case xml.StartElement:
			if !slices.Contains([]string{"svg", "g", "path", "text"}, token.Name.Local) {
				t.Errorf("%s.svg has the element %s", figure, token.Name.Local)
			}
		case xml.CharData:
			if text := strings.TrimSpace(string(token)); text != "" {
				words += text + "\n"
			}
		}
	}
}
