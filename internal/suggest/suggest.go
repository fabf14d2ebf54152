// Package suggest words the error for a name that a user mistyped.
package suggest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Unknown returns the error for a name that is not among the known ones, with
// the nearest of them. What is the sort of thing named, such as "recipe".
func Unknown[S ~string](what string, name S, known []S) error {
	if len(known) == 0 {
		return fmt.Errorf("unknown %s %q", what, name)
	}
	typed := strings.ToLower(string(name[:min(len(name), 100)]))
	distance := func(s S) int {
		if typed != "" && strings.Contains(string(s), typed) {
			return 1
		}
		return 2 * levenshtein.ComputeDistance(typed, string(s))
	}
	nearest := slices.MinFunc(known, func(a, b S) int { return distance(a) - distance(b) })
	return fmt.Errorf("unknown %s %q: did you mean %q?", what, name, nearest)
}
