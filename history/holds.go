package history

// Hold is one stretch for which a process held a lock. Its numbers are indexes
// into the history's events.
type Hold struct {
	Invoke, Grant int
	// End is the release's invocation or the crash; len(Events) if neither came.
	End    int
	Shared bool
}

// Holds returns every hold, in the order granted. A nested acquire extends the
// hold that it is nested in.
func (h *History) Holds() []Hold {
	type slot struct {
		process Process
		key     string
		shared  bool
	}
	type open struct{ hold, depth int }
	var holds []Hold
	invoked, held := map[Process]int{}, map[slot]open{}
	for i := range h.Events {
		e := &h.Events[i]
		if e.Is(Nemesis, FaultCrash) && e.Value != FaultStop {
			for s, o := range held {
				if h.Events[holds[o.hold].Grant].Client == e.Client {
					holds[o.hold].End = i
					delete(held, s)
				}
			}
		}
		if !e.Process.IsClient() {
			continue
		}
		s := slot{e.Process, e.Key, e.F == OpAcquireShared || e.F == OpReleaseShared}
		switch e.F {
		case OpAcquire, OpAcquireShared:
			switch e.Type {
			case Invoke:
				invoked[e.Process] = i
			case OK:
				o, nested := held[s]
				if !nested {
					o.hold = len(holds)
					holds = append(holds, Hold{Invoke: invoked[e.Process], Grant: i, End: len(h.Events), Shared: s.shared})
				}
				held[s] = open{o.hold, o.depth + 1}
			}
		case OpRelease, OpReleaseShared:
			if o, ok := held[s]; ok && e.Type == Invoke {
				held[s] = open{o.hold, o.depth - 1}
				if o.depth == 1 {
					holds[o.hold].End = i
					delete(held, s)
				}
			}
		}
	}
	return holds
}
