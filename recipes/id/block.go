package id

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/counter"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// DefaultBlockSize is the size of a Block that names none.
const DefaultBlockSize = 1000

// Block hands out IDs from ranges that it reserves on a shared counter, so it
// needs ZooKeeper only when a range runs out. What is left of the range when the
// process ends is never used. It is safe for concurrent use.
type Block struct {
	reserved *counter.Counter
	size     int64
	// reserving is a lock that can be waited for with a context.
	reserving chan struct{}

	mu        sync.Mutex
	next, end int64
}

// NewBlock returns a generator that reserves size IDs at a time, or
// DefaultBlockSize if size is not positive. The node at path holds the first ID
// that nobody has reserved. Generators that share it may differ in size.
func NewBlock(s *session.Session, path string, size int64) *Block {
	if size <= 0 {
		size = DefaultBlockSize
	}
	return &Block{reserved: counter.New(s, path), size: size, reserving: make(chan struct{}, 1)}
}

// Next returns an ID, larger than any that this Block returned before.
func (g *Block) Next(ctx context.Context) (int64, error) {
	if id, ok := g.take(); ok {
		return id, nil
	}
	select {
	case g.reserving <- struct{}{}:
		defer func() { <-g.reserving }()
	case <-ctx.Done():
		return 0, fmt.Errorf("reserve IDs: %w", ctx.Err())
	}
	for {
		if id, ok := g.take(); ok {
			return id, nil
		}
		if err := g.reserve(ctx); err != nil {
			return 0, fmt.Errorf("reserve IDs: %w", err)
		}
	}
}

func (g *Block) take() (int64, bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.next == g.end {
		return 0, false
	}
	g.next++
	return g.next - 1, true
}

// reserve gets a new range, or returns nil without one if it is worth asking again.
func (g *Block) reserve(ctx context.Context) error {
	end, err := g.reserved.Add(ctx, g.size)
	switch {
	case errors.Is(err, counter.ErrOverflow):
		return fmt.Errorf("%w: %w", ErrExhausted, err)
	case session.OutcomeUnknown(err) && errors.Is(err, zk.ErrBadVersion):
		return nil // a range that may be ours, or another's, is only a gap
	case err != nil:
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.next, g.end = end-g.size, end
	return nil
}
