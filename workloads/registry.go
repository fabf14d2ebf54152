package workloads

import (
	"context"
	"errors"
	"sync"
	"time"
)

// serviceRegistry stands for a deployment's registry: an instance is in it until
// its heartbeats have been missing for the TTL. Each client reaches it over a
// link of its own, which faults cut apart from ZooKeeper's.
type serviceRegistry struct {
	mu    sync.Mutex
	beats map[string]time.Duration
}

// heartbeatsPerTTL leaves an instance at least nine tenths of the TTL.
const heartbeatsPerTTL = 10

// register puts the instance in the registry, and keeps up its heartbeats for as
// long as it runs and reaches it.
func (c *Client) register() registration {
	r := &c.stage.registry
	beat := func() {
		if c.cutOff.Load() > 0 {
			return
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.beats == nil {
			r.beats = map[string]time.Duration{}
		}
		r.beats[c.Name()] = c.stage.Now()
	}
	c.WhileAlive(beat)
	heart, interval := c.NewProcess(), c.stage.Options.RegistryTTL.D()/heartbeatsPerTTL
	c.stage.spawn(func() error {
		for heart.Sleep(heart.Between(interval*9/10, interval)) {
			c.WhileAlive(beat)
		}
		return nil
	})
	return registration{c}
}

// registration is one instance's view of the registry: a lock.Registry.
type registration struct{ c *Client }

func (r registration) Instance() string { return r.c.Name() }

func (r registration) Alive(_ context.Context, instance string) (bool, error) {
	if r.c.cutOff.Load() > 0 || r.c.link.Paused() {
		return false, errors.New("the service registry is out of reach")
	}
	stage := r.c.stage
	stage.registry.mu.Lock()
	defer stage.registry.mu.Unlock()
	last, known := stage.registry.beats[instance]
	return known && stage.Now()-last < stage.Options.RegistryTTL.D(), nil
}
