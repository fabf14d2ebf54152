package counter_test

import (
	"testing"

	"github.com/zkhavoc/zkhavoc/checker/counter"
	"github.com/zkhavoc/zkhavoc/checker/internal/tale"
)

func TestCheck(t *testing.T) {
	const wentBack, tooHigh = "linearizable/went-back", "linearizable/too-high"
	tale.Run(t, counter.Check, []tale.Case{
		{Name: "one by one", Steps: `1 count 0; 1 increment 1; 2 increment 2; 1 count 2`},
		{Name: "overlapping", Steps: `1 increment?; 2 increment 2; 2 count 2; 1 increment= 1; 1 count 2`},
		{Name: "two get one value", Steps: `1 increment?; 2 increment 1; 1 increment= 1; 1 count 1`, Want: "linearizable/lost-increment"},
		{Name: "a stale count", Steps: `1 increment 1; 2 count 0`, Want: wentBack},
		{Name: "counted before it began", Steps: `2 count 1; 1 increment 1; 2 count 1`, Want: wentBack},
		{Name: "below the start", Steps: `1 increment 0`, Want: wentBack},
		{Name: "an unknown increment lands late, or never", Steps: `1 increment~; 1 increment~; 2 increment 1; 2 count 1; 2 count 2`},
		{Name: "but not twice", Steps: `1 increment~; 2 count 2`, Want: tooHigh},
		{Name: "nor before it began", Steps: `2 count 1; 1 increment~`, Want: tooHigh},
		{Name: "a failed one never does", Steps: `1 increment!; 2 count 1`, Want: tooHigh},
		{Name: "an acknowledged one was repeated", Steps: `1 increment 1; 1 increment 3; 2 count 3`, Want: tooHigh},
		{Name: "no final count", Steps: `1 count 0; 1 increment 1`, Want: tale.Doubt},
		{Name: "not a number", Steps: `1 count "one"`, Want: tale.Doubt},
	}...)
}
