package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zkhavoc/zkhavoc/history"
)

const (
	wroteOne = `{"process":0,"type":"invoke","f":"write","value":1}
{"process":0,"type":"ok","f":"write","value":1}
`
	readEmpty = `{"process":1,"type":"invoke","f":"read","value":null}
{"process":1,"type":"ok","f":"read","value":null}
`
	tuples = `{:process 0, :type :invoke, :f :write, :value [1 5]}
{:process 0, :type :ok, :f :write, :value [1 5]}
{:process 0, :type :invoke, :f :read, :value [2 nil]}
{:process 0, :type :ok, :f :read, :value [2 nil]}
`
)

func runCheck(t *testing.T, stdin string, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	var out, side strings.Builder
	code = Main(t.Context(), append([]string{"check"}, args...), strings.NewReader(stdin), &out, &side)
	return code, out.String(), side.String()
}

func checkAsJSON(t *testing.T, args ...string) (code int, results []checked) {
	t.Helper()
	code, out, _ := runCheck(t, "", append(args, "--json")...)
	for line := range strings.Lines(out) {
		var result checked
		if err := json.Unmarshal([]byte(line), &result); err != nil || result.Violations == nil {
			t.Fatalf("%q: %v", line, err)
		}
		results = append(results, result)
	}
	return code, results
}

func TestCheckOnStandardInput(t *testing.T) {
	generate := strings.ReplaceAll(wroteOne, "write", "generate")
	const header = `{"zkhavoc":1,"recipe":"id/block","options":{"clients":2,"servers":3,"duration":"60s",` +
		`"session_timeout":"4s","registry_ttl":"30s","max_outage":"12s"}}` + "\n"
	for _, c := range []struct {
		input, args string
		code        int
		want        string
	}{
		{readEmpty + wroteOne, "--model register -", 0, "2 ok, 0 failed, 0 of unknown outcome"},
		{wroteOne + readEmpty, "--model register", 1, "read of null by process 1 (lines 3-4)"},
		{wroteOne + readEmpty, "--model register --engine porcupine", 1, "no-order"},
		{wroteOne + readEmpty, "--model zk-register", 0, "pass"},
		{readEmpty, "--model register --initial 0", 1, "starts as 0"},
		{readEmpty + wroteOne, "--model register --engine porcupine --budget 1", 3, "raise --budget"},
		{wroteOne + readEmpty[:70], "--model register", 0, "stdin:4: warning: the file is cut off"},
		{wroteOne + generate, "--model register", 0, `no such operation: 1 "generate"`},
		{generate + generate, "--model unique-ids", 1, "got the same ID"},
		{strings.ReplaceAll(wroteOne, "write", "release"), "--model mutex", 1, "before any acquire"},
		{tuples, "--model register --independent", 0, "pass"},
		{tuples, "--model register", 2, "stdin:3: the read is invoked with [2,null], which looks like a [key value] pair; add --independent"},
		{wroteOne, "--model register --independent", 2, "stdin:1: the value is 1"},
		{"", "--model register", 2, "stdin:1: the file holds no events"},
		{wroteOne, "--model mutex", 2, "stdin:1: no operation that the mutex model knows"},
		{readEmpty + strings.ReplaceAll(wroteOne, "write", "Write"), "--model register", 2, `stdin:3: the operation "Write" must be spelled "write"`},
		{strings.ReplaceAll(wroteOne, "write", "cas"), "--model register", 2, "stdin:1: the value of a cas must be a pair"},
		{strings.ReplaceAll(readEmpty, "read", "generate"), "--model unique-ids", 2, "stdin:2: the ok of a generate must have the ID"},
		{header + generate + generate, "", 1, "as id/block"},
		{header + generate, "", 3, "stops before the run's end"},
		{header + generate, "--model unique-ids", 0, "pass"},
		{wroteOne, "", 2, "say what to check with --model"},
		{`{"zkhavoc":1,"recipe":"lock/none"}` + wroteOne, "", 2, "lock/none"},
		{wroteOne, "--model queue", 2, "choose one of register, zk-register, mutex, unique-ids"},
		{wroteOne, "--model register --engine knossos", 2, "choose auto or porcupine"},
		{wroteOne, "--model register --budget 0", 2, "at least 1"},
		{wroteOne, "--model register --initial text", 2, "is not JSON"},
		{wroteOne, "--model mutex --initial 0", 2, "describe a register"},
	} {
		if code, out, side := runCheck(t, c.input, strings.Fields(c.args)...); code != c.code || !strings.Contains(out+side, c.want) {
			t.Errorf("check %s: exit %d and %q, want exit %d and %q", c.args, code, out+side, c.code, c.want)
		}
	}
}

func TestCheckGoesOnPastABadFileAndExitsWithTheWorst(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"a.jsonl": "{", "b.jsonl": wroteOne + readEmpty, "c.jsonl": wroteOne, "results.jsonl": "{}", "notes.txt": ""} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	code, results := checkAsJSON(t, "--model", "register", dir, t.TempDir(), filepath.Join(dir, "absent"))
	if code != 2 || len(results) != 5 {
		t.Fatalf("exit %d and %+v", code, results)
	}
	for i, want := range []history.Verdict{history.Unknown, history.Failed, history.Passed, history.Unknown, history.Unknown} {
		if r := results[i]; r.Verdict != want || (r.Error != "") != (want == history.Unknown) {
			t.Errorf("want %s, got %+v", want, r)
		}
	}
}

func TestCheckGivesKnossosHistoriesTheirKnownVerdicts(t *testing.T) {
	const data = "../../../shared/data/knossos"
	if !exists(data) {
		t.Skip("Knossos's histories are not in ../shared/data/knossos")
	}
	for _, c := range []struct {
		path, model string
		want        history.Verdict
	}{{"good", "register", history.Passed}, {"bad", "register", history.Failed}, {"mutex-bad-etcd.edn", "mutex", history.Failed}} {
		for _, engine := range []string{"auto", "porcupine"} {
			_, results := checkAsJSON(t, "--model", c.model, "--engine", engine, filepath.Join(data, c.path))
			for _, r := range results {
				if r.Verdict != c.want {
					t.Errorf("%s: want %s, got %+v", engine, c.want, r)
				}
			}
		}
	}
}
