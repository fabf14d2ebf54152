package worker

import (
	"context"
	"errors"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/sim"
)

// Forgiving is a simulator that lets a run leave goroutines behind. Sound code
// does that when it retries for ever, counting on its process to end some day.
type Forgiving struct {
	cluster.Backend
	leaks int
}

// Run implements cluster.Backend.
func (f *Forgiving) Run(ctx context.Context, cfg cluster.Config, body func(context.Context, cluster.Cluster) error) error {
	err := f.Backend.Run(ctx, cfg, body)
	all, joined := err.(interface{ Unwrap() []error })
	if !joined {
		return err
	}
	var rest []error
	for _, err := range all.Unwrap() {
		if errors.Is(err, sim.ErrLeftBehind) {
			f.leaks++
		} else {
			rest = append(rest, err)
		}
	}
	return errors.Join(rest...)
}
