// Package history holds what a run leaves behind: its events, its result and
// their file formats. Checkers and reports are pure functions of these values,
// so a saved history can be judged again by any later release.
package history

import (
	"strconv"
	"time"
)

// History is the events of one run, in the order observed.
type History struct {
	// Header is nil for histories that other tools wrote.
	Header *Header
	Events []Event
	// CutOff is the line at which the file that was read breaks off, or 0 if the
	// file was whole. Events holds everything before the break.
	CutOff int
}

// Header is the optional first line of a history file.
type Header struct {
	Format  int     `json:"zkhavoc"`
	Recipe  string  `json:"recipe"`
	Backend string  `json:"backend"`
	Seed    uint64  `json:"seed"`
	Options Options `json:"options"`
	// Faults counts the faults in the plan.
	Faults int `json:"faults"`
}

// Process is a sequential actor. Clients' processes are zero or more; the
// negative ones record facts rather than operations.
type Process int64

// The processes that record facts. Their events have type Info and stand alone.
const (
	// Nemesis records faults when they really take effect.
	Nemesis Process = -1 - iota
	// Wire records what the link filter saw pass on a client's connections.
	Wire
	// Observer records the ensemble's committed transactions, in zxid order.
	Observer
	// Harness records the phases of the run and the workload's remarks.
	Harness
)

var processNames = [...]string{"nemesis", "wire", "observer", "harness"}

// IsClient reports whether p performs operations.
func (p Process) IsClient() bool { return p >= 0 }

func (p Process) String() string {
	if p < 0 && p >= Harness {
		return processNames[-1-p]
	}
	return strconv.FormatInt(int64(p), 10)
}

// Type says whether an event begins an operation, or how it ended.
type Type uint8

// The event types, in Jepsen's vocabulary.
const (
	Invoke Type = iota
	// OK means that the operation happened.
	OK
	// Fail means that it certainly did not.
	Fail
	// Info means that it may take effect at any later time, or never.
	Info
)

func (t Type) String() string { return [...]string{"invoke", "ok", "fail", "info"}[t] }

// Event is one line of a history.
type Event struct {
	Process Process
	Type    Type
	// HasVersion tells version 0 from no version.
	HasVersion bool
	// OnServers marks a fault that struck servers. Its Client, if it has one, is
	// only the one whose server was chosen.
	OnServers bool
	// Client is the client concerned, from 1, or 0 for none. Several processes
	// share a client when they share its connection. Files leave it out where
	// it equals the process.
	Client int32
	// Line is the line of the file that the event was read from, or 0.
	Line int32

	F     string
	Key   string
	Value Value
	// Time counts from the start of the run. The order of events, not their
	// time, says what came first.
	Time    time.Duration
	Version int64
	// Session is, on a completion, the session of the client's latest reply.
	Session int64
	// Zxid is, on a completion, the highest zxid that the client had seen.
	Zxid int64
	Path string
	// Note is stored as "error" on an operation and as "note" on a fact.
	Note string
}

// Is reports whether e is the fact f of process p.
func (e *Event) Is(p Process, f string) bool { return e.Process == p && e.F == f }
