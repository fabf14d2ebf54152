package harness

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/zkhavoc/zkhavoc/history"
)

// Station makes one run at a time, and may keep things warm between them.
type Station interface {
	Runner
	io.Closer
}

// Pool makes any number of runs at once, each on a station of its own. It opens
// a station only when all that it has are busy.
type Pool struct {
	Open func() Station

	mu   sync.Mutex
	idle []Station
}

// Run implements Runner.
func (p *Pool) Run(ctx context.Context, job Job) history.Result {
	station := p.take()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.idle = append(p.idle, station)
	}()
	return station.Run(ctx, job)
}

func (p *Pool) take() Station {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return p.Open()
	}
	station := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return station
}

// Close closes the stations. No run may be under way.
func (p *Pool) Close() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, station := range p.idle {
		err = errors.Join(err, station.Close())
	}
	p.idle = nil
	return err
}
