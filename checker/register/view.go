package register

import (
	"errors"
	"io"
	"slices"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// View is Options.View for a register that starts empty.
func View(w io.Writer, h *history.History, violations []history.Violation) error {
	return Options{}.View(w, h, violations)
}

// View writes Porcupine's page for one key: around the first violation of
// linearizability, or else from the start. A history with no violation is drawn
// with the model that allows stale reads, and any other as linearizable.
func (o Options) View(w io.Writer, h *history.History, violations []history.Violation) error {
	keys := checker.ByKey(h, Operations()...)
	if len(keys) == 0 {
		return errors.New("the history has no register operations to draw")
	}
	key, event := 0, 0
	if i := slices.IndexFunc(violations, func(v history.Violation) bool { return v.Property == history.Linearizable && len(v.Events) > 0 }); i >= 0 {
		events := violations[i].Events
		event = events[len(events)-1]
		key = max(0, slices.IndexFunc(keys, func(ops []checker.Operation) bool {
			return h.Events[ops[0].Invoke].Key == h.Events[events[0]].Key
		}))
	}
	r, err := newRegister(h, keys[key], o, true)
	if err != nil {
		return err
	}
	if c, decided := r.directly(); decided && c == nil && event == 0 {
		return checker.ViewAround(w, r.staleModel(r.likeliestBase()), r.calls, event)
	}
	return checker.ViewAround(w, r.model(), r.calls, event)
}

// likeliestBase returns the version that the register most likely started with.
func (r *register) likeliestBase() int64 {
	if r.options.InitialVersion != nil || !r.versioned {
		return r.bases()[0]
	}
	order, _ := r.orderByVersions()
	writes := int64(0)
	for _, i := range order {
		if r.calls[i].Op.writes {
			writes++
		}
		if r.calls[i].Op.versioned {
			return r.calls[i].Op.version - writes
		}
	}
	return r.bases()[0]
}
