package registertest

import (
	"math/rand/v2"

	"github.com/zkhavoc/zkhavoc/history"
)

// Disturb makes one small change to h, which may or may not leave it valid.
func Disturb(h *history.History, random *rand.Rand) {
	for range 100 {
		i := random.IntN(len(h.Events))
		e, other := &h.Events[i], &h.Events[min(len(h.Events)-1, max(0, i-8+random.IntN(12)))]
		switch kind := random.IntN(6); {
		case kind <= 1 && isRead(e) && other.Type != history.Invoke && other.F != "cas":
			if e.Value = other.Value; kind == 0 && e.HasVersion && other.HasVersion {
				e.Version = other.Version
			}
		case kind == 2 && e.HasVersion:
			e.Version += 1 - 2*random.Int64N(2)
		case kind == 3 && e.F != "read" && (e.Type == history.OK || e.Type == history.Info):
			e.Type, e.HasVersion = history.Fail, false
		case kind == 4 && e.F != "read" && (e.Type == history.Fail || e.Type == history.Info):
			e.Type = history.OK
		case kind == 5 && e.Type == history.OK && i > 0 && h.Events[i-1].Process != e.Process:
			// It returns as early as it can.
			for ; h.Events[i-1].Process != h.Events[i].Process; i-- {
				h.Events[i-1], h.Events[i] = h.Events[i], h.Events[i-1]
			}
		default:
			continue
		}
		return
	}
}

func isRead(e *history.Event) bool { return e.F == "read" && e.Type == history.OK }

// Rewind makes a read near the end of a long history return what another had
// returned a thousand events before. That breaks the history if it has
// versions or unique values.
func Rewind(h *history.History) {
	readBefore := func(i int) *history.Event {
		for !isRead(&h.Events[i]) {
			i--
		}
		return &h.Events[i]
	}
	at := len(h.Events) * 9 / 10
	late, early := readBefore(at), readBefore(at-1000)
	late.Value, late.Version, late.HasVersion = early.Value, early.Version, early.HasVersion
}
