package ensemble

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zkhavoc/zkhavoc/cluster"
)

// errRunOver answers a fault that is begun or undone after its run.
var errRunOver = errors.New("the run is over")

// Hold implements cluster.Cluster.
func (r *run) Hold(_ context.Context, links ...cluster.Link) (cluster.Undo, error) {
	links = slices.Clone(links)
	return r.inflict(func(sign int) error {
		return r.network.adjust(links, func(l *link) { l.holds += sign })
	})
}

// Delay implements cluster.Cluster.
func (r *run) Delay(_ context.Context, by time.Duration, links ...cluster.Link) (cluster.Undo, error) {
	links = slices.Clone(links)
	return r.inflict(func(sign int) error {
		return r.network.adjust(links, func(l *link) { l.setting.Delay += time.Duration(sign) * by })
	})
}

// Reset implements cluster.Cluster. It resets both directions, since a close
// would wait in either that is held.
func (r *run) Reset(_ context.Context, links ...cluster.Link) error {
	var both []cluster.Link
	for _, l := range links {
		if !slices.Contains(both, l) {
			both = append(both, l, cluster.Link{From: l.To, To: l.From})
		}
	}
	_, err := r.inflict(func(int) error {
		return r.network.adjust(both, func(l *link) { l.setting.Resets++ })
	})
	return err
}

// Kill implements cluster.Cluster.
func (r *run) Kill(_ context.Context, servers ...int) (cluster.Undo, error) {
	return r.afflict(servers, 1, 0)
}

// Freeze implements cluster.Cluster.
func (r *run) Freeze(_ context.Context, servers ...int) (cluster.Undo, error) {
	return r.afflict(servers, 0, 1)
}

func (r *run) afflict(ids []int, kills, freezes int) (cluster.Undo, error) {
	var victims []*server
	for _, id := range ids {
		if id < 1 || id > len(r.servers) {
			return nil, fmt.Errorf("this cluster has no %v", cluster.Server(id))
		}
		victims = append(victims, r.servers[id-1])
	}
	return r.inflict(func(sign int) error {
		var all errgroup.Group
		for _, s := range victims {
			all.Go(func() error { return s.adjust(sign*kills, sign*freezes) })
		}
		return all.Wait()
	})
}

// inflict adds a fault by calling add with 1, and returns the Undo that calls it
// with -1. A fault that went only part of the way fails the whole run, whatever
// the caller makes of the error.
func (r *run) inflict(add func(sign int) error) (cluster.Undo, error) {
	try := func(sign int) error {
		r.faulting.RLock()
		defer r.faulting.RUnlock()
		if r.over {
			return errRunOver // The routes' names may be the next run's by now.
		}
		err := add(sign)
		if err != nil {
			r.fail(err)
		}
		return err
	}
	if err := try(1); err != nil {
		return nil, err
	}
	undo := sync.OnceValue(func() error { return try(-1) })
	return func(context.Context) error { return undo() }, nil
}
