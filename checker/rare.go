package checker

import "github.com/zkhavoc/zkhavoc/history"

// FaultOnHolder is the state of a run in which a fault struck during guarded work.
const FaultOnHolder = "fault on a holder"

// RareStates is a Func that finds no violation. It notes the delicate situations
// that any recipe can get into, so that a sweep can show what its passes are worth.
func RareStates(h *history.History, f *Findings) {
	moments := map[string]string{
		"after-create":  "fault just after a create",
		"before-delete": "fault during a delete", "after-delete": "fault during a delete",
		"after-watch": "fault just after a watch was set",
		"holding":     FaultOnHolder,
	}
	sessions, leaders := map[int32]int64{}, 0
	for i := range h.Events {
		switch e := &h.Events[i]; {
		case e.Process.IsClient():
			if e.Type == history.Info {
				f.Reach("operation of unknown outcome")
			}
		case e.Process == history.Nemesis:
			if state, ok := moments[e.Path]; ok {
				f.Reach(state)
			}
			if e.F == history.FaultCrash {
				delete(sessions, e.Client)
			}
		case e.Is(history.Observer, history.FactLeader):
			if leaders++; leaders > 1 {
				f.Reach("new election")
			}
		case e.Is(history.Wire, history.FactSession):
			if last, had := sessions[e.Client]; had && last == e.Session {
				f.Reach("session survived a reconnection")
			} else if had && e.Client != 0 {
				f.Reach("new session after expiry")
			}
			sessions[e.Client] = e.Session
		}
	}
}
