package reports

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/reports/internal/chart"
)

// maxMarkdownBytes leaves room within the 1 MiB that GitHub shows of a summary.
const maxMarkdownBytes = 900 << 10

// markup is what could begin a tag, link, mention, emoji, formula or emphasis, or end a cell.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&#!$@]|:\\b|:/")

// plain returns text that Markdown shows as it is, on one line.
func plain(text string) string {
	return markup.ReplaceAllString(chart.Clip(strings.Join(strings.Fields(text), " "), 2000), `\$0`)
}

// writeMarkdown writes a job summary. It has no links, since a summary is shown
// apart from the folder.
func writeMarkdown(dir string, page *suitePage) error {
	var b bytes.Buffer
	cut := false
	write := func(format string, args ...any) {
		if cut = b.Len() > maxMarkdownBytes; !cut {
			fmt.Fprintf(&b, format+"\n", args...)
		}
	}
	mark := map[history.Standing]string{history.Met: "✅ pass", history.Unmet: "❌ FAIL", history.Undecided: "❓ UNKNOWN", history.Errored: "⚠️ ERROR"}
	s := page.Suite
	write("<!-- zkhavoc %d -->\n## %s: %s\n\n%s\n\n%s; build %s.",
		history.Format, mark[s.Standing], plain(page.Title), plain(s.Conclusion), plain(page.Subtitle), plain(s.Build))
	if s.Baseline != nil {
		write("\n### Since the baseline\n")
		for _, change := range s.Changes {
			write("- **%s** in %s: %s", plain(change.What), plain(change.Case), plain(change.Detail))
		}
		if len(s.Changes) == 0 {
			write("Nothing is new, fixed or slower.")
		}
	}
	write("\n| | case | backend | runs | result |\n|---|---|---|--:|---|")
	for _, c := range page.Cases {
		write("| %s | %s | %s | %s | %s |", mark[c.Standing], plain(c.Name), plain(c.Backend), count(c.Summary.Runs), plain(c.Reason))
	}
	for _, c := range page.Cases {
		for _, e := range c.Troubles() {
			write("\n### %s: %s\n\nIn %s, first with seed %d. %s\n", plain(c.Title()), plain(e.Heading), plural(e.Runs, "run"), e.Seed, plain(e.Explanation))
			// Unlike a fence, an indented block cannot be closed from within.
			for _, line := range strings.FieldsFunc(strings.Join(e.Commands(), "\n"), func(r rune) bool { return r == '\n' || r == '\r' }) {
				write("    %s", line)
			}
		}
	}
	if cut {
		b.WriteString("\nThe rest is in " + PageName + ".\n")
	}
	return os.WriteFile(filepath.Join(dir, MarkdownName), b.Bytes(), 0o666)
}
