package cluster

// Fact is something that the ensemble committed.
type Fact struct {
	Kind FactKind
	// Zxid is the transaction's. The parts of a multi share one.
	Zxid int64
	// Session asked for the change, or is the one that ended.
	Session int64
	// Path is the node's full name, with its sequence suffix.
	Path      string
	Ephemeral bool
	// Version is the node's data version after Updated.
	Version int32
	// Server is the leader after Elected.
	Server int
}

// FactKind is what a Fact tells of.
type FactKind uint8

// The kinds of fact. Refused requests and failed multis yield none.
const (
	Created FactKind = iota
	// Deleted is not reported for nodes that vanish with their session.
	Deleted
	Updated
	// SessionEnded covers both expiry and closing.
	SessionEnded
	// Elected is reported first of all, and then for each new epoch.
	Elected
	// Missed says that transactions before this point could not be observed.
	Missed
)
