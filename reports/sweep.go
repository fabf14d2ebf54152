package reports

import (
	"net/url"
	"path/filepath"
	"slices"
	"time"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/reports/internal/chart"
)

type sweepPage struct {
	frame
	// Total has the counts of all the summaries together.
	Total   history.Summary
	Recipes []sweptRecipe
	Plot    *figure
}

type sweptRecipe struct {
	history.Summary
	Verdict history.Verdict
	// Links lead to the pages of the Failures' first runs; some may be empty.
	Links       []string
	TroubleLink string
}

// TimeRun is the length of all the runs together, on their own clocks.
func (r sweptRecipe) TimeRun() time.Duration { return time.Duration(r.DurationS) * time.Second }

// WriteSweep writes the page and the figure of a sweep to dir. It links to the
// pages of runs below dir, so write those first.
func WriteSweep(dir string, summaries []history.Summary) error {
	page := &sweepPage{}
	total := &page.Total
	for _, s := range summaries {
		recipe := sweptRecipe{Summary: s, Verdict: sweepVerdict(&s)}
		for _, f := range s.Failures {
			recipe.Links = append(recipe.Links, linkToRun(dir, f.First.Dir))
		}
		if s.Trouble != nil {
			recipe.TroubleLink = linkToRun(dir, s.Trouble.Dir)
		}
		page.Recipes = append(page.Recipes, recipe)
		total.Runs, total.Passed, total.Failed = total.Runs+s.Runs, total.Passed+s.Passed, total.Failed+s.Failed
		total.Unknown, total.Errors = total.Unknown+s.Unknown, total.Errors+s.Errors
	}
	page.frame = frame{Title: "Sweep of " + plural(len(summaries), "recipe"), Subtitle: plural(total.Runs, "run"), Verdict: sweepVerdict(total)}
	if len(summaries) == 1 {
		page.Title = "Sweep of " + summaries[0].Recipe
	}
	// A recipe that never ran has not passed, whatever the others did.
	if page.Verdict == history.Passed && slices.ContainsFunc(summaries, func(s history.Summary) bool { return s.Runs == 0 }) {
		page.Verdict = history.Unknown
	}
	if total.Runs > 0 {
		page.Plot = verdictsFigure(summaries)
	}
	return writePage(dir, "sweep.html", page, page.Plot)
}

func sweepVerdict(s *history.Summary) history.Verdict {
	switch {
	case s.Failed > 0:
		return history.Failed
	case s.Runs > 0 && s.Passed == s.Runs:
		return history.Passed
	}
	return history.Unknown
}

// linkToRun returns the address of the page in runDir as seen from dir, or ""
// if there is none below dir: a link that left dir would break when dir is moved.
func linkToRun(dir, runDir string) string {
	if runDir == "" {
		return ""
	}
	var paths [2]string
	for i, path := range []string{dir, filepath.Join(runDir, PageName)} {
		absolute, err := filepath.Abs(path)
		if err == nil {
			paths[i], err = filepath.EvalSymlinks(absolute)
		}
		if err != nil {
			return ""
		}
	}
	relative, err := filepath.Rel(paths[0], paths[1])
	if err != nil || !filepath.IsLocal(relative) || relative == PageName {
		return ""
	}
	return (&url.URL{Path: filepath.ToSlash(relative)}).String()
}

// verdictsFigure has a bar for each recipe, and under it one for each kind of failure.
func verdictsFigure(summaries []history.Summary) *figure {
	bar := func(meaning string, fill, ink chart.RGB) chart.Look {
		return chart.Look{Meaning: meaning, Fill: fill, Inside: ink, Bottom: 0.14, Top: 0.86, Least: 2}
	}
	passed, failed := bar("passed", chart.Blue, chart.White), bar("failed", chart.Vermilion, chart.White)
	unknown, broken := bar("inconclusive", chart.Mist, chart.Ink), bar("harness error", chart.Ink, chart.White)
	failed.Hatch, unknown.Edge = chart.White, chart.Grey
	kind := chart.Look{Meaning: "runs with one kind of failure", Fill: chart.Vermilion, Bottom: 0.12, Top: 0.36, Least: 2}

	severalBackends := slices.ContainsFunc(summaries, func(s history.Summary) bool { return s.Backend != summaries[0].Backend })
	var lanes []chart.Lane
	for _, s := range summaries {
		percent := func(runs int) float64 { return 100 * float64(runs) / float64(max(1, s.Runs)) }
		lane := chart.Lane{Name: s.Recipe, Height: 22}
		if severalBackends {
			lane.Name += " on " + s.Backend
		}
		before := 0
		for i, runs := range []int{s.Failed, s.Errors, s.Unknown, s.Passed} {
			if look := []chart.Look{failed, broken, unknown, passed}[i]; runs > 0 {
				m := chart.Mark{From: percent(before), To: percent(before + runs), Label: count(runs) + " " + look.Meaning}
				// Drawn last, one failure in thousands still shows.
				lane.Layers = slices.Insert(lane.Layers, 0, chart.Layer{Look: look, Marks: []chart.Mark{m}})
				before += runs
			}
		}
		lanes = append(lanes, lane)
		for _, f := range s.Failures {
			m := chart.Mark{To: percent(f.Runs), Label: violationName(f.Violation) + ": " + plural(f.Runs, "run")}
			lanes = append(lanes, chart.Lane{Height: 21, Layers: []chart.Layer{{Look: kind, Marks: []chart.Mark{m}}}})
		}
	}
	f, panel := chart.LaneFigure("verdicts", "Verdicts, and the kinds of failure", "share of the recipe's runs", lanes)
	chart.Linear(&panel.X, 0, 100, 5, "%")
	return &figure{Figure: f}
}
