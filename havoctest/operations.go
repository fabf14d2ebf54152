package havoctest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"

	"github.com/anishathalye/porcupine"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// Operations is a workload of your own, whose operations take an In and give an
// Out. Both go into the history as JSON, so their fields must be exported. It
// promises progress; linearizable, if it has a Model; and invariant, if it has one.
type Operations[In, Out any] struct {
	// Setup, if set, prepares the tree before the clients and the faults start.
	Setup func(ctx context.Context, c *Client) error
	// Open is as in Lock.
	Open func(ctx context.Context, c *Client) (Object[In, Out], error)
	// Draw chooses the next operation, using no other source of chance.
	Draw func(r *rand.Rand) In
	// Last are done in turn when the clients have finished, by one more that has
	// suffered no fault: a final read, say. Their errors are retried.
	Last []In

	// Model is given an In and an Out. If the outcome is unknown, the output is
	// nil, and Step should return the state as if the operation had happened.
	Model porcupine.Model
	// Invariant judges a whole run's calls, in the order invoked.
	Invariant func(calls []Call[In, Out]) error
}

// Object is one instance's handle on what is tested. It gets one call at a time.
type Object[In, Out any] struct {
	// Do does an operation. After an error the outcome is unknown, unless the
	// error wraps ErrNotApplied. An answer such as "no" is an Out, not an error.
	Do func(ctx context.Context, in In) (Out, error)
	// Close is optional, as in Locker.
	Close func()
}

// ErrNotApplied marks the error of an operation that certainly had no effect.
var ErrNotApplied = errors.New("not applied")

// Invariant is the property that Operations.Invariant decides.
const Invariant history.Property = "invariant"

// opDo is the F of every operation.
const opDo = "do"

func (o Operations[In, Out]) workload(name string) (*workloads.Workload, error) {
	w := &workloads.Workload{Name: name, Summary: "a user's operations", Check: o.check, Script: o.script}
	if o.modelled() {
		w.Promises = append(w.Promises, history.Linearizable)
	}
	if o.Invariant != nil {
		w.Promises = append(w.Promises, Invariant)
	}
	switch {
	case o.Open == nil:
		return nil, errNoOpen
	case o.Draw == nil:
		return nil, errors.New("the Operations have no Draw function")
	case len(w.Promises) == 0 || o.modelled() != (o.Model.Init != nil):
		return nil, errors.New("the Operations need an Invariant, or a Model with Init and Step")
	case o.Model.Partition == nil && o.Model.PartitionEvent != nil:
		return nil, errors.New("the Model has only PartitionEvent: give it a Partition")
	}
	w.Promises = append(w.Promises, history.Progress)
	return w, nil
}

func (o Operations[In, Out]) script(stage *workloads.Stage) workloads.Script {
	return workloads.Script{
		Setup: func(ctx context.Context, admin *workloads.Client) error {
			if o.Setup == nil {
				return nil
			}
			return o.Setup(ctx, &Client{Name: admin.Name(), inner: admin})
		},
		Client: func(ctx context.Context, c *workloads.Client) error {
			return o.with(ctx, c, func(object Object[In, Out]) error {
				c.Repeat(0, workloads.Bursts(func(ctx context.Context, p *workloads.Process) bool {
					return object.record(ctx, stage, p, o.Draw(p.Rand)) == nil
				}))
				return nil
			})
		},
		Finish: func(ctx context.Context, admin *workloads.Client) error {
			// Without all clients done the run has failed, and these could hang too.
			if len(o.Last) == 0 || !stage.AllDone() {
				return nil
			}
			return o.with(ctx, admin, func(object Object[In, Out]) (err error) {
				for i := 0; i < len(o.Last) && err == nil; i++ {
					stage.Await(func() bool {
						err = object.record(ctx, stage, admin.Process, o.Last[i])
						return err == nil
					})
				}
				return err
			})
		},
	}
}

func (o Operations[In, Out]) with(ctx context.Context, c *workloads.Client, use func(Object[In, Out]) error) error {
	object, err := open(ctx, c, o.Open)
	if err != nil {
		return err
	}
	defer closer(object.Close).Close()
	if object.Do == nil {
		return errors.New("an Object needs Do")
	}
	return use(object)
}

// record does one operation, and returns its error.
func (o Object[In, Out]) record(ctx context.Context, stage *workloads.Stage, p *workloads.Process, in In) error {
	p.Invoke(opDo, "", encode(stage, in))
	out, err := o.Do(ctx, in)
	switch {
	case err == nil:
		p.OK(encode(stage, out))
	case errors.Is(err, ErrNotApplied):
		p.Fail(err)
	default:
		p.Info(err)
	}
	return err
}

// encode ends the run if a checker would not get back what was meant.
func encode[T any](stage *workloads.Stage, v T) history.Value {
	var value history.Value
	text, err := json.Marshal(v)
	if err == nil {
		value, err = history.ParseValue(string(text))
	}
	if err != nil {
		stage.Abort(fmt.Errorf("%T cannot go into a history: %w", v, err))
	} else if back := decode[T](value); !reflect.DeepEqual(v, back) {
		stage.Abort(fmt.Errorf("%#v comes back from JSON as %#v: export its fields, and give them concrete types", v, back))
	}
	return value
}

func decode[T any](value history.Value) (v T) {
	_ = json.Unmarshal([]byte(value.String()), &v) // Encode compares what came of it.
	return v
}
