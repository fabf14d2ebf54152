package znode

import (
	"time"

	"github.com/zkhavoc/zkhavoc/internal/wire"
)

// Txn is what a request comes to. A refused request is one too, with no changes.
type Txn struct {
	Zxid    int64
	Session int64
	// Time is in Unix milliseconds.
	Time int64
	// Timeout is that of the session that an OpCreateSession opens.
	Timeout time.Duration
	Op      wire.Op
	// Code is the outcome; for a multi, that of the part numbered Failed.
	Code   wire.Code
	Failed int
	// Changes has one entry for each part that is no check, or for each
	// ephemeral node of a session that closes.
	Changes []Change
	// one saves most transactions an allocation.
	one [1]Change
}

// Change is what happens to one node.
type Change struct {
	// Event is what watchers are told. Other changes have no positive Event.
	Event wire.EventType
	Path  string
	// Node is its new state, or its last if it was deleted.
	Node *Node
	// Parent is the parent's new state after a create or delete.
	Parent *Node
}

const (
	newACL wire.EventType = -iota
	presetCounter
)

func (t *Txn) add(c Change) {
	if t.Changes == nil {
		t.Changes = t.one[:0]
	}
	t.Changes = append(t.Changes, c)
}
