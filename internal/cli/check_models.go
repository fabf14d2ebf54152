package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/checker/ids"
	"github.com/zkhavoc/zkhavoc/checker/mutex"
	"github.com/zkhavoc/zkhavoc/checker/register"
	"github.com/zkhavoc/zkhavoc/history"
)

// checkModel is a choice of check --model.
type checkModel struct {
	name       string
	operations []string
	check      checker.Func
	// validate finds the values that make no sense to the model, for which check
	// raises a doubt. It may be nil.
	validate func(*history.History) error
	register bool
}

func checkModels(o register.Options) []checkModel {
	return []checkModel{
		{"register", register.Operations(), register.Linearizable(o), register.Validate, true},
		{"zk-register", register.Operations(), register.ZooKeeper(o), register.Validate, true},
		{"mutex", []string{history.OpAcquire, history.OpRelease}, mutex.Linearizable, nil, false},
		{"unique-ids", []string{ids.Generate}, ids.Unique, ids.Validate, false},
	}
}

func checkModelNames() (names []string) {
	for _, m := range checkModels(register.Options{}) {
		names = append(names, m.name)
	}
	return names
}

func findCheckModel(name string, o register.Options) (*checkModel, error) {
	i := slices.Index(checkModelNames(), name)
	if i < 0 {
		return nil, fmt.Errorf("unknown --model %q; choose one of %s", name, strings.Join(checkModelNames(), ", "))
	}
	return &checkModels(o)[i], nil
}

// admit readies h for the model, or says why a verdict on it would mean nothing.
// It returns the counts of the operations that the model will ignore.
func (m *checkModel) admit(h *history.History, independent bool) (ignored map[string]int, err error) {
	ignored = map[string]int{}
	known, first := 0, &h.Events[0]
	for i := range h.Events {
		switch e := &h.Events[i]; {
		case e.Type != history.Invoke || !e.Process.IsClient():
		case slices.Contains(m.operations, e.F):
			known++
		case slices.Contains(m.operations, strings.ToLower(strings.Trim(e.F, ": "))):
			return nil, e.Errorf("the operation %q must be spelled %q", e.F, strings.ToLower(strings.Trim(e.F, ": ")))
		default:
			if len(ignored) == 0 {
				first = e
			}
			ignored[e.F]++
		}
	}
	if known == 0 {
		return nil, first.Errorf("no operation that the %s model knows (%s); the clients' operations are: %s",
			m.name, strings.Join(m.operations, ", "), tally(ignored))
	}
	if independent {
		return ignored, h.SplitTuples(m.operations)
	}
	return ignored, m.refuseTuples(h)
}

// refuseTuples recognizes Jepsen's independent keys by the [key null] with which
// an operation that takes no argument is invoked. To check them as one object
// would raise a false alarm.
func (m *checkModel) refuseTuples(h *history.History) error {
	for i := range h.Events {
		e := &h.Events[i]
		if e.Type != history.Invoke || e.F == register.Write || e.F == register.CAS || !slices.Contains(m.operations, e.F) {
			continue
		}
		if pair, _ := e.Value.List(); len(pair) == 2 && pair[1] == history.Null {
			return e.Errorf("the %s is invoked with %s, which looks like a [key value] pair; add --independent", e.F, e.Value.Brief())
		}
		break
	}
	return nil
}

// tally lists the first few counts, as in `3 "add", 1 "view"`.
func tally(counts map[string]int) string {
	const most = 8
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		if len(parts) == most {
			return strings.Join(parts, ", ") + " and others"
		}
		parts = append(parts, fmt.Sprintf("%d %s", counts[name], history.Text(name).Brief()))
	}
	if len(parts) == 0 {
		return "none"
	}
	return strings.Join(parts, ", ")
}
