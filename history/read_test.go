package history

import (
	"bytes"
	"errors"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"
)

const (
	invokeLine = `{"process":0,"type":"invoke","f":"cas","value":[3,"a"],"time":1200}`
	okLine     = `{"process":0,"type":"ok","f":"cas","value":[3,"a"],"time":5100,"version":8}`
	invokeMap  = `{:process 0, :type :invoke, :f :cas, :value [3 :a], :time 1200}`
	okMap      = `{:process 0, :type :ok, :f :cas, :value [3 "a"], :time 5100, :version 8}`
	twoLines   = invokeLine + "\n" + okLine + "\n"
)

func read(t *testing.T, text string) *History {
	t.Helper()
	h, err := Read(strings.NewReader(text), "h")
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func TestEveryLayoutGivesTheSameEvents(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(twoLines)
	want := (&History{Events: []Event{
		{Type: Invoke, F: "cas", Value: `[3,"a"]`, Time: 1200},
		{Type: OK, F: "cas", Value: `[3,"a"]`, Time: 5100, Version: 8, HasVersion: true},
	}}).Digest()
	for name, c := range map[string]struct {
		text     string
		lastLine int32
	}{
		"JSON Lines":             {twoLines, 2},
		"no final newline":       {strings.TrimSpace(twoLines), 2},
		"Windows":                {"\ufeff" + invokeLine + "\r\n\r\n" + okLine + "\r\n", 3},
		"UTF-16":                 {utf16, 2},
		"JSON array on one line": {"[" + invokeLine + "," + okLine + "]", 1},
		"indented JSON":          {"[\n" + strings.ReplaceAll(invokeLine, `,"`, ",\n\t\"") + ",\n" + okLine + "\n]\n", 8},
		"capitals":               {strings.NewReplacer("value", "Value", "ok", "OK").Replace(twoLines), 2},
		"fractions and escapes":  {strings.NewReplacer("[3", "[3.0", `"a"`, `"\u0061"`).Replace(twoLines), 2},
		"unknown fields":         {strings.ReplaceAll(twoLines, "{", `{"node":{"a":["}"]},"client":"n1","index":7,`), 2},
		"EDN, a map a line":      {invokeMap + "\n" + okMap + "\n", 2},
		"EDN vector":             {"; a {comment\n[" + invokeMap + "\n " + okMap + "]", 3},
		"EDN list":               {"(" + strings.ReplaceAll(invokeMap, ",", " ; }\n") + okMap + ")", 5},
		"EDN records":            {"#jepsen.history.Op" + invokeMap + "\n#jepsen.history.Op" + okMap, 2},
		"EDN's odd values":       {strings.ReplaceAll(invokeMap+okMap, "{", `{:x {[1] #{\} 2} :t #inst "2020-01-01T00:00:00Z"} `), 1},
	} {
		h, err := Read(iotest.OneByteReader(strings.NewReader(c.text)), name)
		if err != nil {
			t.Error(err)
		} else if h.Digest() != want || h.CutOff != 0 || h.Events[1].Line != c.lastLine {
			t.Errorf("%s: got %+v", name, h)
		}
	}
}

func TestValuesAreCanonicalAndKeepAllTheirBits(t *testing.T) {
	for text, want := range map[string]Value{
		`"value":9007199254740993`:       "9007199254740993",
		`"value":18446744073709551615`:   "18446744073709551615",
		`"value":{ "b":1, "a":[ null ]}`: `{"a":[null],"b":1}`,
		`"value":"1"`:                    `"1"`,
		`"value":100`:                    "100",
		`"value":-0.0`:                   "0",
		`:value -9223372036854775808`:    "-9223372036854775808",
		`:value 18446744073709551615N`:   "18446744073709551615",
		`:value {:b 1.50, :a #{2 1}}`:    `{"a":[1,2],"b":1.5}`,
		`:value (nil true)`:              "[null,true]",
	} {
		rest := `,"process":"nemesis","type":"info"}`
		if text[0] == ':' {
			rest = ` :process :nemesis :type :info}`
		}
		if got := read(t, "{"+text+rest).Events[0].Value; got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestAFlawIsAnErrorWithItsLine(t *testing.T) {
	nest := func(depth int) string {
		return strings.Replace(okLine, `[3,"a"]`, strings.Repeat("[", depth-1)+strings.Repeat("]", depth-1), 1)
	}
	after := func(old, replacement string) string {
		return invokeLine + "\n" + strings.Replace(okLine, old, replacement, 1) + "\n" + twoLines
	}
	read(t, invokeLine+nest(MaxDepth))
	for _, c := range []struct{ text, want string }{
		{"", "h:1: the file holds no events"},
		{"[ ]\n", "h:1: the file holds no events"},
		{`{"zkhavoc":1}` + "\n", "h:1: the file holds no events"},
		{invokeLine[:20], "h:1: the file breaks off"},
		{"process,type\n0,invoke\n", `h:1: found "process,type"`},
		{`{"zkhavoc":2,"seed":"new"}` + "\n" + twoLines, "h:1: the history has format 2, and this release reads up to format 1"},
		{`{"zkhavoc":"one"}`, "h:1: the header's"},
		{twoLines + `{"zkhavoc":1}`, "h:3: a header in the middle"},
		{"[" + twoLines + "]\n" + twoLines, "h:4: text after the bracket"},
		{"\n" + okLine, `h:2: process 0 completes "cas", which it has not invoked`},
		{invokeLine + "\n" + invokeLine, `h:2: process 0 invokes "cas" while its "cas" of line 1 is under way`},
		{after("cas", "read"), `h:2: process 0 completes "read", but on line 1 it invoked "cas"`},
		{after(`"f"`, `"key":7,"f"`), `h:2: process 0 completes an operation on key "7"`},
		{after("}", ""), "h:2: the event is never closed"},
		{after(`"cas"`, `"cas`), "h:2: the event is never closed"},
		{"[" + strings.ReplaceAll(after(`"cas"`, `"cas`), "\n", ",") + "]", "h:1: the event is never closed"},
		{after(`"cas"`, `cas`), "h:2: bad JSON"},
		{after("8}", "8,}"), "h:2: bad JSON"},
		{after("}", "} oops"), `h:2: found "oops"`},
		{after(`"ok"`, `"done"`), `h:2: "type" is "done", but must be invoke, ok, fail or info`},
		{after(`"process":0,`, ""), `h:2: the event has no "process"`},
		{after(`:0,`, `:"0",`), `h:2: "process" is "0"`},
		{after(`:0,`, `:-1,`), `h:2: "process" is -1`},
		{after(`"f":"cas",`, ""), `h:2: the event has no "f"`},
		{after(":8", ":9223372036854775808"), `h:2: "version" is 9223372036854775808, but must be a 64-bit integer`},
		{after("5100", "5.1"), `h:2: "time" is 5.1`},
		{after(`"a"`, "\"\xe9\""), "h:2: the event is not valid UTF-8"},
		{invokeMap + "\n{:process 0 :type}\n", "h:2: bad EDN"},
		{invokeLine + "\n" + nest(MaxDepth+1), "h:2: the event nests deeper than the limit of 64"},
		{after(`"a"`, `"`+strings.Repeat("a", MaxEventBytes)+`"`), "h:2: the event is longer than the limit of 1 MiB"},
	} {
		_, err := Read(strings.NewReader(c.text), "h")
		if _, ok := errors.AsType[*LineError](err); !ok || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestAFileCutAnywhereInItsLastEventKeepsTheRest(t *testing.T) {
	for first, last := range map[string]string{invokeLine: okLine, invokeMap: okMap, "[" + invokeMap: okMap} {
		for length := 1; length < len(last); length++ {
			if h := read(t, first+"\n"+last[:length]); len(h.Events) != 1 || h.CutOff != 2 {
				t.Fatalf("cut after %q: got %+v", last[:length], h)
			}
		}
	}
	if h := read(t, "["+invokeMap+"\n"+okMap); len(h.Events) != 2 || h.CutOff != 2 {
		t.Errorf("a vector that is never closed: got %+v", h)
	}
}

func TestAFailedReadIsNotACut(t *testing.T) {
	_, err := Read(iotest.TimeoutReader(strings.NewReader(twoLines)), "h")
	if !errors.Is(err, iotest.ErrTimeout) {
		t.Errorf("got %v", err)
	}
}

func TestALongFileIsReadWhole(t *testing.T) {
	// Long events first, so that the guess at the number of events is too low.
	long := strings.ReplaceAll(twoLines, `"a"`, `"é`+strings.Repeat("a", 300)+`"`)
	huge := strings.ReplaceAll(twoLines, `"a"`, `"`+strings.Repeat("a", MaxEventBytes-100)+`"`)
	text := strings.Repeat(long, 400) + strings.Repeat(twoLines, 20_000) + huge
	path := filepath.Join(t.TempDir(), "history.jsonl")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	h, err := ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var again strings.Builder
	if err := h.Write(&again); err != nil || again.String() != text || h.Events[len(h.Events)-1].Line != 40_802 {
		t.Errorf("got %d events, and %v", len(h.Events), err)
	}
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", "null", "a<b", "é<b", `"`, "12"}))
	number := rapid.OneOf(rapid.Int64(), rapid.SampledFrom([]int64{0, math.MinInt64, math.MaxInt64}))
	scalar := rapid.OneOf(rapid.Just(Null), rapid.Map(number, Int), rapid.Map(text, Text))
	value := rapid.OneOf(scalar, rapid.Map(rapid.SliceOf(scalar), func(items []Value) Value { return List(items...) }))
	rapid.Check(t, func(t *rapid.T) {
		h := &History{Header: &Header{Format: Format, Recipe: "lock/fast", Seed: math.MaxUint64, Options: Options{Duration: Duration(time.Minute)}}}
		for range rapid.IntRange(1, 5).Draw(t, "operations") {
			e := Event{
				Process: Process(rapid.IntRange(-4, 3).Draw(t, "process")), Type: Info, F: "f" + text.Draw(t, "f"), Key: text.Draw(t, "key"),
				Value: value.Draw(t, "value"), Time: time.Duration(number.Draw(t, "time")), Client: rapid.Int32Range(1, 3).Draw(t, "client"),
				Session: number.Draw(t, "session"), Zxid: number.Draw(t, "zxid"), Path: text.Draw(t, "path"), Note: text.Draw(t, "note"),
				OnServers: rapid.Bool().Draw(t, "on servers"),
			}
			if e.HasVersion = rapid.Bool().Draw(t, "versioned"); e.HasVersion {
				e.Version = number.Draw(t, "version")
			}
			if e.Process.IsClient() {
				e.Type, e.Line = Invoke, int32(len(h.Events)+2)
				h.Events = append(h.Events, e)
				e.Type = rapid.SampledFrom([]Type{OK, Fail, Info}).Draw(t, "type")
			}
			e.Line = int32(len(h.Events) + 2)
			h.Events = append(h.Events, e)
		}
		var file bytes.Buffer
		_ = h.Write(&file)
		if got, err := Read(&file, "h"); err != nil || !reflect.DeepEqual(got, h) {
			t.Fatalf("wrote %+v, read %+v and %v", h, got, err)
		}
	})
}

func TestStrayBytesDoNotChangeTheDigest(t *testing.T) {
	h := &History{Events: []Event{{Process: Harness, Type: Info, Note: "a\xffb", Value: Text("\xfe")}}}
	var file strings.Builder
	_ = h.Write(&file)
	if read(t, file.String()).Digest() != h.Digest() {
		t.Error("the digest changed")
	}
}

func TestTuplesBecomeKeys(t *testing.T) {
	const invoke = "{:process 0 :type :invoke :f :read :value [:x nil]}\n"
	h := read(t, invoke+"{:process :nemesis :type :info :f :read :value :cut}\n{:process 0 :type :ok :f :read :value [:x [1 2]]}")
	if err := h.SplitTuples([]string{"read"}); err != nil || h.Events[0].Key != "x" || h.Events[0].Value != Null || h.Events[2].Value != "[1,2]" {
		t.Errorf("got %+v and %v", h.Events, err)
	}
	for _, value := range []string{"3", "[:y 3]"} {
		err := read(t, invoke+"{:process 0 :type :ok :f :read :value "+value+"}").SplitTuples([]string{"read"})
		if err == nil || !strings.HasPrefix(err.Error(), "line 2: ") {
			t.Errorf("%s: got %v", value, err)
		}
	}
}

// FuzzRead checks that any input is either refused with a line, or read as a
// history that survives being written and read again.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		twoLines, `{"zkhavoc":1,"recipe":"r"}` + twoLines, "[" + invokeMap + "; c\n#a.B" + okMap + "]", "(" + invokeMap + okMap[:30],
		`{:process :nemesis :type :info :value {[1] #{\a 2N 1.5M} "k" #uuid "x" :t #inst "2020-01-01T00:00:00Z"} #_ 1}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, input []byte) {
		h, err := Read(bytes.NewReader(input), "h")
		if err != nil {
			if at, ok := errors.AsType[*LineError](err); !ok || at.Line < 1 {
				t.Fatalf("an error with no line: %v", err)
			}
			return
		}
		var file strings.Builder
		_ = h.Write(&file)
		if again := read(t, file.String()); again.Digest() != h.Digest() {
			t.Fatalf("read %+v, and then %+v", h, again)
		}
	})
}

// FuzzPlainAgreesWithTheDecoders holds the direct scanner to the libraries.
func FuzzPlainAgreesWithTheDecoders(f *testing.F) {
	for _, seed := range []string{okLine, okMap, `{:value [nil -1 :a-b] :x 0}`, `{ "key": null, "value": [0, "x"] }`} {
		f.Add([]byte(seed[1:]))
	}
	f.Fuzz(func(t *testing.T, rest []byte) {
		var direct, decoded record
		text := append([]byte{'{'}, rest...)
		length := direct.scanPlain(text)
		if length == 0 {
			return
		}
		if framed, err := closingBrace(text); framed != length || err != nil {
			t.Fatalf("%q is %d bytes long, or %d (%v)", text, length, framed, err)
		}
		err := decoded.decode(text[:length])
		direct.fields[fieldUnknown] = nil
		if err != nil || !reflect.DeepEqual(direct.fields, decoded.fields) {
			t.Fatalf("%q: scanned %q, decoded %q (%v)", text, direct.fields, decoded.fields, err)
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for name, pair := range map[string]string{
		"json":        twoLines,
		"edn":         invokeMap + "\n" + okMap + "\n",
		"nested-json": strings.ReplaceAll(twoLines, `"a"`, `{"a":1}`),
		"nested-edn":  strings.ReplaceAll(invokeMap+okMap, `[3`, `[{:a 1}`),
	} {
		b.Run(name, func(b *testing.B) {
			text := strings.Repeat(pair, 10_000)
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, err := Read(strings.NewReader(text), name); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
