package harness

import (
	"fmt"
	"iter"
	"strconv"
	"strings"
)

// Seeds is a range of seeds, both ends included.
type Seeds struct{ First, Last uint64 }

// ParseSeeds reads "A..B", or one number.
func ParseSeeds(text string) (Seeds, error) {
	from, to, isRange := strings.Cut(text, "..")
	if !isRange {
		to = from
	}
	first, err1 := strconv.ParseUint(strings.TrimSpace(from), 10, 64)
	last, err2 := strconv.ParseUint(strings.TrimSpace(to), 10, 64)
	switch {
	case err1 != nil || err2 != nil:
		return Seeds{}, fmt.Errorf("%q is not a range of seeds: write two whole numbers, such as 1..1000", text)
	case last < first:
		return Seeds{}, fmt.Errorf("the range %q runs backwards: write %d..%d", text, last, first)
	case last-first >= 1<<40:
		return Seeds{}, fmt.Errorf("the range %q has more seeds than could ever be run", text)
	}
	return Seeds{first, last}, nil
}

// Len returns the number of seeds.
func (s Seeds) Len() int { return int(s.Last-s.First) + 1 }

// All yields the seeds in order.
func (s Seeds) All() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for seed := s.First; yield(seed) && seed != s.Last; seed++ { //nolint:revive // the condition is the body
		}
	}
}

func (s Seeds) String() string {
	if s.First == s.Last {
		return strconv.FormatUint(s.First, 10)
	}
	return fmt.Sprintf("%d..%d", s.First, s.Last)
}
