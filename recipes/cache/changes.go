package cache

import (
	"context"
	"iter"
	"slices"
	"strings"
)

// Kind is what happened to a child.
type Kind uint8

// The kinds of change. A child that was deleted and created again between two
// readings counts as Changed, or as nothing in a cache of names only.
const (
	Added Kind = iota
	Changed
	Removed
)

func (k Kind) String() string { return [...]string{"added", "changed", "removed"}[k] }

// Change is news of one child.
type Change struct {
	Kind Kind
	Name string
	// Entry is the child's new state, or its last if it was Removed.
	Entry Entry
}

// Changes is Updates, told child by child. It begins by adding the children that
// are there, so applying the changes in turn always leads to what Get returns.
// A slow loop gets the net effect of what it missed, and nothing piles up.
func (cs *Children) Changes(ctx context.Context) iter.Seq2[Change, error] {
	return func(yield func(Change, error) bool) {
		var told map[string]Entry
		for now, err := range cs.Updates(ctx) {
			for _, change := range difference(told, now) {
				if !yield(change, nil) {
					return
				}
			}
			if told = now; err != nil && !yield(Change{}, err) {
				return
			}
		}
	}
}

// difference returns the changes from old to now, by name.
func difference(old, now map[string]Entry) []Change {
	var changes []Change
	for name, entry := range now {
		if before, known := old[name]; !known {
			changes = append(changes, Change{Added, name, entry})
		} else if !before.same(entry) {
			changes = append(changes, Change{Changed, name, entry})
		}
	}
	for name, entry := range old {
		if _, kept := now[name]; !kept {
			changes = append(changes, Change{Removed, name, entry})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Name, b.Name) })
	return changes
}
