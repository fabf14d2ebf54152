package register

import (
	"fmt"

	"github.com/zkhavoc/zkhavoc/checker"
)

// state is that of a linearizable register. Its version is unknown until an
// operation tells it.
type state struct {
	value     value
	versioned bool
	version   int64
}

func (r *register) model() checker.Model[state, op] {
	first := state{value: initial}
	if r.options.InitialVersion != nil && r.versioned {
		first.version, first.versioned = *r.options.InitialVersion, true
	}
	return checker.Model[state, op]{
		Init:     func() state { return first },
		Unsure:   func() state { return state{value: anything} },
		Step:     step,
		ReadOnly: func(o op) bool { return !o.writes || o.from == o.to && !r.versioned },
		Describe: r.describe,
		DescribeState: func(s state) string {
			if s.value == anything {
				return "any value"
			}
			if s.versioned {
				return fmt.Sprintf("%s at version %d", r.name(s.value), s.version)
			}
			return r.name(s.value)
		},
	}
}

func step(s state, o op) (state, bool) {
	if o.from != anything && s.value != anything && o.from != s.value {
		return s, false
	}
	if s.value = o.to; o.writes && s.versioned {
		s.version++
	}
	if o.versioned && !s.versioned {
		s.version, s.versioned = o.version, true
	}
	return s, !o.versioned || o.version == s.version
}
