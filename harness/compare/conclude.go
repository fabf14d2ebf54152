package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
)

// conclude words what the cells show: a paragraph for each recipe, and one on
// the choice between them. The cells are in the order in which they were run.
func conclude(cells []history.Cell) (paragraphs []string) {
	recipes := split(cells, func(c history.Cell) string { return c.Recipe })
	for _, recipe := range recipes {
		paragraphs = append(paragraphs, describe(recipe))
	}
	if len(recipes) > 1 {
		paragraphs = append(paragraphs, advise(recipes))
	}
	return paragraphs
}

// split cuts the cells wherever the key changes.
func split(cells []history.Cell, key func(history.Cell) string) (groups [][]history.Cell) {
	for i, c := range cells {
		if i == 0 || key(c) != key(cells[i-1]) {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], c)
	}
	return groups
}

func plight(fault string) string {
	return map[nemesis.Kind]string{
		nemesis.Pause: "paused", nemesis.ClientPartition: "cut off from ZooKeeper",
		nemesis.Isolate: "cut off from the registry too", nemesis.Crash: "crashed",
	}[nemesis.Kind(fault)]
}

func describe(cells []history.Cell) string {
	var unsafe, safe []string
	var longest, bound float64
	for _, series := range split(cells, func(c history.Cell) string { return c.Fault }) {
		i := slices.IndexFunc(series, func(c history.Cell) bool { return c.OverlapRuns > 0 })
		if last := series[len(series)-1]; i < 0 {
			safe, longest, bound = append(safe, plight(last.Fault)), last.OutageS, last.OverlapShare.High
			continue
		}
		first, before := series[i], "the shortest tried"
		if i > 0 {
			before = fmt.Sprintf("none at %g s", series[i-1].OutageS)
		}
		unsafe = append(unsafe, fmt.Sprintf("%s for %g s (%d of %d runs; %s)", plight(first.Fault), first.OutageS, first.OverlapRuns, first.Runs, before))
	}
	var sentences []string
	if len(unsafe) > 0 {
		sentences = append(sentences, "it had two holders once the holder was "+strings.Join(unsafe, ", or ")+".")
	}
	if len(safe) > 0 {
		sentences = append(sentences, fmt.Sprintf("No run had two holders with the holder %s, for up to %g s (at each length, under %.0f%% of runs at 95%% confidence).",
			strings.Join(safe, ", or "), longest, math.Ceil(100*bound)))
	}
	sentences[0] = cells[0].Recipe + ": " + strings.ToLower(sentences[0][:1]) + sentences[0][1:]
	var lost, acked int
	for _, c := range cells {
		lost, acked = lost+c.LostUpdates, acked+c.AckedUpdates
	}
	if lost > 0 {
		sentences = append(sentences, fmt.Sprintf("It lost %d of %d acknowledged updates.", lost, acked))
	} else {
		sentences = append(sentences, fmt.Sprintf("It lost none of %d acknowledged updates.", acked))
	}
	if cost := crashCost(cells); cost > 0 {
		sentences = append(sentences, fmt.Sprintf("After a crash, nothing was sold for %.1f s.", cost))
	}
	return strings.Join(sentences, " ")
}

// crashCost is the median time blocked after a crash, or 0 if none was tried.
func crashCost(cells []history.Cell) float64 {
	var blocked []float64
	for _, c := range cells {
		if c.Fault == string(nemesis.Crash) {
			blocked = append(blocked, c.BlockedS)
		}
	}
	if len(blocked) == 0 {
		return 0
	}
	return median(blocked).Value
}

// keptUpTo is the longest outage up to which no update was lost, under any fault.
func keptUpTo(cells []history.Cell) (longest float64) {
	firstLoss := math.Inf(1)
	for _, c := range cells {
		if c.LostUpdates > 0 {
			firstLoss = min(firstLoss, c.OutageS)
		}
	}
	for _, c := range cells {
		if c.OutageS < firstLoss {
			longest = max(longest, c.OutageS)
		}
	}
	return longest
}

func advise(recipes [][]history.Cell) string {
	ranked := slices.SortedStableFunc(slices.Values(recipes), func(a, b []history.Cell) int {
		return cmp.Or(cmp.Compare(keptUpTo(b), keptUpTo(a)), cmp.Compare(crashCost(a), crashCost(b)))
	})
	var items []string
	for _, cells := range ranked {
		item := fmt.Sprintf("%s, through outages of %g s", cells[0].Recipe, keptUpTo(cells))
		switch {
		case !slices.ContainsFunc(cells, func(c history.Cell) bool { return c.LostUpdates > 0 }):
			item = cells[0].Recipe + ", through every outage tried"
		case keptUpTo(cells) == 0:
			item = cells[0].Recipe + ", not even through the shortest outage"
		}
		if cost := crashCost(cells); cost > 0 {
			item += fmt.Sprintf(" (a crash costs %.1f s)", cost)
		}
		items = append(items, item)
	}
	return "Best first, these kept every update: " + strings.Join(items, "; ") + "."
}
