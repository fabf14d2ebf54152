package history

// Facts of the Observer. They are in zxid order, but may trail the clients'
// events by any amount: reason about them by Zxid, never by position or time.
// The parts of a transaction share its zxid. Session is the one that asked.
const (
	// FactCreate has a Path, and the Value Ephemeral if the node is.
	FactCreate = "create"
	// FactDelete has a Path. Nodes that vanish with their session get none.
	FactDelete = "delete"
	// FactSet has a Path and the node's new Version.
	FactSet = "set"
	// FactSessionEnd says that Session expired or was closed.
	FactSessionEnd = "session-end"
	// FactLeader has the new leader's number as its Value.
	FactLeader = "leader"
	// FactGap says that transactions were missed, so the facts are incomplete.
	FactGap = "gap"
)

// Facts of the Wire, each with a Client, in step with that client's events.
const (
	// FactSession says that a server, whose number is the Value, accepted Session.
	FactSession = "session"
	// FactList says that Session got its first listing of the children of Path.
	FactList = "list"
	// FactNotice says that the last thing the client heard, before the
	// completion that follows, was that Path had been deleted.
	FactNotice = "notice"
)

// Facts of the Harness. Workloads add their own.
const (
	// FactHeal begins the healed phase. Its Value is the bound in nanoseconds.
	FactHeal = "heal"
	// FactDone says that Client finished work that it began in the healed phase.
	FactDone = "done"
	// FactEnd closes a complete run, while the clients are still connected.
	FactEnd = "end"
	// FactStock has the guarded resource's final count of sales as its Value.
	FactStock = "stock"
)

// Values of facts. A Nemesis event has the fault's kind as F, its number in the
// plan as Key, a Client if it has one, a Note in words, the moment it was aimed
// at as Path, and one of the first three as its Value.
const (
	FaultStart Value = `"start"`
	FaultStop  Value = `"stop"`
	// FaultOnce marks a fault that has no duration.
	FaultOnce Value = `"once"`

	Ephemeral Value = `"ephemeral"`
	// SawLoss is the Value of a release made because the loss signal was seen.
	SawLoss Value = `"lost"`
)

// FaultCrash is the one fault that checkers must know: its start ends
// everything that the client held.
const FaultCrash = "crash"

// Operations of lock workloads. A grant is the OK of an acquire; its Value is
// the fencing token, if any, and its Path the node behind it, if the recipe
// says. The hold ends when the matching release is invoked.
const (
	OpAcquire       = "acquire"
	OpRelease       = "release"
	OpAcquireShared = "acquire-shared"
	OpReleaseShared = "release-shared"
	// OpSell reads the stock, works, and writes it back. Its OK has the ticket.
	OpSell = "sell"
)

// Sequential reports whether a path ends in the ten digits of a sequence suffix.
// A committed transaction no longer says whether its create asked for one.
func Sequential(path string) bool {
	if len(path) < 10 {
		return false
	}
	for _, c := range []byte(path[len(path)-10:]) {
		if c < '0' || c > '9' {
			return false
		}
	}
	return true
}
