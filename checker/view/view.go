// Package view checks readers that keep a copy of something in ZooKeeper: that
// they show only what was written, never go back, and in the end catch up.
//
// It asks nothing of a reader but values. Each value is written at most once, and
// an acknowledged write has a Version that orders it among all those to its key.
// A write of unknown outcome is given the widest range of versions that the rest
// of the history allows.
package view

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/zkhavoc/zkhavoc/history"
)

// The operations.
const (
	// Write has the new Value on its invocation, and a Version on its OK.
	Write = "write"
	// Delete has a Version on its OK.
	Delete = "delete"
	// View has what a reader shows on its OK. Its Key names the reader, which
	// makes one call at a time; a restarted client is a new reader.
	View = "view"
)

// The facts, of the Harness.
const (
	// FactTruth has the state that ZooKeeper holds as its Value. It is recorded
	// when writing has stopped, and again if the state changes all the same.
	FactTruth = "truth"
	// FactSettled ends the wait for the readers to show that state.
	FactSettled = "settled"
)

// Object returns the JSON object of a set of named strings.
func Object(fields map[string]string) history.Value {
	b := []byte{'{'}
	for i, name := range slices.Sorted(maps.Keys(fields)) {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(append(append(b, history.Text(name)...), ':'), history.Text(fields[name])...)
	}
	return history.Value(append(b, '}'))
}

// Fields returns the strings of an Object by name, if v is one.
func Fields(v history.Value) (fields map[string]string, ok bool) {
	if !strings.HasPrefix(string(v), "{") {
		return nil, false
	}
	err := json.Unmarshal([]byte(v), &fields)
	return fields, err == nil
}

// show is v for an explanation.
func show(v history.Value) string {
	const limit = 160
	if v == history.Null {
		return "no node"
	}
	if len(v) > limit {
		return strings.ToValidUTF8(string(v[:limit]), "") + "…"
	}
	return string(v)
}
