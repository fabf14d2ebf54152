package flawed

import (
	"context"
	"errors"
	"time"

	"github.com/zkhavoc/zkhavoc/recipes/document"
	"github.com/zkhavoc/zkhavoc/recipes/internal/docapi"
)

// DocumentCounterLock is the tutorials' Elasticsearch lock: a writer creates the
// document, readers count themselves in it, and the last one out deletes it.
//
// Nothing in it says who holds, so a step repeated after a lost reply counts twice:
// an acquire then blocks writers for good, and a release frees somebody else's hold.
type DocumentCounterLock struct {
	index *docapi.Index
	key   string
}

type lockCounter struct {
	Type  string `json:"lock_type"`
	Count int    `json:"lock_count,omitempty"`
}

// NewDocumentCounterLock returns a contender for key, in an index that exists.
func NewDocumentCounterLock(cfg document.Config, key string) (*DocumentCounterLock, error) {
	index, err := docapi.Open(docapi.Config(cfg))
	if err != nil {
		return nil, err
	}
	return &DocumentCounterLock{index, key}, nil
}

// Lock waits until ctx ends to hold alone.
func (l *DocumentCounterLock) Lock(ctx context.Context) error {
	return l.repeat(ctx, func(ctx context.Context) error {
		_, err := docapi.Put(ctx, l.index, l.key, lockCounter{Type: "exclusive"}, docapi.Revision{})
		return err
	})
}

// Unlock undoes Lock.
func (l *DocumentCounterLock) Unlock(ctx context.Context) error {
	return l.repeat(ctx, func(ctx context.Context) error { return l.index.Delete(ctx, l.key, docapi.Revision{}) })
}

// RLock waits until ctx ends to hold along with other readers.
func (l *DocumentCounterLock) RLock(ctx context.Context) error { return l.count(ctx, +1) }

// RUnlock undoes RLock.
func (l *DocumentCounterLock) RUnlock(ctx context.Context) error { return l.count(ctx, -1) }

// count does with a conditional write what the tutorials do with a script.
func (l *DocumentCounterLock) count(ctx context.Context, by int) error {
	return l.repeat(ctx, func(ctx context.Context) error {
		doc, at, err := docapi.Get[lockCounter](ctx, l.index, l.key)
		switch {
		case err != nil:
		case by < 0 && doc.Type != "shared":
		case doc.Type == "exclusive":
			err = docapi.ErrConflict
		case doc.Count+by == 0:
			err = l.index.Delete(ctx, l.key, at)
		default:
			_, err = docapi.Put(ctx, l.index, l.key, lockCounter{"shared", doc.Count + by}, at)
		}
		return err
	})
}

// repeat lets each step finish, and heeds ctx only between steps.
func (l *DocumentCounterLock) repeat(ctx context.Context, step func(context.Context) error) error {
	for pause := reconnectPause; ; pause = min(pause+pause/2, 10*reconnectPause) {
		err := step(context.WithoutCancel(ctx))
		if !errors.Is(err, docapi.ErrConflict) && !errors.Is(err, docapi.ErrUnavailable) { // the mistake is the second
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// Close closes the idle connection.
func (l *DocumentCounterLock) Close() { l.index.Close() }
