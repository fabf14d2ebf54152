package checker

import (
	"slices"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/history"
)

func TestAViolationIsToldWithTheFaultsOnItsClients(t *testing.T) {
	fault := func(client int32, note string) history.Event {
		return history.Event{Process: history.Nemesis, Client: client, Value: history.FaultStart, Note: note}
	}
	op := history.Event{Process: 1, Client: 1}
	h := &history.History{Events: []history.Event{
		fault(0, "server 2 was killed"), op, fault(1, "client 1 was paused"), fault(2, "client 2 crashed"), op, op, fault(1, "client 1 crashed"),
	}}
	for i := range h.Events {
		h.Events[i].Time = time.Duration(i) * time.Second
	}
	for _, c := range []struct {
		told, want  string
		shown, then []int
	}{
		{"So.", "So. Meanwhile, client 1 was paused at 2.00 s.", []int{1, 4}, []int{1, 2, 4}},
		{"So.", "So. Earlier, client 1 was paused at 2.00 s.", []int{4, 5}, []int{2, 4, 5}},
		{"So.", "So. The last fault before that: server 2 was killed at 0.00 s.", []int{1}, []int{0, 1}},
		{"Client 1 was paused at 2.00 s.", "Client 1 was paused at 2.00 s.", []int{4, 5}, []int{2, 4, 5}},
	} {
		var f Findings
		f.Violate(h, history.Unique, "", func() string { return c.told }, c.shown...)
		v := &f.Violations[0]
		if AddCauses(h, v); v.Explanation != c.want || !slices.Equal(v.Events, c.then) || v.From != h.Events[c.then[0]].Time {
			t.Errorf("got %+v, want %q", *v, c.want)
		}
	}
}
