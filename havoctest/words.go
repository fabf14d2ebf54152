package havoctest

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
)

// tell gives each broken promise a line.
func tell(r *history.Result) string {
	lines := make([]string, len(r.Violations))
	for i, v := range r.Violations {
		lines[i] = fmt.Sprintf("%s is broken (%s): %s", v.Property, v.Kind, v.Explanation)
	}
	return strings.Join(lines, "\n")
}

func size(p nemesis.Plan) string {
	return fmt.Sprintf("%d fault(s), %d client(s) and %v", len(p.Faults), p.Options.Clients, p.Options.Duration)
}

// faults ends a sentence with a plan's faults, if they are few.
func faults(p nemesis.Plan) string {
	if len(p.Faults) == 0 || len(p.Faults) > 8 {
		return "."
	}
	lines := []string{":"}
	for _, f := range p.Faults {
		line, _ := json.Marshal(f) // Every field encodes.
		lines = append(lines, string(line))
	}
	return strings.Join(lines, "\n    ")
}

// tally adds up the runs that passed.
type tally struct {
	ops, faults int
	// measured counts the runs that broke each property that is not promised.
	measured map[history.Property]int
}

func (t *tally) add(r *history.Result) {
	if t.ops, t.faults = t.ops+r.Ops.OK, t.faults+r.Faults; t.measured == nil {
		t.measured = map[history.Property]int{}
	}
	counted := map[history.Property]bool{}
	for _, v := range r.Measured {
		if !counted[v.Property] {
			counted[v.Property] = true
			t.measured[v.Property]++
		}
	}
}

func (t *tally) passed(seeds harness.Seeds, last *history.Result) string {
	text := fmt.Sprintf("Seeds %v passed on %s, with %d operations and %d faults. Promises: %v.", seeds, last.Backend, t.ops, t.faults, last.Promises)
	for _, p := range slices.Sorted(maps.Keys(t.measured)) {
		text += fmt.Sprintf("\n%s, which is not promised, broke in %d of %d runs; see Options.Require.", p, t.measured[p], seeds.Len())
	}
	return text
}
