package document_test

import (
	"bufio"
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zkhavoc/zkhavoc/recipes/document"
	"github.com/zkhavoc/zkhavoc/sim/docstore"
)

const key = "billing/close day"

// fate is what the network does to a write.
type fate int

const (
	loseRequest fate = iota + 1
	loseReply
	delay // until deliver, while the client sees a broken connection
)

// client is a Store on a network that the test controls.
type client struct {
	*document.Store
	server http.Handler
	down   atomic.Bool

	mu      sync.Mutex
	fates   []fate
	outage  bool // follows the last fate
	deliver func() int
}

func connect(t *testing.T, server http.Handler, name string) *client {
	t.Helper()
	c := &client{server: server}
	var err error
	c.Store, err = document.Open(document.Config{URL: "http://search", Index: "locks", Dial: c.dial}, name)
	check(t, err)
	check(t, c.CreateIndex(t.Context()))
	t.Cleanup(func() { _ = c.Close(t.Context()) })
	return c
}

func (c *client) dial(context.Context) (net.Conn, error) {
	if c.down.Load() {
		return nil, errors.New("connection refused")
	}
	near, far := net.Pipe()
	go func() {
		defer far.Close()
		for in := bufio.NewReader(far); ; {
			request, err := http.ReadRequest(in)
			if err != nil {
				return
			}
			reply := httptest.NewRecorder()
			serve := func() int { c.server.ServeHTTP(reply, request); return reply.Code }
			switch c.fateOf(request, serve) {
			case loseRequest, delay:
				return
			case loseReply:
				serve()
				return
			}
			serve()
			response := reply.Result()
			response.ContentLength = int64(reply.Body.Len())
			_ = response.Write(far)
		}
	}()
	return near, nil
}

func (c *client) fateOf(request *http.Request, serve func() int) (next fate) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if request.Method != http.MethodGet && len(c.fates) > 0 {
		next, c.fates, c.deliver = c.fates[0], c.fates[1:], serve
		c.down.Store(c.outage)
	}
	return next
}

func (c *client) doom(f fate, outage bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.fates, c.outage = append(c.fates, f), outage
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantErr(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func wantHolders(t *testing.T, c *client, want ...string) {
	t.Helper()
	info, err := c.Inspect(t.Context(), key)
	if err != nil || !slices.Equal(info.Holders, want) {
		t.Fatalf("holders %v, %v; want %v", info.Holders, err, want)
	}
}

func briefly(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	t.Cleanup(cancel)
	return ctx
}

func scenario(t *testing.T, body func(t *testing.T, a, b *client)) {
	synctest.Test(t, func(t *testing.T) {
		server := docstore.New()
		body(t, connect(t, server, "a"), connect(t, server, "b"))
	})
}

func TestReadersShareAndAWriterWaits(t *testing.T) {
	scenario(t, func(t *testing.T, a, b *client) {
		first, err := a.RLock(t.Context(), key)
		check(t, err)
		second, err := b.TryRLock(t.Context(), key)
		check(t, err)
		check(t, first.Unlock(t.Context()))
		wantErr(t, first.Unlock(t.Context()), document.ErrReleased)
		_, err = a.TryLock(t.Context(), key)
		wantErr(t, err, document.ErrBusy)

		time.AfterFunc(time.Minute, func() { _ = second.Unlock(t.Context()) })
		began := time.Now()
		writer, err := a.Lock(t.Context(), key)
		check(t, err)
		if time.Since(began) < time.Minute || first.Token() >= second.Token() || second.Token() >= writer.Token() {
			t.Errorf("waited %v, with tokens %d, %d, %d", time.Since(began), first.Token(), second.Token(), writer.Token())
		}
		_, err = b.TryRLock(t.Context(), key)
		wantErr(t, err, document.ErrBusy)
	})
}

func TestLostMessagesCountOnce(t *testing.T) {
	for _, f := range []fate{loseRequest, loseReply} {
		scenario(t, func(t *testing.T, a, b *client) {
			_, err := b.RLock(t.Context(), key)
			check(t, err)
			a.doom(f, false)
			g, err := a.RLock(t.Context(), key)
			check(t, err)
			wantHolders(t, b, "b", "a")
			a.doom(f, false)
			check(t, g.Unlock(t.Context()))
			wantHolders(t, b, "b")
		})
	}
}

func TestACallerWhoGivesUpLeavesNoHold(t *testing.T) {
	scenario(t, func(t *testing.T, a, b *client) {
		a.doom(loseReply, true)
		_, err := a.Lock(briefly(t), key)
		wantErr(t, err, context.DeadlineExceeded)
		wantHolders(t, b, "a")
		a.down.Store(false)
		check(t, a.Close(t.Context()))
		wantHolders(t, b)
		_, err = a.Lock(t.Context(), key)
		wantErr(t, err, document.ErrClosed)
	})
}

func TestADelayedAcquireCannotLandAfterItsWithdrawalOrAClear(t *testing.T) {
	for _, crashed := range []bool{false, true} {
		scenario(t, func(t *testing.T, a, b *client) {
			a.doom(delay, true)
			_, err := a.Lock(briefly(t), key)
			wantErr(t, err, context.DeadlineExceeded)
			if a.down.Store(crashed); crashed {
				check(t, b.Clear(t.Context(), key, "a"))
			}
			time.Sleep(time.Second)
			if status := a.deliver(); status != http.StatusConflict {
				t.Errorf("the delayed write got %d", status)
			}
			wantHolders(t, b)
		})
	}
}

func TestCloseReportsAReleaseThatItHadToDrop(t *testing.T) {
	scenario(t, func(t *testing.T, a, _ *client) {
		g, err := a.Lock(t.Context(), key)
		check(t, err)
		a.doom(loseRequest, true)
		wantErr(t, g.Unlock(briefly(t)), context.DeadlineExceeded)
		if err := a.Close(briefly(t)); err == nil || !strings.Contains(err.Error(), "need clearing") {
			t.Errorf("Close returned %v", err)
		}
	})
}

func TestARefusedUnlockCanBeRepeated(t *testing.T) {
	scenario(t, func(t *testing.T, a, b *client) {
		g, err := a.Lock(t.Context(), key)
		check(t, err)
		a.server = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "log in", http.StatusUnauthorized) })
		if err := g.Unlock(t.Context()); err == nil || !strings.Contains(err.Error(), "401") {
			t.Fatalf("got %v", err)
		}
		a.server = b.server
		check(t, g.Unlock(t.Context()))
		wantHolders(t, b)
	})
}

func TestClearRemovesOnlyTheInstanceNamed(t *testing.T) {
	scenario(t, func(t *testing.T, a, b *client) {
		cleared, err := a.RLock(t.Context(), key)
		check(t, err)
		_, err = b.RLock(t.Context(), key)
		check(t, err)
		check(t, b.Clear(t.Context(), key, "a"))
		wantErr(t, cleared.Unlock(t.Context()), document.ErrLost)
		wantHolders(t, b, "b")
	})
}

func TestAMissingIndexOrAForeignDocumentIsAnError(t *testing.T) {
	scenario(t, func(t *testing.T, a, _ *client) {
		a.server.ServeHTTP(httptest.NewRecorder(), httptest.NewRequest("PUT", "/locks/_doc/order", strings.NewReader(`{"total":3}`)))
		if err := a.Clear(t.Context(), "order", "a"); err == nil || !strings.Contains(err.Error(), "not a lock") {
			t.Errorf("overwriting a foreign document: %v", err)
		}
		check(t, a.DeleteIndex(t.Context()))
		check(t, a.DeleteIndex(t.Context()))
		if _, err := a.Lock(t.Context(), key); err == nil || !strings.Contains(err.Error(), "no such index") {
			t.Errorf("without an index: %v", err)
		}
	})
}

func TestARedirectIsNotTakenForAWrite(t *testing.T) {
	store := docstore.New()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "_create") {
			http.Redirect(w, r, "/locks/_doc/other", http.StatusFound)
			return
		}
		store.ServeHTTP(w, r)
	}))
	defer server.Close()
	s, err := document.Open(document.Config{URL: server.URL, Index: "locks", Client: server.Client()}, "a")
	check(t, err)
	check(t, s.CreateIndex(t.Context()))
	if _, err := s.Lock(t.Context(), key); err == nil || !strings.Contains(err.Error(), "302") {
		t.Errorf("got %v", err)
	}
}

func TestOpenRefusesWhatCouldReachOtherIndices(t *testing.T) {
	for _, cfg := range []document.Config{
		{URL: "http://search"}, {URL: "http://search", Index: "_all"}, {URL: "http://search", Index: "locks*"},
		{URL: "http://search", Index: "a,b"}, {URL: "http://search", Index: ".."},
		{URL: "search:9200", Index: "locks"}, {URL: "http://user:secret@search?", Index: "locks"},
	} {
		if _, err := document.Open(cfg, "a"); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v: %v", cfg, err)
		}
	}
}
