package ids

import (
	"strings"
	"testing"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// story reads steps such as "1?" (process 1 asks), "1=7" (it gets 7) and "1~7"
// (it may have got 7). A step may end in @key.
func story(steps string) *history.History {
	h := &history.History{}
	types := map[byte]history.Type{'?': history.Invoke, '=': history.OK, '~': history.Info}
	for step := range strings.FieldsSeq(steps) {
		id, key, _ := strings.Cut(step[2:], "@")
		h.Events = append(h.Events, history.Event{Process: history.Process(step[0] - '0'), Type: types[step[1]], F: Generate, Key: key, Value: history.Value(id)})
	}
	return h
}

func TestStories(t *testing.T) {
	const pass, fail, unknown = history.Passed, history.Failed, history.Unknown
	for _, c := range []struct {
		name, steps     string
		unique, ordered history.Verdict
	}{
		{"rising with gaps", "1? 1=-5 2? 2=9", pass, pass},
		{"overlapping calls", "1? 2? 2=2 1=1", pass, pass},
		{"a duplicate", "1? 2? 1=1 2=1", fail, pass},
		{"a later duplicate", "1? 1=1 2? 2=1", fail, fail},
		{"below the largest, though above the latest", "1? 2? 1=9 2=1 3? 3=5", pass, fail},
		{"an ID that was never acknowledged", "1? 1~5 2? 2=5", pass, pass},
		{"two generators", "1?@a 1=1@a 1?@b 1=1@b", pass, pass},
		{"IDs that a float would confuse", "1? 1=9007199254740992 1? 1=9007199254740993", pass, pass},
		{"IDs that are text", `1? 1="a" 1? 1="a"`, fail, unknown},
		{"no ID", "1? 1=", unknown, unknown},
	} {
		var unique, ordered checker.Findings
		Unique(story(c.steps), &unique)
		Ordered(story(c.steps), &ordered)
		if unique.Verdict() != c.unique || ordered.Verdict() != c.ordered {
			t.Errorf("%s: got %+v and %+v", c.name, unique, ordered)
		}
	}
}

func TestTheFirstDuplicateIsExplainedAndAllAreCounted(t *testing.T) {
	var f checker.Findings
	Unique(story("1? 1=4 2? 2=4 3? 3=4"), &f)
	const want = "The generate of 4 by process 1 (events 1-2) and the generate of 4 by process 2 (events 3-4) got the same ID."
	if v := f.Violations[0]; v.Explanation != want || v.Count != 2 {
		t.Errorf("got %+v", v)
	}
}

func BenchmarkAMillionIDs(b *testing.B) {
	h := &history.History{Events: make([]history.Event, 0, 2_000_000)}
	for id := range int64(1_000_000) {
		h.Events = append(h.Events, history.Event{F: Generate}, history.Event{F: Generate, Type: history.OK, Value: history.Int(id)})
	}
	for b.Loop() {
		var f checker.Findings
		Unique(h, &f)
		if Ordered(h, &f); f.Verdict() != history.Passed {
			b.Fatal(f)
		}
	}
}
