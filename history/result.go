package history

import "time"

// Verdict is the judgement on a history.
type Verdict string

// The verdicts. Unknown is never a pass.
const (
	Passed  Verdict = "pass"
	Failed  Verdict = "fail"
	Unknown Verdict = "unknown"
)

// Violation is one way in which a history breaks a property.
type Violation struct {
	Property Property `json:"property"`
	// Kind tells apart the ways to break the property, such as "stuck-waiting".
	Kind string `json:"kind,omitempty"`
	// Explanation is a few sentences about the first occurrence.
	Explanation string `json:"explanation"`
	// Count is the number of occurrences in the history.
	Count int `json:"count,omitempty"`
	// Events are the indexes of the few events that contradict each other.
	Events []int `json:"events,omitempty"`
	// From and To bound the part of the run that shows it.
	From time.Duration `json:"from_ns,omitempty"`
	To   time.Duration `json:"to_ns,omitempty"`
}

// SameKind reports whether other breaks the same property in the same way.
func (v Violation) SameKind(other Violation) bool {
	return v.Property == other.Property && v.Kind == other.Kind
}

// Counts are the operations of a history by outcome. One that never completed
// counts as Info.
type Counts struct {
	OK   int `json:"ok"`
	Fail int `json:"fail"`
	Info int `json:"info"`
}

// Count counts the clients' operations.
func (h *History) Count() Counts {
	var byType [Info + 1]int
	for i := range h.Events {
		if e := &h.Events[i]; e.Process.IsClient() {
			byType[e.Type]++
		}
	}
	return Counts{OK: byType[OK], Fail: byType[Fail], Info: byType[Invoke] - byType[OK] - byType[Fail]}
}

// Result sums up one run. It is result.json, and a line of --json output.
type Result struct {
	Format  int     `json:"zkhavoc"`
	Recipe  string  `json:"recipe"`
	Backend string  `json:"backend"`
	Seed    uint64  `json:"seed"`
	Verdict Verdict `json:"verdict"`
	// Violations are the broken promises.
	Violations []Violation `json:"violations"`
	// Measured are the broken properties that the recipe does not promise.
	Measured []Violation `json:"measured,omitempty"`
	// Promises are the properties that the run was judged on.
	Promises []Property `json:"promises,omitempty"`
	// Reason says why the verdict is Unknown, and what would help.
	Reason string `json:"reason,omitempty"`
	// Error is set when the harness itself failed. The verdict is then Unknown.
	Error string `json:"error,omitempty"`
	Ops   Counts `json:"ops"`
	// Requests counts the clients' ZooKeeper requests, pings aside.
	Requests int `json:"requests"`
	// Faults counts the faults in the plan.
	Faults int `json:"faults"`
	// Reached counts the rare states that the run got into.
	Reached map[string]int `json:"reached,omitempty"`
	// Sales is set for recipes that guard the ticket seller.
	Sales  *Sales `json:"sales,omitempty"`
	Digest string `json:"digest"`
	// PlanDigest tells whether a saved plan has been edited since.
	PlanDigest string `json:"plan_digest,omitempty"`
	// LatencyS is the median time of the operations that succeeded.
	LatencyS float64 `json:"latency_s"`
	// DurationS is the run's length on its own clock.
	DurationS float64 `json:"duration_s"`
	WallS     float64 `json:"wall_s"`
	// Dir is the run's folder, if it was kept.
	Dir string `json:"dir"`
	// Reproduce is the command that runs the same plan again.
	Reproduce string `json:"reproduce,omitempty"`
	// Build identifies the program that made the run.
	Build string `json:"build,omitempty"`
}

// Broke reports whether the run broke the promise p.
func (r *Result) Broke(p Property) bool {
	for i := range r.Violations {
		if r.Violations[i].Property == p {
			return true
		}
	}
	return false
}

// Sales is what the ticket seller did under a lock.
type Sales struct {
	Acked int `json:"acked"`
	// Lost counts acknowledged sales that the stock does not reflect.
	Lost int `json:"lost"`
	// Overlaps counts grants made while a conflicting holder was at work.
	Overlaps int `json:"overlaps"`
	// BlockedS is the longest time with no sale completed.
	BlockedS float64 `json:"blocked_s"`
	// AcquireS is the mean time from asking for the lock to getting it.
	AcquireS float64 `json:"acquire_s"`
}
