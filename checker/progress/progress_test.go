package progress

import (
	"strings"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

func TestCheck(t *testing.T) {
	fact := func(at time.Duration, f string, client int32) history.Event {
		return history.Event{Process: history.Harness, Type: history.Info, F: f, Client: client, Time: at * time.Second, Value: history.Int(int64(30 * time.Second))}
	}
	op := func(at time.Duration, t history.Type) history.Event {
		return history.Event{Process: 2, Client: 2, Type: t, F: "acquire", Time: at * time.Second, Note: "deadlock"}
	}
	heal, first, end := fact(60, history.FactHeal, 0), fact(61, history.FactDone, 1), fact(95, history.FactEnd, 0)
	for name, c := range map[string]struct {
		events     []history.Event
		verdict    history.Verdict
		kind, says string
	}{
		"all finish": {[]history.Event{heal, first, fact(62, history.FactDone, 2), end}, history.Passed, "", ""},
		"one waits":  {[]history.Event{op(7, history.Invoke), heal, first, end}, history.Failed, "stuck-waiting", "Client 2 called acquire at 7.00 s"},
		"one fails": {
			[]history.Event{heal, first, op(62, history.Invoke), op(62, history.Fail), op(94, history.Invoke), end},
			history.Failed, "keeps-failing", `"deadlock"`,
		},
		"one is late":   {[]history.Event{heal, first, fact(91, history.FactDone, 2), end}, history.Failed, "too-slow", "Client 2"},
		"one too early": {[]history.Event{fact(5, history.FactDone, 2), heal, first, end}, history.Failed, "too-slow", "Client 2"},
		"cut short":     {[]history.Event{heal, first}, history.Unknown, "", ""},
	} {
		var f checker.Findings
		Check(&history.History{Header: &history.Header{Options: history.Options{Clients: 2}}, Events: c.events}, &f)
		if f.Verdict() != c.verdict || c.kind != "" && (f.Violations[0].Kind != c.kind || !strings.Contains(f.Violations[0].Explanation, c.says)) {
			t.Errorf("%s: %+v", name, f)
		}
	}
}
