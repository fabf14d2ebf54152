package view_test

import (
	"strconv"
	"testing"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/checker/internal/tale"
	"github.com/zkhavoc/zkhavoc/checker/view"
	"github.com/zkhavoc/zkhavoc/history"
)

const wentBack = "monotonic-view/went-back"

func TestSets(t *testing.T) {
	const one, two, torn = `{"url":"1","user":"1"}`, `{"url":"2","user":"2"}`, `{"url":"1","user":"2"}`
	const published = `0 write ` + one + ` version=1; 1 view ` + one + `; 0 write ` + two + ` version=2;`
	tale.Run(t, view.Sets, []tale.Case{
		{Name: "whole sets in order", Steps: published + `1 view ` + one + `; 1 view ` + two},
		{Name: "parts of two", Steps: published + `1 view ` + torn, Want: "atomic-view/torn"},
		{Name: "a key is missing", Steps: published + `1 view {"url":"2"}`, Want: "atomic-view/torn"},
		{Name: "an older set", Steps: published + `1 view ` + two + `; 1 view ` + one, Want: wentBack},
		{Name: "a refused set", Steps: published + `0 write! ` + torn + `; 1 view ` + torn, Want: "atomic-view/never-written"},
		{Name: "nothing changed", Steps: published, Want: tale.Doubt},
	}...)
	tale.Explains(t, view.Sets, published+`1 view `+torn, `At 4.00 s client 1 showed `+torn+`, which was never published as a whole.`+
		` It has the user of version 2, written by process 0 at 3.00 s. It has the url of version 1, written by process 0 at 1.00 s.`)
}

func TestNode(t *testing.T) {
	const a = `0 write "a" version=1; 1 view "a";`
	tale.Run(t, view.Node, []tale.Case{
		{Name: "a write is seen before it returns", Steps: a + `2 write? "b"; 1 view "b"; 2 write= version=2`},
		{Name: "a value is seen before it is written", Steps: a + `1 view "b"; 2 write "b" version=2`, Want: "monotonic-view/never-written"},
		{Name: "versions order writes that overlap", Steps: a + `0 write? "b"; 2 write "c" version=2; 0 write= version=3; 1 view "b"; 1 view "c"`, Want: wentBack},
		{Name: "another reader may be behind", Steps: a + `0 write "b" version=2; 1 view "b"; 2 view "a" key=other`},
		{Name: "an unknown write may land late", Steps: a + `2 write~ "b"; 0 write "c" version=2; 1 view "c"; 1 view "b"`},
		{Name: "but only once", Steps: a + `2 write~ "b"; 2 write~ "c"; 1 view "b"; 1 view "c"; 1 view "b"`, Want: wentBack},
		{Name: "and not before it began", Steps: `0 write "a" version=1; 2 write~ "b"; 1 view "b"; 1 view "a"`, Want: wentBack},
		{Name: "nor after another has seen it", Steps: a + `2 write~ "b"; 2 view "b" key=other; 0 write "c" version=3; 1 view "c"; 1 view "b"`, Want: wentBack},
		{Name: "deleted and created again", Steps: a + `0 delete version=2; 1 view; 0 write "b" version=3; 1 view "b"`},
		{Name: "missing with no delete", Steps: a + `0 delete!; 1 view`, Want: wentBack},
		{Name: "missing by an older delete", Steps: a + `0 delete version=2; 0 write "b" version=3; 1 view "b"; 1 view`, Want: wentBack},
		{Name: "missing by an unknown delete", Steps: `2 delete~;` + a + `1 view`},
		{Name: "back from the dead", Steps: a + `0 delete version=2; 1 view; 1 view "a"`, Want: wentBack},
		{Name: "a write without a version", Steps: a + `0 write "b"; 1 view "b"`, Want: tale.Doubt},
		{Name: "a value written twice", Steps: a + `0 write "a" version=2`, Want: tale.Doubt},
	}...)
	tale.Explains(t, view.Node, `0 write "a" version=1; 0 write "b" version=2; 1 view "b" session=1; 1 view "a" session=2`,
		`At 3.00 s client 1 showed "b" (version 2, written by process 0 at 2.00 s). `+
			`At 4.00 s it showed "a" (version 1, written by process 0 at 1.00 s), which is older. It had opened a new session in between.`)
}

func TestChildren(t *testing.T) {
	const written = `0 write "1" key=a version=1; 0 write "2" key=b version=2; 0 write "3" key=a version=3;`
	tale.Run(t, view.Children, []tale.Case{
		{Name: "each child at its own pace", Steps: written + `1 view {}; 1 view {"a":"3"}; 1 view {"a":"3","b":"2"}`},
		{Name: "one goes back", Steps: written + `1 view {"a":"3"}; 1 view {"a":"1","b":"2"}`, Want: wentBack},
		{Name: "one is dropped", Steps: written + `0 delete key=a version=4; 1 view {"a":"3","b":"2"}; 1 view {"a":"3"}`, Want: wentBack},
		{Name: "another child's data", Steps: written + `1 view {}; 1 view {"b":"1"}`, Want: "monotonic-view/never-written"},
		{Name: "not an object", Steps: written + `1 view {}; 1 view 7`, Want: tale.Doubt},
	}...)
}

func TestConvergence(t *testing.T) {
	const healed, settled = `1 view "old"; 2 view "new"; harness heal 30000000000; harness truth "new";`, `; harness settled at=60`
	tale.Run(t, view.Convergence, []tale.Case{
		{Name: "one was there and one arrives", Steps: healed + `1 view "new"; harness settled`},
		{Name: "one stays behind", Steps: healed + `1 view "old"` + settled, Want: "convergence/stale-view"},
		{Name: "one stops answering", Steps: healed + `1 view?` + settled, Want: "convergence/stale-view"},
		{Name: "one misses the last change", Steps: healed + `1 view "new"; harness settled; harness truth "last"; 1 view "last"` + settled, Want: "convergence/stale-view"},
		{Name: "a dead instance's view", Steps: `1 view "new"; 2 view "new"; nemesis crash "start" client=1; harness heal 30000000000; harness truth "new"` + settled, Want: "convergence/no-view"},
		{Name: "the state changed at the last moment", Steps: healed + `harness truth "late" at=59` + settled, Want: tale.Doubt},
		{Name: "no final state", Steps: healed, Want: tale.Doubt},
	}...)
	tale.Explains(t, view.Convergence, `wire session client=1 session=1; `+healed+`wire session client=1 session=2`+settled,
		`From 5.00 s to 60.00 s, with no fault in force, ZooKeeper held "new". Client 1 still showed "old", as it had since 2.00 s.`+
			` It lost its session after that, and opened a new one at 6.00 s.`)
}

func TestObjectIsCanonical(t *testing.T) {
	fields := map[string]string{"b<": "\"é\"\n", "a": ""}
	object := view.Object(fields)
	parsed, err := history.ParseValue(string(object))
	if back, _ := view.Fields(object); err != nil || parsed != object || len(back) != 2 || back["b<"] != fields["b<"] {
		t.Errorf("%s was read back as %s and %v (%v)", object, parsed, back, err)
	}
}

func BenchmarkSets(b *testing.B) {
	for _, writes := range []int{1000, 100_000} {
		h := &history.History{}
		for i := range writes {
			set := view.Object(map[string]string{"url": strconv.Itoa(i)})
			h.Events = append(h.Events, history.Event{F: view.Write, Value: set},
				history.Event{F: view.Write, Type: history.OK, Version: int64(i + 1), HasVersion: true})
			for _, reader := range []string{"a", "b", "c", "d"} {
				h.Events = append(h.Events, history.Event{Process: 1, F: view.View}, history.Event{Process: 1, F: view.View, Type: history.OK, Key: reader, Value: set})
			}
		}
		b.Run(strconv.Itoa(len(h.Events))+"-events", func(b *testing.B) {
			for b.Loop() {
				var f checker.Findings
				if view.Sets(h, &f); f.Verdict() != history.Passed {
					b.Fatal(f)
				}
			}
		})
	}
}
