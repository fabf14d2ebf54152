package contend

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Kind is the first word of a queue node's name.
type Kind string

// The kinds of node.
const (
	Exclusive Kind = "write"
	Shared    Kind = "read"
	// Stable is exclusive, and outlives its session.
	Stable Kind = "stable"
)

// Entry is a node in a queue, named <kind>-<id>-<sequence>.
type Entry struct {
	Name     string
	Sequence int32
}

const suffixLen = 10

// Parse reports whether name ends in a sequence suffix. A counter at its end
// repeats itself or turns negative; either way the Entry is Exhausted.
func Parse(name string) (Entry, bool) {
	if len(name) < suffixLen {
		return Entry{}, false
	}
	cut := len(name) - suffixLen
	n, err := strconv.ParseUint(name[cut:], 10, 64)
	if err != nil {
		return Entry{}, false
	}
	if n > math.MaxInt32 || strings.HasSuffix(name[:cut], "--") {
		n = math.MaxInt32
	}
	return Entry{name, int32(n)}, true
}

// Exhausted reports whether the suffix may not be unique, and so orders nothing.
func (e Entry) Exhausted() bool { return e.Sequence == math.MaxInt32 }

// Is reports whether the node is of that kind.
func (e Entry) Is(kind Kind) bool {
	first, _, _ := strings.Cut(e.Name, "-")
	return first == string(kind)
}

// Order returns the queue that a folder's children form, head first.
func Order(names []string) []Entry {
	entries := make([]Entry, 0, len(names))
	for _, name := range names {
		if e, ok := Parse(name); ok {
			entries = append(entries, e)
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Sequence, b.Sequence) })
	return entries
}

// blocker returns the nearest node ahead of e that conflicts with it. Nodes of
// other libraries count as exclusive.
func (e Entry) blocker(names []string) (nearest Entry) {
	shared := e.Is(Shared)
	for _, name := range names {
		other, ok := Parse(name)
		if ok && other.Sequence < e.Sequence && other.Sequence >= nearest.Sequence && (!shared || !other.Is(Shared)) {
			nearest = other
		}
	}
	return nearest
}
