// Package tale writes short histories for the checkers' tests.
//
// Steps are separated by semicolons or lines. Each is a process, an F, perhaps a
// value without spaces, and fields such as key=a:
//
//	1 put "a"     a whole operation that succeeds; with put! it fails, and with put~ its outcome is unknown
//	1 put? "a"    only the invocation; put= is only the OK
//	observer create path=/a session=7 zxid=3
//
// The fields are key, version, zxid, session, path, client and at (in seconds).
package tale

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// Doubt is the Want of a history that cannot be decided.
const Doubt = "doubt"

// Case is a history, and what a checker must make of it: nothing, Doubt, or the
// violations as "property/kind", in order and separated by spaces.
type Case struct{ Name, Steps, Want string }

// Run holds a checker to the cases.
func Run(t *testing.T, check checker.Func, cases ...Case) {
	t.Helper()
	for _, c := range cases {
		f := Check(check, c.Steps)
		var got []string
		for _, v := range f.Violations {
			if got = append(got, string(v.Property)+"/"+v.Kind); v.Explanation == "" || len(v.Events) == 0 || strings.Contains(v.Explanation, "%!") {
				t.Errorf("%s: not explained: %+v", c.Name, v)
			}
		}
		if f.Verdict() == history.Unknown {
			got = []string{Doubt}
		}
		if !slices.Equal(got, strings.Fields(c.Want)) {
			t.Errorf("%s: want %q, got %+v", c.Name, c.Want, f)
		}
	}
}

// Explains requires the first violation's explanation to be want.
func Explains(t *testing.T, check checker.Func, steps, want string) {
	t.Helper()
	if f := Check(check, steps); len(f.Violations) == 0 || f.Violations[0].Explanation != want {
		t.Errorf("want the explanation\n%s\ngot %+v", want, f.Violations)
	}
}

// Check returns what a checker finds in a history.
func Check(check checker.Func, steps string) checker.Findings {
	var f checker.Findings
	check(History(steps), &f)
	return f
}

// History returns the history of two clients that steps describe. Each step takes
// a second.
func History(steps string) *history.History {
	h := &history.History{Header: &history.Header{Options: history.Options{Clients: 2}}}
	var now time.Duration
	for step := range strings.FieldsFuncSeq(steps, func(r rune) bool { return r == ';' || r == '\n' }) {
		words := strings.Fields(step)
		if len(words) == 0 {
			continue
		}
		e := history.Event{F: strings.TrimRight(words[1], "?=!~"), Time: now + time.Second, Type: history.Info}
		setProcess(&e, words[0])
		for _, word := range words[2:] {
			setField(&e, word)
		}
		now = e.Time
		mark := words[1][len(e.F):]
		if e.Process.IsClient() && mark != "=" {
			h.Events = append(h.Events, history.Event{Process: e.Process, Client: e.Client, F: e.F, Key: e.Key, Value: e.Value, Time: now})
		}
		if e.Process.IsClient() {
			e.Type = map[string]history.Type{"": history.OK, "=": history.OK, "!": history.Fail, "~": history.Info}[mark]
		}
		if mark != "?" {
			h.Events = append(h.Events, e)
		}
	}
	return h
}

func setProcess(e *history.Event, name string) {
	for p := history.Harness; p < 0; p++ {
		if p.String() == name {
			e.Process = p
			return
		}
	}
	e.Client = int32(number(name))
	e.Process = history.Process(e.Client)
}

func setField(e *history.Event, word string) {
	switch name, text, _ := strings.Cut(word, "="); name {
	case "key":
		e.Key = text
	case "path":
		e.Path = text
	case "version":
		e.Version, e.HasVersion = number(text), true
	case "zxid":
		e.Zxid = number(text)
	case "session":
		e.Session = number(text)
	case "client":
		e.Client = int32(number(text))
	case "at":
		e.Time = time.Duration(number(text)) * time.Second
	default:
		e.Value = history.Value(word)
	}
}

func number(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		panic(err)
	}
	return n
}
