// Package workloads drives recipes: each workload exercises one, records what
// it was told, and names the promises on which the run is judged. A workload
// knows nothing of backends or of faults.
//
// To stay deterministic in simulation, a workload draws only from its process's
// Rand, waits only with Sleep, and never lets the order of a map or of two
// goroutines woken together decide anything.
package workloads

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/suggest"
)

// Workload exercises one recipe.
type Workload struct {
	// Name is the recipe's, such as "lock/fast"; Summary says how it works.
	Name, Summary string
	// Promises decide the verdict. Measured properties are only shown, unless
	// the run requires them.
	Promises, Measured []history.Property
	// Check decides those properties, except progress, which every run is
	// checked for.
	Check checker.Func
	// View writes Porcupine's page for a bounded part of the history, around
	// the first violation if there is one. It may be nil.
	View func(w io.Writer, h *history.History, violations []history.Violation) error
	// Script returns the actors of one run. State that they share lives in its
	// closure.
	Script func(stage *Stage) Script
	// Grace lengthens the healed phase's bound. It may be nil.
	Grace func(history.Options) time.Duration
	// Documents says that the recipe talks to the document store.
	Documents bool
	// RealTime says that the clients cannot live under a virtual clock.
	RealTime bool
	// Driven says that the clients are processes, started with Options.Driver.
	Driven bool
}

// Script is what happens in a run. An error from any part of it is a failure of
// the harness, not a verdict on the recipe.
type Script struct {
	// Setup, if set, runs before the clients and the faults start. Its client
	// is never faulted, and its operations are recorded as process 0.
	Setup func(ctx context.Context, admin *Client) error
	// Client is the life of one instance of a client: it connects, and calls
	// Repeat. Its context ends when the instance crashes or the run is over;
	// it must then return, leaving no goroutine behind.
	Client func(ctx context.Context, c *Client) error
	// Ready, if set, returns when the instances that have been started are up.
	// The faults wait for it, and so does the healed phase.
	Ready func(ctx context.Context) error
	// Finish, if set, runs when every client is done or the bound has passed,
	// with the clients still connected. It records the final state, and may
	// wait for it to settle: see Stage.Await.
	Finish func(ctx context.Context, admin *Client) error
}

// Accepts reports what keeps the workload from running with these options.
func (w *Workload) Accepts(o history.Options) error {
	switch {
	case w.Driven && strings.TrimSpace(o.Driver) == "":
		return fmt.Errorf("%s needs a driver, the command to start for each client: give --driver 'COMMAND' (see docs/drivers.md)", w.Name)
	case !w.Driven && o.Driver != "":
		return fmt.Errorf("%s starts no driver: leave it out, or run an external recipe such as external/lock", w.Name)
	}
	_, err := w.Required(o.Require)
	return err
}

// Required returns the promises of a run that also requires some properties.
// Only those that the workload measures can be required.
func (w *Workload) Required(require []history.Property) ([]history.Property, error) {
	promises, known := slices.Clone(w.Promises), slices.Concat(w.Promises, w.Measured, []history.Property{history.Progress})
	for _, p := range require {
		if p = history.Property(strings.ToLower(strings.TrimSpace(string(p)))); !slices.Contains(known, p) {
			return nil, fmt.Errorf("%s does not measure that: %w", w.Name, suggest.Unknown("property", p, known))
		}
		if !slices.Contains(promises, p) {
			promises = append(promises, p)
		}
	}
	return promises, nil
}

// Bound is how long the healed phase may last before progress is broken. It
// allows for an election, a few reconnections, the expiry of every session that
// a crash left behind, and a turn for each client.
func (w *Workload) Bound(o history.Options) time.Duration {
	bound := 5*o.SessionTimeout.D() + 5*time.Second + time.Duration(o.Clients)*time.Second
	if w.Grace != nil {
		bound += w.Grace(o)
	}
	return bound
}
