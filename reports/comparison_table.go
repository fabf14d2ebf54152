package reports

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/reports/internal/chart"
)

// A faultTable is the cells of one fault in words, for the page and the terminal.
type faultTable struct {
	Fault, Title string
	Rows         [][]tableCell
}

type tableCell struct {
	Text string
	// Interval qualifies the text.
	Interval string
	// Unsafe is set if a failure was seen.
	Unsafe bool
}

func tableHeadings() []string {
	return []string{"outage", "recipe", "runs with two holders", "runs that lost updates", "updates lost", "blocked", "sales/s", "acquire"}
}

func (g *grid) tables() []faultTable {
	var tables []faultTable
	for i, c := range g.cells {
		outage := seconds(c.OutageS)
		if i == 0 || g.cells[i-1].Fault != c.Fault {
			tables = append(tables, faultTable{Fault: c.Fault, Title: faultTitle(c.Fault)})
		} else if g.cells[i-1].OutageS == c.OutageS {
			outage = ""
		}
		t := &tables[len(tables)-1]
		t.Rows = append(t.Rows, []tableCell{
			{Text: outage}, {Text: chart.Clip(c.Recipe, 60)}, twoHolders.cell(&c), lostUpdates.cell(&c),
			{Text: count(c.LostUpdates) + "/" + count(c.AckedUpdates), Unsafe: c.LostUpdates > 0},
			timeBlocked.cell(&c), salesRate.cell(&c), acquireLatency.cell(&c),
		})
	}
	return tables
}

func (m measure) cell(c *history.Cell) tableCell {
	e := m.estimate(c)
	if c.Runs == 0 {
		return tableCell{Text: "no runs"}
	}
	if m.runs == nil {
		unit, scale := "", 1.0
		if m.duration {
			unit, scale = timeUnit(e.Value)
		}
		return tableCell{Text: number(e.Value*scale) + unit, Interval: number(e.Low*scale) + "–" + number(e.High*scale)}
	}
	// Rounding outwards keeps a bound true. The slack is for 0.07 * 100 > 7.
	const slack = 1e-9
	low, high := math.Floor(100*e.Low+slack), math.Ceil(100*e.High-slack)
	cell := tableCell{Text: count(m.runs(c)) + "/" + count(c.Runs), Interval: fmt.Sprintf("at most %.0f%%", high)}
	if cell.Unsafe = m.runs(c) > 0; cell.Unsafe {
		cell.Interval = fmt.Sprintf("%.0f–%.0f%%", low, high)
	}
	return cell
}

// ComparisonTable writes the comparison's measurements for a terminal: a table
// for each fault. The conclusion is left to the caller.
func ComparisonTable(w io.Writer, c *history.Comparison) error {
	var text bytes.Buffer
	for _, t := range newGrid(c).tables() {
		fmt.Fprintf(&text, "%s (%s)\n", chart.Clip(t.Title, 60), chart.Clip(t.Fault, 60))
		columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
		fmt.Fprintln(columns, "  "+strings.Join(tableHeadings(), "\t"))
		for _, row := range t.Rows {
			words := make([]string, len(row))
			for i, cell := range row {
				// With every interval, the table would be too wide for a terminal.
				if words[i] = cell.Text; strings.HasSuffix(cell.Interval, "%") {
					words[i] += " (" + cell.Interval + ")"
				}
			}
			fmt.Fprintln(columns, "  "+strings.Join(words, "\t"))
		}
		_ = columns.Flush() // A buffer takes everything.
		text.WriteByte('\n')
	}
	text.WriteString("In brackets: the 95% interval of the share of runs. The page and the CSV have the other intervals.\n")
	if _, err := text.WriteTo(w); err != nil {
		return fmt.Errorf("print the comparison: %w", err)
	}
	return nil
}

func (g *grid) saveCSV(dir string) error {
	estimates := []struct {
		column string
		measure
	}{
		{"overlap_share", twoHolders}, {"lost_update_share", lostUpdates}, {"blocked_s", timeBlocked},
		{"sales_per_s", salesRate}, {"acquire_s", acquireLatency},
	}
	header := []string{"recipe", "fault", "outage_s", "runs", "overlap_runs", "lost_update_runs", "lost_updates", "acked_updates"}
	for _, e := range estimates {
		header = append(header, e.column, e.column+"_low", e.column+"_high")
	}
	records := [][]string{append(header, "backend", "zkhavoc")}
	exact := func(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }
	for _, c := range g.cells {
		record := []string{inert(c.Recipe), inert(c.Fault), exact(c.OutageS)}
		for _, n := range []int{c.Runs, c.OverlapRuns, c.LostUpdateRuns, c.LostUpdates, c.AckedUpdates} {
			record = append(record, strconv.Itoa(n))
		}
		for _, m := range estimates {
			e := m.estimate(&c)
			record = append(record, exact(e.Value), exact(e.Low), exact(e.High))
		}
		records = append(records, append(record, inert(g.Backend), strconv.Itoa(history.Format)))
	}
	var text bytes.Buffer
	_ = csv.NewWriter(&text).WriteAll(records) // A buffer takes everything.
	if err := os.WriteFile(filepath.Join(dir, "comparison.csv"), text.Bytes(), 0o666); err != nil {
		return fmt.Errorf("save the comparison's table: %w", err)
	}
	return nil
}

// inert keeps a spreadsheet from taking text for a formula.
func inert(text string) string {
	if trimmed := strings.TrimSpace(text); trimmed != "" && strings.ContainsAny(trimmed[:1], "=+-@") {
		return "'" + text
	}
	return text
}
