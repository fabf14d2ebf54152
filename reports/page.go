// Package reports turns runs, sweeps and comparisons into pages and figures.
//
// A report is a pure function of the values in package history. Each page is one
// file that works offline and states its verdict first. Its size does not grow
// with the history's, and text that came from users stays text.
package reports

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"os"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/reports/internal/chart"
)

// PageName is the file, in the folder given, that each kind of report is.
const PageName = "report.html"

//go:embed templates
var templates embed.FS

// frame is what every page begins with. A page's data embeds it.
type frame struct {
	Title, Subtitle string
	// Verdict is empty on a page that judges nothing.
	Verdict history.Verdict
}

// A figure is a chart on a page.
type figure struct {
	*chart.Figure
	// SVG is set by writePage.
	SVG template.HTML
}

// writePage saves the figures in dir, and then the page: templates/frame.html
// around the "content" that the named template defines. Nil figures are skipped.
func writePage(dir, name string, data any, figures ...*figure) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return fmt.Errorf("make the report's folder: %w", err)
	}
	var drawing errgroup.Group
	for _, f := range figures {
		if f != nil {
			drawing.Go(func() error {
				svg, err := f.Save(dir)
				f.SVG = template.HTML(svg) // The chart has escaped its text.
				return err
			})
		}
	}
	if err := drawing.Wait(); err != nil {
		return err
	}
	t, err := template.New("frame.html").Funcs(template.FuncMap{
		"format": func() int { return history.Format }, "clip": func(limit int, s string) string { return chart.Clip(s, limit) },
		"count": count, "plural": plural, "seconds": seconds, "share": share, "violation": violationName,
	}).ParseFS(templates, "templates/frame.html", "templates/style.css", "templates/"+name)
	if err != nil {
		return fmt.Errorf("read the template %s: %w", name, err)
	}
	var page bytes.Buffer
	if err := t.Execute(&page, data); err != nil {
		return fmt.Errorf("fill the template %s: %w", name, err)
	}
	if err := os.WriteFile(filepath.Join(dir, PageName), page.Bytes(), 0o666); err != nil {
		return fmt.Errorf("save the report: %w", err)
	}
	return nil
}
