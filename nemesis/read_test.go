package nemesis

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
)

const byHand = `{
  "recipe": "lock/fast",
  "options": {"clients": 2, "session_timeout": "2s"},
  "faults": [
    {"at": "1s", "kind": "pause", "for": "6s", "client": "holder"},
    {"at": "9s", "kind": "lost-reply",
     "when": "after-create", "client": 2}
  ]
}`

func readText(t testing.TB, text string) (Plan, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "plan.json")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadFile(path, nil)
}

func TestAPlanByHandGetsDefaults(t *testing.T) {
	plan, err := readText(t, byHand)
	if o := plan.Options; err != nil || o.Clients != 2 || o.Servers != 3 || o.MaxOutage.D() != 6*time.Second || plan.Faults[1].Client.Number() != 2 {
		t.Fatalf("%v\n%s", err, plan.Text())
	}
}

func TestAPlanReadsTheSameHoweverItWasSaved(t *testing.T) {
	want, _ := readText(t, byHand)
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(byHand)
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(byHand, "\n", "\r\n"),
		"byte-order mark": "\ufeff" + byHand,
		"UTF-16":          wide,
		"blank lines":     "\n\n" + strings.ReplaceAll(byHand, "\n", "\n\n") + "\n\n",
		"letter case":     strings.NewReplacer(`"kind"`, `"Kind"`, "pause", "PAUSE", "holder", "Holder", "after", "After", `"6s"`, `"6S"`).Replace(byHand),
	} {
		if got, err := readText(t, text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %v\n%s", name, err, got.Text())
		}
	}
}

func TestAWrongPlanGetsFileLineAndCause(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`"pause"`, `"paws"`, `plan.json:5: kind: unknown fault "paws": did you mean "pause"?`},
		{`"when"`, `"wen"`, `plan.json:7: unknown field "wen": did you mean "when"?`},
		{`"after-create"`, `"before-create"`, `plan.json:7: when: say which reply is lost`},
		{`"client": 2`, `"client": 3`, `plan.json:7: client: "3" is no client of this run`},
		{`"for": "6s"`, `"for": 6`, `plan.json:5: for: found number, but expected a duration`},
		{`"for": "6s"`, `"for": "6"`, `plan.json:5: for: "6" is not a duration`},
		{`"for": "6s"`, `"for": "-6s"`, `plan.json:5: for: -6s is out of range`},
		{`"for": "6s", `, ``, `plan.json:5: for: a fault of kind pause needs this field`},
		{`"for": "6s"`, `"for": "6s", "shape": "bridge"`, `plan.json:5: shape: a fault of kind pause does not take`},
		{`"for": "6s"`, `"for": "6s", "for": "7s"`, `plan.json:5: for: the field is given twice`},
		{`"at": "9s", `, ``, `plan.json:6: at: every fault needs this field`},
		{`"at": "9s"`, `"at": "9m"`, `plan.json:6: at: the fault lasts until 9m0s, but the duration is 1m0s`},
		{`"clients": 2`, `"clients": 0`, `plan.json:3: clients: 0 is out of range`},
		{`"client": 2}`, `"client": 2},`, `plan.json:8: not valid JSON`},
		{`"recipe": "lock/fast",`, ``, `plan.json:1: recipe: a plan needs this field`},
		{`"recipe"`, `"zkhavoc": 2, "recipe"`, `upgrade zkhavoc`},
		{`"faults": [`, `"faults": [7, `, `plan.json:4: expected an object here`},
		{byHand, ``, `plan.json:1: not valid JSON`},
		{byHand, strings.Repeat("[", 1<<20), `plan.json:1: not valid JSON`},
	} {
		if _, err := readText(t, strings.Replace(byHand, c.old, c.new, 1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %.40s: got %v, want %s", c.new, err, c.want)
		}
	}
}

func FuzzReadFile(f *testing.F) {
	f.Add(byHand)
	f.Fuzz(func(t *testing.T, text string) {
		plan, err := readText(t, text)
		if err != nil {
			return
		}
		if again, err := readText(t, string(plan.Text())); err != nil || again.Digest() != plan.Digest() {
			t.Fatalf("%v after saving\n%s", err, plan.Text())
		}
	})
}
