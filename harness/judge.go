package harness

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/checker/progress"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// minOps is how many operations must succeed under faults for a pass to count.
const minOps = 10

// Judge checks the saved history of a built-in recipe, as its run did.
func Judge(h *history.History, effort checker.Effort) (history.Result, error) {
	if h.Header == nil {
		return history.Result{}, errors.New("the history has no header to name its recipe: give a model")
	}
	w, err := workloads.Builtin().Find(h.Header.Recipe)
	if err != nil {
		return history.Result{}, err
	}
	if err := nemesis.CheckOptions(h.Header.Options); err != nil {
		return history.Result{}, fmt.Errorf("the header's options: %w", err)
	}
	return judge(w, h, effort)
}

func judge(w *workloads.Workload, h *history.History, effort checker.Effort) (history.Result, error) {
	promises, err := w.Required(h.Header.Options.Require)
	if err != nil {
		return history.Result{}, err
	}
	f := checker.Findings{Effort: effort}
	for _, check := range []checker.Func{w.Check, progress.Check, checker.RareStates} {
		check(h, &f)
	}
	r := history.Result{
		Format: history.Format, Recipe: w.Name, Backend: h.Header.Backend, Seed: h.Header.Seed, Faults: h.Header.Faults,
		Verdict: history.Passed, Violations: []history.Violation{}, Promises: promises,
		Ops: h.Count(), Reached: f.Reached, Sales: f.Sales, Digest: h.Digest(), LatencyS: medianLatency(h).Seconds(),
	}
	if len(h.Events) > 0 {
		r.DurationS = h.Events[len(h.Events)-1].Time.Seconds()
	}
	for _, v := range f.Violations {
		checker.AddCauses(h, &v)
		if slices.Contains(promises, v.Property) {
			r.Violations = append(r.Violations, v)
		} else if v.Property == history.Progress || slices.Contains(w.Measured, v.Property) {
			r.Measured = append(r.Measured, v)
		}
	}
	slices.SortStableFunc(r.Violations, func(a, b history.Violation) int {
		return slices.Index(promises, a.Property) - slices.Index(promises, b.Property)
	})
	if len(r.Violations) > 0 {
		r.Verdict = history.Failed
	} else if r.Reason = doubt(h, promises, f.Doubts); r.Reason != "" {
		r.Verdict = history.Unknown
	}
	return r, nil
}

// doubt says why a history that breaks no promise is no pass either, or "".
func doubt(h *history.History, promises []history.Property, doubts []checker.Doubt) string {
	phases := h.Phases()
	var succeeded, struck int
	for i := range h.Events {
		switch e := &h.Events[i]; {
		case e.Process > 0 && e.Type == history.OK && !phases.Healed(i):
			succeeded++
		case e.Process == history.Nemesis:
			struck++
		}
	}
	switch i := slices.IndexFunc(doubts, func(d checker.Doubt) bool { return slices.Contains(promises, d.Property) }); {
	case phases.End < 0 || h.CutOff > 0:
		return "the history stops before the run's end; no promise was broken up to there"
	case succeeded < minOps:
		return fmt.Sprintf("too little happened: %d operations succeeded before the healed phase, and %d are needed; use a longer duration or fewer faults", succeeded, minOps)
	case h.Header.Faults > 0 && struck == 0:
		return "too little happened: none of the plan's faults found anything to strike; choose faults that apply to this recipe"
	case i >= 0:
		return fmt.Sprintf("%s could not be decided: %s", doubts[i].Property, doubts[i].Reason)
	}
	return ""
}

func medianLatency(h *history.History) time.Duration {
	ops := checker.Operations(h)
	latencies := make([]time.Duration, 0, len(ops))
	for _, op := range ops {
		if op.Outcome == history.OK {
			latencies = append(latencies, h.Events[op.Return].Time-h.Events[op.Invoke].Time)
		}
	}
	if len(latencies) == 0 {
		return 0
	}
	slices.Sort(latencies)
	return latencies[len(latencies)/2]
}
