package checker

// Verify reports whether order, a list of indexes into calls, shows that they
// are linearizable: it holds every call that returned, none twice, none before
// one that returned before it was invoked, and the model accepts it. Checkers
// that work out an order directly pass a history only after Verify does, so a
// mistake in their reasoning cannot become a false pass.
//
// A call for which early is true may take effect before it was invoked, as a
// stale read does. Early may be nil.
func Verify[S, Op any](model Model[S, Op], calls []Call[Op], order []int32, early func(Op) bool) bool {
	state, latest := model.complete().Init(), -1
	placed := make([]bool, len(calls))
	for _, i := range order {
		c := &calls[i]
		if early == nil || !early(c.Op) {
			latest = max(latest, c.Invoke)
		}
		var ok bool
		if state, ok = model.Step(state, c.Op); !ok || placed[i] || c.Return < latest {
			return false
		}
		placed[i] = true
	}
	for i := range calls {
		if !placed[i] && calls[i].Return != Never {
			return false
		}
	}
	return true
}
