package havoctest

import (
	"context"
	"errors"

	"github.com/zkhavoc/zkhavoc/workloads"
)

// IDs is a generator of IDs. It promises unique and progress.
type IDs struct {
	// Open is as in Lock.
	Open func(ctx context.Context, c *Client) (Generator, error)
	// Ordered also promises that an ID asked for after another was returned is larger.
	Ordered bool
	// Deadlines says that Next gives up when its context ends.
	Deadlines bool
}

// Generator is one instance's source of IDs. It gets one call at a time.
type Generator struct {
	// Next returns an ID, or an error if it hands out none.
	Next func(ctx context.Context) (int64, error)
	// Close is optional, as in Locker.
	Close func()
}

func (r IDs) workload(name string) (*workloads.Workload, error) {
	if r.Open == nil {
		return nil, errNoOpen
	}
	return workloads.IDRecipe{
		Name: name, Summary: "a user's generator of IDs", Ordered: r.Ordered, Deadlines: r.Deadlines,
		Open: func(ctx context.Context, c *workloads.Client) (workloads.IDGenerator, error) {
			g, err := open(ctx, c, r.Open)
			if err == nil && g.Next == nil {
				err = errors.New("a Generator needs Next")
			}
			return generator{g.Next, g.Close}, err
		},
	}.Workload(), nil
}

type generator struct {
	next func(context.Context) (int64, error)
	closer
}

func (g generator) Next(ctx context.Context) (int64, error) { return g.next(ctx) }
