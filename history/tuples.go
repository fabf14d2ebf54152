package history

import (
	"fmt"
	"slices"
)

// SplitTuples turns the [key value] pairs of Jepsen's independent keys into the
// Key and Value of the named operations. A mistake is a *LineError with no File.
func (h *History) SplitTuples(operations []string) error {
	keys := map[Process]string{}
	for i := range h.Events {
		e := &h.Events[i]
		// Nothing looks at the completion of an operation that did not succeed.
		if !e.Process.IsClient() || e.Type == Fail || e.Type == Info || !slices.Contains(operations, e.F) {
			continue
		}
		pair, _ := e.Value.List()
		if len(pair) != 2 {
			return e.Errorf("the value is %s, but with independent keys it must be a pair [key value]", e.Value.Brief())
		}
		e.Key, e.Value = pair[0].plain(), pair[1]
		if e.Type == Invoke {
			keys[e.Process] = e.Key
		} else if e.Key != keys[e.Process] {
			return e.Errorf("process %d completes an operation on key %s, but invoked one on key %s",
				e.Process, Text(e.Key).Brief(), Text(keys[e.Process]).Brief())
		}
	}
	return nil
}

// Errorf returns a *LineError about e, for the caller that knows its File to fill in.
func (e *Event) Errorf(format string, args ...any) error {
	return &LineError{Line: int(e.Line), Err: fmt.Errorf(format, args...)}
}
