package checker

// Effort says how a linearizability checker goes to work. The zero Effort is
// the usual one.
type Effort struct {
	// PorcupineAlone turns off every shortcut: each key's operations go to
	// Porcupine in one piece. It is a second opinion, and a slow one.
	PorcupineAlone bool
	// Budget bounds the search of each key.
	Budget Budget
}

// mostAlone is the largest default budget for Porcupine alone: about 2.5 GB.
const mostAlone = 8 * DefaultBudget

// Consult searches for an order of the calls, as the effort says.
func Consult[S, Op any](effort Effort, model Model[S, Op], calls []Call[Op]) Outcome {
	if !effort.PorcupineAlone {
		return Decide(model, calls, effort.Budget)
	}
	if effort.Budget == 0 {
		// In one piece, even a history with no surprises costs the square of its length.
		effort.Budget = min(mostAlone, DefaultBudget+2*Budget(len(calls))*positionCost(len(calls)))
	}
	return Search(model, calls, effort.Budget)
}
