//go:build unix

package local_test

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	et "github.com/zkhavoc/zkhavoc/internal/ensemble/ensembletest"
	"github.com/zkhavoc/zkhavoc/internal/local"
	"github.com/zkhavoc/zkhavoc/internal/local/localtest"
	"github.com/zkhavoc/zkhavoc/recipes/document"
	"github.com/zkhavoc/zkhavoc/sim/docstore"
)

// guardedStore is a document store under /search that wants a password.
type guardedStore struct {
	*httptest.Server
	mu       sync.Mutex
	requests []string
}

func newGuardedStore(t *testing.T) *guardedStore {
	g, store := new(guardedStore), http.StripPrefix("/search", docstore.New())
	g.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "tester" || password != "sesame" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		g.mu.Lock()
		g.requests = append(g.requests, r.Method+" "+r.URL.Path)
		g.mu.Unlock()
		store.ServeHTTP(w, r)
	}))
	t.Cleanup(g.Close)
	return g
}

func (g *guardedStore) backend(t *testing.T, password string) cluster.Backend {
	return localtest.With(t, local.Options{OpenSearchURL: "http://tester:" + password + "@" + g.Listener.Addr().String() + "/search"})
}

// tryLock takes a lock as client 1, and keeps it.
func tryLock(ctx context.Context, c cluster.Cluster, key string, within time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	store, err := document.Open(document.Config{URL: "http://docs", Index: "locks", Dial: func(ctx context.Context) (net.Conn, error) {
		return c.Dial(ctx, 1, cluster.DocStore())
	}}, "instance")
	if err != nil {
		return err
	}
	defer func() { _ = store.Close(ctx) }()
	if err := store.CreateIndex(ctx); err != nil {
		return err
	}
	_, err = store.TryLock(ctx, key)
	return err
}

var withDocuments = cluster.Config{Servers: 1, Clients: 1, Documents: true}

func TestEachRunHasIndicesOfItsOwnBehindTheProxy(t *testing.T) {
	store := newGuardedStore(t)
	backend := store.backend(t, "sesame")
	for range 2 {
		err := backend.Run(t.Context(), withDocuments, func(ctx context.Context, c cluster.Cluster) error {
			if err := tryLock(ctx, c, "billing/close-day", et.Patience); err != nil {
				return err
			}
			if err := tryLock(ctx, c, "billing/close-day", et.Patience); !errors.Is(err, document.ErrBusy) {
				t.Errorf("taking a held lock gave %v", err)
			}
			_, err := c.Hold(ctx, cluster.Link{From: cluster.Client(1), To: cluster.DocStore()})
			if err := tryLock(ctx, c, "other", cluster.Tick); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("taking a lock through a held link gave %v", err)
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	store.Close()
	all := strings.Join(store.requests, "\n")
	if deleted := regexp.MustCompile(`(?m)^DELETE /search/zkhavoc-\w+-locks$`).FindAllString(all, -1); len(deleted) != 2 || deleted[0] == deleted[1] {
		t.Errorf("each run should delete an index of its own, but the requests were:\n%s", all)
	}
}

func TestStoreThatRefusesOrGoesAwayIsAHarnessError(t *testing.T) {
	store := newGuardedStore(t)
	err := store.backend(t, "hunter2").Run(t.Context(), withDocuments, et.Serves)
	if et.RequireError(t, err, "401", "--opensearch-url"); strings.Contains(err.Error(), "hunter2") {
		t.Errorf("the error shows the password: %v", err)
	}
	et.RequireError(t, store.backend(t, "sesame").Run(t.Context(), withDocuments, func(ctx context.Context, c cluster.Cluster) error {
		store.Close()
		_ = tryLock(ctx, c, "key", et.Patience)
		return nil
	}), "the document store went away")
}
