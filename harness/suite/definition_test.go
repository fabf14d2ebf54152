package suite_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/zkhavoc/zkhavoc/harness/suite"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// everyKey uses each key of the format.
const everyKey = `# A comment.
zkhavoc: 1
name: all of it
description: >
  Two
  lines.
defaults:
  seeds: 1..10
  roll: true
  min_runs: 5
  recipe: lock/fenced
entries:
  - &first
    recipe: [lock/fast, lock/stable]
    faults: [pause, "crash,kill", [reset, latency]]
    clients: [2, 3]
    expect: [mutual-exclusion/two-holders, progress or no-orphans]
    allow: any
  - name: slow
    servers: 5
    duration: 2m
    session_timeout: 6s
    registry_ttl: 1m30s
    max_outage: 20s
    require: mutual-exclusion
    backend: [sim, docker]
    expect: pass
  - {plan: pause.json, attempts: 3, expect: mutual-exclusion}
`

func titles(s *history.Suite) (all []string) {
	for _, c := range s.Cases {
		all = append(all, c.Title())
	}
	return all
}

func TestMatrixIsWrittenOutWithPlansFirst(t *testing.T) {
	s := suiteOf(t, everyKey, suite.Selection{})
	got := titles(s)
	if want := []string{
		"lock/fast plan=pause on sim", "lock/fast faults=pause clients=2 on sim", "lock/fast faults=pause clients=3 on sim", "lock/fast faults=crash,kill clients=2 on sim",
	}; len(got) != 15 || !slices.Equal(got[:4], want) || got[14] != "slow on docker" {
		t.Fatalf("the cases are %q", got)
	}
	plan, slow := s.Cases[0], s.Cases[14]
	if plan.Runs != 3 || plan.FirstSeed != 9 || plan.Options.Duration.D() != 8*time.Second {
		t.Errorf("the defaults changed a plan: %+v", plan.CaseSpec)
	}
	if got := fmt.Sprint(slow.Recipe, slow.Options, slow.FirstSeed, slow.Runs, slow.MinRuns); got != "lock/fenced{5 5 2m0s 6s 1m30s 20s [all] [mutual-exclusion] } 202701040000001 10 5" {
		t.Errorf("the last case has %s", got)
	}
	if s.Description != "Two lines." {
		t.Errorf("the description is %q", s.Description)
	}
}

func TestExpectingAMeasuredPropertyRequiresIt(t *testing.T) {
	s := suiteOf(t, "entries: [{recipe: lock/fenced, expect: mutual-exclusion}]", suite.Selection{})
	if got := s.Cases[0].Options.Require; !slices.Equal(got, []history.Property{history.MutualExclusion}) {
		t.Errorf("required: %v", got)
	}
}

func TestDefaultDriverIsForTheRecipesThatTakeOne(t *testing.T) {
	s := suiteOf(t, "defaults: {driver: ./mine}\nentries: [{recipe: [external/id, id/block]}]", suite.Selection{})
	if external, builtin := s.Cases[0].Options.Driver, s.Cases[1].Options.Driver; external != "./mine" || builtin != "" {
		t.Errorf("the drivers are %q and %q", external, builtin)
	}
}

func TestCasesThatLookAlikeAreNamedApart(t *testing.T) {
	s := suiteOf(t, "entries:\n- &a {recipe: id/block, seeds: 1}\n- {<<: *a, seeds: 7}\n- *a", suite.Selection{Only: []string{"#2"}})
	if got := titles(s); !slices.Equal(got, []string{"id/block #2 on sim"}) || s.Cases[0].FirstSeed != 7 || s.Omitted != 2 {
		t.Errorf("chose %q with seed %d, and omitted %d", got, s.Cases[0].FirstSeed, s.Omitted)
	}
}

func TestSuiteReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := suiteOf(t, everyKey, suite.Selection{}).Fingerprint
	for name, text := range map[string]string{
		"CRLF":            strings.ReplaceAll(everyKey, "\n", "\r\n"),
		"BOM":             "\ufeff" + everyKey,
		"UTF-16":          "\xff\xfe" + strings.Join(strings.Split(everyKey, ""), "\x00") + "\x00",
		"blank lines":     "\n\n" + strings.ReplaceAll(everyKey, "\n", "\n\n"),
		"trailing spaces": strings.ReplaceAll(everyKey, "\n", "  \n"),
		"no last newline": strings.TrimSpace(everyKey),
		"markers":         "%YAML 1.2\n---\n" + everyKey + "...\n",
		"letter case":     strings.NewReplacer("recipe", "Recipe", "lock/fast", "Lock/Fast", "session_", "Session-", "docker", "DOCKER", "true", "True", "progress", "Progress").Replace(everyKey),
	} {
		if d, err := load(t, text); err != nil || choose(t, d, suite.Selection{}).Fingerprint != want {
			t.Errorf("%s: the suite differs; error: %v", name, err)
		}
	}
}

// mistake is an entry's third line, which is the file's fifth.
type mistake struct {
	line, want string
	// shape says that the schema must refuse it too. It cannot know the names.
	shape bool
}

func (m mistake) file() string {
	return "# Mine.\nentries:\n  - recipe: lock/fast\n    name: n\n    " + m.line + "\n"
}

func mistakes() []mistake {
	return []mistake{
		{"fualts: pause", `unknown key "fualts": did you mean "faults"?`, true},
		{"faults: [pause, crsh]", `faults: unknown fault "crsh": did you mean "crash"?`, false},
		{"faults: []", "faults: the list is empty", true},
		{"faults:", "faults: the value is missing", true},
		{"backend: dokcer", `backend: unknown backend "dokcer": did you mean "docker"?`, true},
		{"duration: 60", `duration: "60" is not a duration`, true},
		{"duration: 0s", "duration: 0s is out of range", false},
		{"session_timeout: 1ms", "session_timeout: 1ms is out of range", false},
		{"clients: 0", `clients: "0" is not a whole number of 1 or more`, true},
		{"clients: 100", "clients: 100 is out of range", true},
		{"clients: {a: b}", "clients: found keys with values, but expected a single value", true},
		{"servers: 2", "servers: 2 is not an ensemble's size", true},
		{"seeds: 1-10", `seeds: "1-10" is not a range of seeds`, true},
		{"seeds: [1, 2]", "seeds: give one range", true},
		{"seeds: 9..1", "seeds: the range \"9..1\" runs backwards", false},
		{"roll: daily", "roll: give true or false", true},
		{"roll: true\n    seeds: 1..10000000", "roll: seeds that roll must be below 10000000", false},
		{"min_runs: 2", "min_runs: 2 is more than the entry's 1 seeds", false},
		{"attempts: 2", "attempts: only a plan is attempted again", false},
		{"expect: mutual-exclsion", `expect: lock/fast does not measure that: unknown property "mutual-exclsion": did you mean "mutual-exclusion"?`, false},
		{"expect: fail", "expect: name the property that should break", false},
		{"expect: any", "expect: lock/fast does not measure that", false},
		{"allow: progres", `allow: unknown property "progres": did you mean "progress"?`, false},
		{"Name: again", "name: the key is given twice", true},
		{"faults: *nowhere", "the alias *nowhere comes before the end of its anchor", false},
		{"faults: &self [*self]", "the alias *self comes before the end of its anchor", false},
		{"faults: [pause", "not valid YAML", false},
		{"seeds:\u00a01", "a no-break space follows the colon", false},
		{"driver: caf\xe9", "the line is not valid UTF-8", false},
	}
}

func TestMistakesGetFileLineAndAdvice(t *testing.T) {
	for _, m := range mistakes() {
		for _, text := range []string{m.file(), strings.ReplaceAll(m.file(), "\n", "\r\n")} {
			_, err := load(t, text)
			wantError(t, err, "s.yaml:5: "+m.want)
		}
	}
	for text, want := range map[string]string{
		"":                                        "s.yaml:1: the file is empty",
		"# Nothing.\n":                            "s.yaml:1: the file is empty",
		"- recipe: lock/fast":                     "s.yaml:1: found a list, but expected keys with values",
		"entries:\n- recipe: external/id":         "s.yaml:2: external/id needs the command to start for each client",
		"name: x":                                 "s.yaml:1: entries: a suite needs a list of entries",
		"entries:\n- seeds: 1":                    "s.yaml:2: an entry needs a recipe",
		"entries:\n- recipe: lock/fst":            `s.yaml:2: recipe: unknown recipe "lock/fst": did you mean "lock/fast"?`,
		"novelty: 1\nzkhavoc: 2":                  "s.yaml:2: zkhavoc: the suite has format 2",
		"name: a\n---\nname: b":                   "s.yaml:3: a second YAML document",
		"entries:\n- plan: absent.json":           "s.yaml:2: plan: open ",
		"entries:\n- plan: s.yaml":                "s.yaml:1: not valid JSON",
		"entries:\n- plan: driven.json":           `s.yaml:2: plan: it starts a command for each client; if you trust it, add to the entry: driver: "./stranger"`,
		"entries: [{plan: pause.json, seeds: 3}]": "s.yaml:1: seeds: the entry has a plan",
	} {
		_, err := load(t, text)
		wantError(t, err, want)
	}
	_, err := loader().Load("nightyl")
	wantError(t, err, `did you mean "nightly"?`)
}

func TestOversizedSuitesAreRefused(t *testing.T) {
	laughs := "a0: &a0 [x, x]\n"
	for i := range 60 {
		laughs += fmt.Sprintf("a%d: &a%d [*a%d, *a%d]\n", i+1, i+1, i, i)
	}
	many := "[" + strings.Repeat("1s, ", 49) + "1s]"
	for text, want := range map[string]string{
		strings.Repeat("# padding\n", 30_000): "at most 256 kB",
		strings.Repeat("[", 100_000):          "nested more than 32 deep",
		strings.Repeat("- ", 100_000):         "nested more than 32 deep",
		laughs:                                "more than 100000 values",
		"entries: [{recipe: lock/fast, duration: " + many + ", max_outage: " + many + "}]": "max_outage: the matrix has more than 2000 cases",
	} {
		_, err := load(t, text)
		wantError(t, err, want)
	}
}

func TestSchemaAgreesWithTheParser(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	ok(t, compiler.AddResource("suite.json", must(jsonschema.UnmarshalJSON(strings.NewReader(suite.Schema)))(t)))
	schema := must(compiler.Compile("suite.json"))(t)
	validate := func(text string) error {
		return schema.Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(string(must(yaml.YAMLToJSON([]byte(text)))(t)))))(t))
	}
	ok(t, validate(everyKey))
	for _, name := range suite.Builtin() {
		ok(t, validate(string(must(os.ReadFile("builtin/"+name+".yaml"))(t))))
	}
	for _, m := range mistakes() {
		if m.shape && validate(m.file()) == nil {
			t.Errorf("the schema accepts %q", m.line)
		}
	}
	type object struct{ Properties map[string]json.RawMessage }
	var top struct {
		object
		Defs struct{ Entry object } `json:"$defs"`
	}
	ok(t, json.Unmarshal([]byte(suite.Schema), &top))
	for _, pair := range [][2][]string{
		{slices.Sorted(maps.Keys(top.Properties)), suite.SuiteKeys()}, {slices.Sorted(maps.Keys(top.Defs.Entry.Properties)), suite.EntryKeys()},
	} {
		if slices.Sort(pair[1]); !slices.Equal(pair[0], pair[1]) {
			t.Errorf("the schema has the keys %v, and the parser %v", pair[0], pair[1])
		}
	}
}

func TestTheManualsExamplesLoad(t *testing.T) {
	manual := string(must(os.ReadFile("../../docs/suites.md"))(t))
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(manual, -1)
	for _, example := range examples {
		must(load(t, example[1]))(t)
	}
	for _, key := range suite.EntryKeys() {
		if len(examples) == 0 || !strings.Contains(manual, "`"+key+"`") {
			t.Errorf("the manual lacks examples, or the key %s", key)
		}
	}
}

func TestNightlyHasEveryRecipe(t *testing.T) {
	must(loader().Load("smoke"))(t)
	nightly := choose(t, must(loader().Load("nightly"))(t), suite.Selection{})
	for _, w := range workloads.Builtin() {
		has := func(backend string, failing bool) bool {
			return slices.ContainsFunc(nightly.Cases, func(c history.Case) bool {
				return c.Recipe == w.Name && c.Backend == backend && failing == (len(c.Expect) > 0)
			})
		}
		flawed := strings.HasPrefix(w.Name, "flawed/") || strings.HasPrefix(w.Name, "peer/") || w.Name == "lock/fast"
		switch {
		case strings.HasPrefix(w.Name, "external/"):
		case !has("sim", flawed):
			t.Errorf("add %s to builtin/nightly.yaml", w.Name)
		case !flawed && !w.Documents && !has("docker", false):
			t.Errorf("add %s to the container runs of builtin/nightly.yaml", w.Name)
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add(everyKey)
	for _, m := range mistakes() {
		f.Add(m.file())
	}
	f.Fuzz(func(t *testing.T, text string) {
		if d, err := suite.LoadText(loader(), text); err == nil {
			choose(t, d, suite.Selection{})
		}
	})
}
