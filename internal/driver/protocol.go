// Package driver runs a user's program as a client: it starts the process, speaks
// the protocol of docs/drivers.md with it, and relays its connections.
//
// A driver that exits or breaks the protocol is reported with its standard error.
// Neither it nor any process of its group outlives the harness, however that ends.
package driver

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// Protocol is the version that Hello announces.
const Protocol = 1

// The requests that are not operations of a history.
const (
	Hello = "hello"
	Open  = "open"
)

// Request is one line to a driver.
type Request struct {
	Op string `json:"op"`
	// Protocol and Recipe come with Hello.
	Protocol int    `json:"protocol,omitempty"`
	Recipe   string `json:"recipe,omitempty"`
	// The rest comes with Open.
	Servers          string   `json:"servers,omitempty"`
	SessionTimeoutMS int64    `json:"session_timeout_ms,omitempty"`
	Name             string   `json:"name,omitempty"`
	Path             string   `json:"path,omitempty"`
	Keys             []string `json:"keys,omitempty"`
}

// Reply is one line from a driver.
type Reply struct {
	OK bool `json:"ok"`
	// Error is why the operation failed. It may be empty.
	Error *string `json:"error"`
	// Event marks a line that answers no request.
	Event string `json:"event"`

	// Downgrade and Keys answer Hello.
	Downgrade bool     `json:"downgrade"`
	Keys      []string `json:"keys"`

	Token  int64             `json:"token"`
	Value  *int64            `json:"value"`
	Values map[string]string `json:"values"`
}

// lostEvent says that the grant that is held may be lost.
const lostEvent = "lost"

// Refusal is a driver's answer that an operation failed. The driver is still sound.
type Refusal string

func (r Refusal) Error() string { return string(r) }

func parse(line []byte) (r Reply, err error) {
	decoder := json.NewDecoder(bytes.NewReader(line))
	decoder.DisallowUnknownFields()
	switch err = decoder.Decode(&r); {
	case err != nil:
	case len(bytes.TrimSpace(line[decoder.InputOffset():])) > 0:
		err = errors.New("something follows the object")
	case r.Event == "" && r.OK == (r.Error != nil):
		err = errors.New(`it needs either "ok":true or an "error"`)
	case r.Event != "" && (r.Event != lostEvent || r.OK || r.Error != nil):
		err = fmt.Errorf(`the only event is {"event":%q}`, lostEvent)
	}
	return r, err
}
