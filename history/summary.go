package history

import (
	"cmp"
	"slices"
)

// Summary sums up the runs of one recipe on one backend. Its size does not grow
// with the number of runs.
type Summary struct {
	Recipe  string `json:"recipe"`
	Backend string `json:"backend"`
	Runs    int    `json:"runs"`
	Passed  int    `json:"passed"`
	Failed  int    `json:"failed"`
	// Unknown counts inconclusive runs, and Errors those where the harness failed.
	Unknown int `json:"unknown"`
	Errors  int `json:"errors"`
	// Failures are the broken promises by kind, the one with the smallest seed first.
	Failures []Failure `json:"failures,omitempty"`
	// Measured counts the runs that broke each property that is not promised.
	Measured map[Property]int `json:"measured,omitempty"`
	// Reached counts the runs that got into each rare state.
	Reached map[string]int `json:"reached,omitempty"`
	// Trouble is the run with the smallest seed that ended in an error, or else unknown.
	Trouble   *Result `json:"trouble,omitempty"`
	Ops       Counts  `json:"ops"`
	DurationS float64 `json:"duration_s"`
	WallS     float64 `json:"wall_s"`
}

// Failure is one kind of violation in a sweep.
type Failure struct {
	// Violation comes from First, the run with the smallest seed that has it.
	Violation Violation `json:"violation"`
	First     Result    `json:"first"`
	Runs      int       `json:"runs"`
}

// Add counts one more run. The order in which runs are added does not matter.
func (s *Summary) Add(r *Result) {
	s.Recipe, s.Backend = r.Recipe, r.Backend
	s.Runs++
	s.Ops = Counts{s.Ops.OK + r.Ops.OK, s.Ops.Fail + r.Ops.Fail, s.Ops.Info + r.Ops.Info}
	s.DurationS += r.DurationS
	s.WallS += r.WallS
	switch {
	case r.Error != "":
		s.Errors++
		if s.Errors == 1 || r.Seed < s.Trouble.Seed {
			s.Trouble = new(*r)
		}
	case r.Verdict == Passed:
		s.Passed++
	case r.Verdict == Failed:
		s.Failed++
	default:
		s.Unknown++
		if s.Errors == 0 && (s.Trouble == nil || r.Seed < s.Trouble.Seed) {
			s.Trouble = new(*r)
		}
	}
	for _, v := range r.Violations {
		s.addFailure(r, v)
	}
	for i, v := range r.Measured {
		if !slices.ContainsFunc(r.Measured[:i], func(u Violation) bool { return u.Property == v.Property }) {
			count(&s.Measured, v.Property)
		}
	}
	for state := range r.Reached {
		count(&s.Reached, state)
	}
}

func (s *Summary) addFailure(r *Result, v Violation) {
	i := slices.IndexFunc(s.Failures, func(f Failure) bool { return v.SameKind(f.Violation) })
	if i < 0 {
		i, s.Failures = len(s.Failures), append(s.Failures, Failure{})
	}
	f := &s.Failures[i]
	if f.Runs++; f.Runs > 1 && f.First.Seed <= r.Seed {
		return
	}
	f.Violation, f.First = v, *r
	slices.SortFunc(s.Failures, func(a, b Failure) int {
		return cmp.Or(cmp.Compare(a.First.Seed, b.First.Seed),
			cmp.Compare(a.Violation.Property, b.Violation.Property), cmp.Compare(a.Violation.Kind, b.Violation.Kind))
	})
}

func count[K comparable](m *map[K]int, key K) {
	if *m == nil {
		*m = map[K]int{}
	}
	(*m)[key]++
}
