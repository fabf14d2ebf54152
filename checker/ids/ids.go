// Package ids checks generators of IDs, in one pass over a history. Each key is
// a generator of its own. Only acknowledged IDs count: a call that failed, or
// whose outcome is unknown, handed out nothing.
package ids

import (
	"fmt"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// Generate is the F of a request for an ID. Its OK has the ID as its Value.
const Generate = "generate"

// Validate returns a *history.LineError for an acknowledgement with no ID.
func Validate(h *history.History) error {
	for i := range h.Events {
		if e := &h.Events[i]; acknowledges(e) && e.Value == history.Null {
			return e.Errorf("the ok of a generate must have the ID as its value")
		}
	}
	return nil
}

func acknowledges(e *history.Event) bool {
	return e.Type == history.OK && e.F == Generate && e.Process.IsClient()
}

// Unique checks that no ID was acknowledged twice. An ID may be any value.
func Unique(h *history.History, f *checker.Findings) {
	if err := Validate(h); err != nil {
		f.Doubt(history.Unique, err.Error())
	}
	for _, ops := range checker.ByKey(h, Generate) {
		first := make(map[history.Value]int32, len(ops))
		for i, op := range ops {
			if op.Outcome != history.OK || h.Events[op.Return].Value == history.Null {
				continue
			}
			id := h.Events[op.Return].Value
			if earlier, ok := first[id]; ok {
				violate(h, f, history.Unique, "duplicate", "The %s and the %s got the same ID.", ops[earlier], op)
			} else {
				first[id] = int32(i)
			}
		}
	}
}

// Ordered checks that an ID asked for after another was returned is larger. The
// IDs must be 64-bit integers.
func Ordered(h *history.History, f *checker.Findings) {
	type issued struct {
		op checker.Operation
		id int64
	}
	type request struct {
		invoke int
		// floor is the largest ID that had been returned when it began, if any.
		floor *issued
	}
	largest, asking := map[string]*issued{}, map[history.Process]request{}
	for i := range h.Events {
		e := &h.Events[i]
		if e.Type == history.Invoke {
			asking[e.Process] = request{i, largest[e.Key]}
		}
		asked, ok := asking[e.Process]
		if !ok || !acknowledges(e) {
			continue
		}
		id, ok := e.Value.Int()
		if !ok {
			f.Doubt(history.Ordered, fmt.Sprintf("%s got the ID %s, which is not a 64-bit integer", checker.Who(e), e.Value.Brief()))
			return
		}
		op := checker.Operation{Invoke: asked.invoke, Return: i}
		if asked.floor != nil && id <= asked.floor.id {
			violate(h, f, history.Ordered, "out-of-order", "The %s ended before the %s began, yet the later ID is not the larger.", asked.floor.op, op)
		}
		if key := h.Events[asked.invoke].Key; largest[key] == nil || id > largest[key].id {
			largest[key] = &issued{op, id}
		}
	}
}

func violate(h *history.History, f *checker.Findings, p history.Property, kind, format string, a, b checker.Operation) {
	account := checker.Account{History: h}
	mention := func(op checker.Operation) string {
		return account.Mention("generate of "+h.Events[op.Return].Value.Brief(), op.Invoke, op.Return)
	}
	account.Violate(f, p, kind, fmt.Sprintf(format, mention(a), mention(b)))
}
