// Package document is a shared or exclusive lock in one Elasticsearch or OpenSearch
// document.
//
// The document lists its holders by name and changes only by writes conditional on
// _seq_no, so a repeated or delayed request does no harm. It stays when empty: a
// delayed create-if-absent could otherwise land after its own release.
//
// There is no lease. A holder keeps the lock through any pause or outage, and a dead
// one until an operator calls Clear. Waiters poll, and are served in no order.
package document

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/zkhavoc/zkhavoc/recipes/internal/docapi"
)

var (
	// ErrBusy says that TryLock or TryRLock found a conflicting holder.
	ErrBusy = errors.New("held by another")
	// ErrLost says that an operator cleared the grant before it was unlocked.
	ErrLost = errors.New("the grant had been cleared")
	// ErrReleased says that the grant was unlocked already.
	ErrReleased = errors.New("released")
	// ErrClosed says that the Store was closed.
	ErrClosed = errors.New("closed")
)

// Config says where the locks are kept. URL and Index are required.
type Config struct {
	// URL is the store's, such as "https://user:password@search:9200". Index should
	// hold nothing but locks.
	URL, Index string
	// Client defaults to http.DefaultClient.
	Client *http.Client
	// Dial, instead of Client, supplies connections for plain HTTP. With it no
	// goroutine is started, and a run under virtual time is repeatable.
	Dial func(ctx context.Context) (net.Conn, error)
	// Timeout bounds one request, which is then tried again. It defaults to 10s.
	Timeout time.Duration
}

// Store is one process's access to the locks of an index. It is safe for concurrent
// use. Its calls try again through outages, until their context ends.
type Store struct {
	index    *docapi.Index
	instance string
	ctx      context.Context // of the releases in the background
	cancel   context.CancelFunc

	mu        sync.Mutex
	closed    bool
	releasing sync.WaitGroup
	stranded  []error
}

// Open makes no request. Instance names this process to an operator, who will clear
// its holds by that name; a restarted process should get a new one.
func Open(cfg Config, instance string) (*Store, error) {
	if instance == "" {
		return nil, errors.New("document: name the instance, so that an operator can clear its holds")
	}
	index, err := docapi.Open(docapi.Config(cfg))
	if err != nil {
		return nil, fmt.Errorf("document: %w", err)
	}
	s := &Store{index: index, instance: instance}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s, nil
}

// CreateIndex creates the index, unless it exists.
func (s *Store) CreateIndex(ctx context.Context) error {
	return describe("create the index", "", persist(ctx, func() error { return s.index.Make(ctx) }))
}

// DeleteIndex deletes the index with all its locks. Tokens then start again.
func (s *Store) DeleteIndex(ctx context.Context) error {
	return describe("delete the index", "", persist(ctx, func() error { return s.index.Drop(ctx) }))
}

// Info describes a lock.
type Info struct {
	Shared bool
	// Holders has the instance of each hold. It is empty if the lock is free.
	Holders []string
}

// Inspect tells who holds a key.
func (s *Store) Inspect(ctx context.Context, key string) (info Info, err error) {
	err = persist(ctx, func() error {
		doc, err := s.read(ctx, key)
		info = Info{Shared: doc.Type == shared}
		for _, h := range doc.Holders {
			info.Holders = append(info.Holders, h.Instance)
		}
		return err
	})
	return info, describe("inspect", key, err)
}

// Clear removes the holds of an instance that is known to be dead. It writes even if
// there are none, which voids any request of that instance that is still on its way.
func (s *Store) Clear(ctx context.Context, key, instance string) error {
	return describe("clear", key, persist(ctx, func() error {
		doc, err := s.read(ctx, key)
		if err == nil {
			_, err = s.write(ctx, key, doc.without(func(h holder) bool { return h.Instance == instance }))
		}
		return err
	}))
}

// Close waits until ctx ends for the releases that are going on in the background,
// and reports those that it had to drop. It does not unlock what is still held.
func (s *Store) Close(ctx context.Context) error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	stop := context.AfterFunc(ctx, s.cancel)
	s.releasing.Wait()
	stop()
	s.cancel()
	s.index.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(s.stranded...)
}

const formatVersion = 1

const (
	shared    = "shared"
	exclusive = "exclusive"
)

// state is a lock's document.
type state struct {
	Version int      `json:"version"`
	Type    string   `json:"lock_type,omitempty"`
	Holders []holder `json:"holders"`

	at docapi.Revision
}

type holder struct {
	ID       string `json:"id"`
	Instance string `json:"instance"`
}

func (d state) without(leaves func(holder) bool) state {
	if d.Holders = slices.DeleteFunc(slices.Clone(d.Holders), leaves); len(d.Holders) == 0 {
		d.Type = ""
	}
	return d
}

// maxKey is the stores' limit on an id.
const maxKey = 512

func (s *Store) read(ctx context.Context, key string) (state, error) {
	if key == "" || key == "." || key == ".." || len(key) > maxKey {
		return state{}, fmt.Errorf("a key must be 1 to %d bytes, and not just dots", maxKey)
	}
	doc, at, err := docapi.Get[state](ctx, s.index, key)
	if err == nil && at.Exists() && doc.Version != formatVersion {
		err = errors.New("the document is not a lock of this version; use another key or index")
	}
	doc.at = at
	return doc, err
}

// write replaces the state that doc was derived from.
func (s *Store) write(ctx context.Context, key string, doc state) (_ state, err error) {
	doc.Version = formatVersion
	doc.at, err = docapi.Put(ctx, s.index, key, doc, doc.at)
	return doc, err
}

// The pause between tries grows from one to the other. They are odd, so as not to
// fall on a round-numbered deadline.
const (
	firstPause   = 10*time.Millisecond + 229
	longestPause = 500*time.Millisecond + 233
)

// errWait has persist try again.
var errWait = errors.New("still held by another")

// persist repeats try through conflicts and outages.
func persist(ctx context.Context, try func() error) error {
	var last error
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		last = try()
		if errors.Is(last, errWait) || errors.Is(last, docapi.ErrConflict) || errors.Is(last, docapi.ErrUnavailable) {
			return struct{}{}, last
		}
		return struct{}{}, backoff.Permanent(last)
	}, backoff.WithMaxElapsedTime(0),
		backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: firstPause, Multiplier: 1.5, MaxInterval: longestPause}))
	if err != nil && !errors.Is(err, last) {
		return fmt.Errorf("%w (%w)", ctx.Err(), last)
	}
	return err
}

func describe(verb, key string, err error) error {
	switch {
	case err == nil:
		return nil
	case key == "":
		return fmt.Errorf("%s: %w", verb, err)
	}
	return fmt.Errorf("%s %q: %w", verb, key, err)
}
