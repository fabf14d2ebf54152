package queue_test

import (
	"testing"

	"github.com/zkhavoc/zkhavoc/checker/internal/tale"
	"github.com/zkhavoc/zkhavoc/checker/queue"
)

func TestCheck(t *testing.T) {
	const two, drained, lost = `1 put 1; 1 put 2;`, `; 0 take`, "exactly-once/lost"
	tale.Run(t, queue.Check, []tale.Case{
		{Name: "in order", Steps: two + `2 take 1; 2 take 2` + drained},
		{Name: "puts that overlap", Steps: `1 put? 1; 2 put 2; 1 put=; 2 take 2; 2 take 1` + drained},
		{Name: "takes that overlap", Steps: two + `1 take?; 2 take 2; 1 take= 1` + drained},
		{Name: "out of order", Steps: two + `2 take 2; 2 take 1` + drained, Want: "fifo/overtaken"},
		{Name: "empty while an item waits", Steps: `1 put 1; 2 take; 2 take 1` + drained, Want: "fifo/falsely-empty"},
		{Name: "empty while a put is under way", Steps: `2 take?; 1 put 1; 2 take=; 2 take 1` + drained},
		{Name: "taken twice", Steps: `1 put 1; 1 take 1; 2 take 1` + drained, Want: "exactly-once/doubled"},
		{Name: "an unknown put that was repeated", Steps: `1 put~ 1; 1 take 1; 2 take 1` + drained, Want: "exactly-once/doubled"},
		{Name: "an unknown put lands late, or never", Steps: `1 put~ 1; 1 put~ 2; 1 put 3; 2 take 3; 2 take; 2 take 1` + drained},
		{Name: "never put", Steps: `2 take 1; 1 put 2; 2 take 2` + drained, Want: "exactly-once/never-put"},
		{Name: "refused but taken", Steps: `1 put! 1; 2 take 1` + drained, Want: "exactly-once/never-put"},
		{Name: "lost", Steps: two + `2 take 1` + drained, Want: lost},
		{Name: "an unknown take accounts for one", Steps: two + `2 take~; 2 take 2` + drained},
		{Name: "but not for two", Steps: two + `2 take~` + drained, Want: lost},
		{Name: "nor for one that had gone before", Steps: two + `2 take 2; 2 take~` + drained, Want: lost},
		{Name: "a failed take accounts for none", Steps: two + `2 take!; 2 take 2` + drained, Want: lost},
		{Name: "never drained", Steps: `0 take;` + two + `2 take 1`, Want: tale.Doubt},
		{Name: "equal items", Steps: `1 put 1; 1 put 1; 2 take 1; 2 take` + drained, Want: tale.Doubt},
	}...)
	tale.Explains(t, queue.Check, two+`2 take 2; 2 take 1`+drained,
		"The put of 1 by client 1 (1.0000 s to 1.0000 s) returned before the put of 2 by client 1 (2.0000 s to 2.0000 s) began."+
			" Yet the take of 2 by client 2 (3.0000 s to 3.0000 s) returned before the take of 1 by client 2 (4.0000 s to 4.0000 s) began.")
}
