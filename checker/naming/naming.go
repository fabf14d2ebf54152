// Package naming checks a registry of named members: that a name has one owner at
// a time, and that in the end the registry lists exactly those who have joined.
package naming

import (
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/checker/view"
	"github.com/zkhavoc/zkhavoc/history"
)

// The operations. A view.FactTruth is an Object of addresses by GROUP/NAME.
const (
	// Join has GROUP/NAME as its Key, and the address as its Value. It fails only
	// if the name is taken; any other error leaves its outcome unknown.
	Join = "join"
	// Leave has the Key of the Join that it undoes.
	Leave = "leave"
	// DeleteGroup has GROUP as its Key.
	DeleteGroup = "delete-group"
)

type claim struct {
	key    string
	client int32
}

// Listed checks the providers' half of convergence: that in each view.Round the
// true state has everybody who had joined and not left, and nobody else.
func Listed(h *history.History, f *checker.Findings) {
	rounds := view.Rounds(h)
	if len(rounds) == 0 {
		f.Doubt(history.Convergence, "the history stops before the final members were read")
	}
	// claims has the latest Join of each provider that may be a member.
	claims, deleted := map[claim]checker.Operation{}, map[string]bool{}
	for i, op := range checker.Steps(h) {
		e := &h.Events[i]
		switch c := (claim{e.Key, e.Client}); {
		case len(rounds) > 0 && i == rounds[0].Settled:
			judge(h, f, rounds[0], claims, deleted)
			rounds = rounds[1:]
		case e.Is(history.Nemesis, history.FaultCrash) && e.Value == history.FaultStart:
			maps.DeleteFunc(claims, func(c claim, _ checker.Operation) bool { return c.client == e.Client })
		case e.F == Join && e.Type == history.Invoke:
			claims[c] = op
		case e.F == Join && e.Type != history.OK, e.F == Leave:
			delete(claims, c)
		case e.F == DeleteGroup:
			deleted[e.Key] = true
		}
	}
}

func judge(h *history.History, f *checker.Findings, round view.Round, claims map[claim]checker.Operation, deleted map[string]bool) {
	listed, ok := view.Fields(h.Events[round.Truth].Value)
	if !ok {
		f.Doubt(history.Convergence, "the final members are not an object of addresses")
		return
	}
	unclaimed := maps.Clone(listed)
	for _, op := range slices.SortedFunc(maps.Values(claims), func(a, b checker.Operation) int { return a.Invoke - b.Invoke }) {
		join := &h.Events[op.Invoke]
		if address, ok := listed[join.Key]; ok && history.Text(address) == join.Value {
			delete(unclaimed, join.Key)
		} else if op.Return < round.Truth && !deleted[path.Dir(join.Key)] {
			round.Blame(h, f, "not-listed", func() string { return tellMissing(h, op) }, op.Invoke, op.Return)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(unclaimed)) {
		round.Blame(h, f, "still-listed", func() string {
			return fmt.Sprintf("No provider was a member as %s at %s: whoever had joined so had left, crashed or been told that it failed.", key, listed[key])
		})
	}
}

func tellMissing(h *history.History, op checker.Operation) string {
	join, ack := &h.Events[op.Invoke], &h.Events[op.Return]
	text := fmt.Sprintf("It lacks %s, which %s was told at %s that it had joined as, and never left.", join.Key, checker.Who(join), checker.Seconds(ack.Time))
	var creator int64
	var ended *history.Event
	for i := range h.Events {
		if e := &h.Events[i]; e.Is(history.Observer, history.FactCreate) && path.Base(path.Dir(e.Path))+"/"+path.Base(e.Path) == join.Key {
			creator, ended = e.Session, nil
		} else if e.Is(history.Observer, history.FactSessionEnd) && e.Session == creator {
			ended = e
		}
	}
	switch {
	case ended == nil:
		return text
	case creator != ack.Session && ended.Zxid > ack.Zxid:
		return text + fmt.Sprintf(" The node there at the time belonged to an earlier session, and went when that ended at %s.", checker.Seconds(ended.Time))
	default:
		return text + fmt.Sprintf(" The node went with its session at %s, and was not made again.", checker.Seconds(ended.Time))
	}
}
