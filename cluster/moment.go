package cluster

// Moment is a point in a client's work at which a fault can be aimed. Aiming by
// moment rather than by time is what lets a plan found in simulation strike the
// same way on real servers.
type Moment struct {
	// Ops is what the request does; a transaction may do several things.
	Ops Ops
	// After is false as the request is about to leave, and true as its
	// successful reply is about to reach the client.
	After bool
}

// Ops is a set of kinds of request.
type Ops uint8

// The kinds of request. Writes to the document store count as Create, Set or
// Delete, and its reads as Read.
const (
	Create Ops = 1 << iota
	Delete
	Set
	List
	Read
	// Watch accompanies a List or Read that leaves a watch.
	Watch
	// Holding is no request: the client is in the middle of guarded work.
	Holding

	Write      = Create | Delete | Set
	AnyRequest = Write | List | Read
)

// Blow is what a fault does to the connection on which its moment came.
type Blow uint8

// The blows, each outranking the one before.
const (
	// Spare leaves the connection alone.
	Spare Blow = iota
	// BreakAfter lets the frame through and then breaks the connection.
	BreakAfter
	// Drop loses the frame and breaks the connection.
	Drop
)
