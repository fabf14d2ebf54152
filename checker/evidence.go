package checker

import (
	"slices"

	"github.com/zkhavoc/zkhavoc/history"
)

// Needs returns a Func that doubts the properties unless an operation named f
// succeeded. A history with none keeps them only for lack of anything to check.
func Needs(f string, properties ...history.Property) Func {
	return func(h *history.History, found *Findings) {
		if !slices.ContainsFunc(h.Events, func(e history.Event) bool { return e.Type == history.OK && e.F == f }) {
			for _, p := range properties {
				found.Doubt(p, "no "+f+" succeeded")
			}
		}
	}
}
