package reports_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/reports"
)

// A browser is a tab of headless Chromium, which notes all that a page should not do.
type browser struct {
	ctx context.Context

	mu     sync.Mutex
	url    string
	faults []string
}

func startBrowser(t *testing.T) *browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoSandbox, chromedp.StartTimeout(time.Minute),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		// In a process of its own, the errors of Porcupine's frame would go unheard.
		chromedp.Flag("disable-features", "IsolateSandboxedIframes,site-per-process"))
	ctx, stopWaiting := context.WithTimeout(context.WithoutCancel(t.Context()), 3*time.Minute)
	t.Cleanup(stopWaiting)
	ctx, stopChromium := chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(stopChromium)
	b := &browser{}
	b.ctx, _ = chromedp.NewContext(ctx, chromedp.WithListener(b.hear))
	err := chromedp.Do(b.ctx)
	if errors.Is(err, exec.ErrNotFound) && os.Getenv("CI") != "true" {
		t.Skip("Chromium is not installed")
	}
	must(t, err)
	return b
}

func (b *browser) hear(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		b.faults = append(b.faults, "script error: "+(&chromedp.ExceptionError{ExceptionDetails: e.ExceptionDetails}).Error())
	case *log.EventEntryAdded:
		b.faults = append(b.faults, "logged: "+e.Entry.Text)
	case *page.EventJavascriptDialogOpening:
		b.faults = append(b.faults, "dialog: "+e.Message)
	case *network.EventRequestWillBeSent:
		if e.Request.URL != b.url && !strings.HasPrefix(e.Request.URL, "data:") {
			b.faults = append(b.faults, "request: "+e.Request.URL)
		}
	}
}

// open loads a file, and returns what it should not have done.
func (b *browser) open(t *testing.T, path string) string {
	t.Helper()
	b.mu.Lock()
	b.url, b.faults = "file://"+filepath.ToSlash(path), nil
	b.mu.Unlock()
	must(t, chromedp.Do(b.ctx, chromedp.Navigate(b.url)))
	b.mu.Lock()
	defer b.mu.Unlock()
	return strings.Join(b.faults, "\n")
}

// texts returns the text of each element that the selector matches.
func (b *browser) texts(t *testing.T, selector string) []string {
	t.Helper()
	texts, err := chromedp.Run(b.ctx, chromedp.Evaluate[[]string](fmt.Sprintf("[...document.querySelectorAll(%q)].map(e => e.textContent)", selector)))
	must(t, err)
	return texts
}

// wantInert opens the page away from its figures. It must load nothing, run
// nothing, and show the hostile text in each of the places.
func (b *browser) wantInert(t *testing.T, dir string, places ...string) {
	t.Helper()
	alone := filepath.Join(t.TempDir(), reports.PageName)
	must(t, os.Rename(filepath.Join(dir, reports.PageName), alone))
	if faults := b.open(t, alone); faults != "" {
		t.Error(faults)
	}
	if scripts := b.texts(t, "script"); len(scripts) > 0 {
		t.Errorf("the page has scripts: %q", scripts)
	}
	for _, place := range places {
		if !slices.ContainsFunc(b.texts(t, place), func(text string) bool { return strings.Contains(text, hostile) }) {
			t.Errorf("no %s shows the text as it was given", place)
		}
	}
}

func TestPagesInABrowser(t *testing.T) {
	b := startBrowser(t)
	run := pausedHolder(hostile, 600)
	run.Result.Recipe, run.Result.Reproduce = hostile, hostile

	t.Run("run", func(t *testing.T) {
		dir := drawn(t, run)
		b.wantInert(t, dir, "title", "h1", ".card", ".command", ".evidence", "#timeline svg text")

		frames, err := chromedp.Run(b.ctx, chromedp.Nodes(chromedp.CSS("iframe")))
		must(t, err)
		view, err := chromedp.Run(b.ctx, chromedp.TextContent(chromedp.CSS("#canvas"), chromedp.FromNode(frames[0])))
		must(t, err)
		wantInOrder(t, view, "acquire "+hostile)

		for _, file := range []string{"timeline.svg", "porcupine.html"} {
			if faults := b.open(t, filepath.Join(dir, file)); faults != "" {
				t.Errorf("%s: %s", file, faults)
			}
			wantInOrder(t, strings.Join(b.texts(t, "svg text"), "\n"), hostile)
		}
	})
	t.Run("sweep", func(t *testing.T) {
		dir := t.TempDir()
		must(t, reports.WriteSweep(dir, []history.Summary{sweepOf(*run.Result)}))
		b.wantInert(t, dir, "h1", "td", ".card", ".command", "svg text")
	})
	t.Run("suite", func(t *testing.T) {
		b.wantInert(t, drawnSuite(t, suiteOf(hostile)), "title", "h1", "td", "h2", ".card", ".command")
	})
	t.Run("comparison", func(t *testing.T) {
		dir := t.TempDir()
		must(t, reports.WriteComparison(dir, comparisonOf(hostile)))
		b.wantInert(t, dir, "#conclusion", "td", "svg text")
	})

	// This also shows that the browser would notice what the others must not do.
	t.Run("a view that misbehaves is contained", func(t *testing.T) {
		var requests atomic.Int32
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
		defer server.Close()
		dir := drawn(t, reports.Run{Result: run.Result, Porcupine: func(w io.Writer) error {
			_, err := fmt.Fprintf(w, `"></iframe><img src=%q><script>parent.document.querySelector("h1").remove()</script>`, server.URL)
			return err
		}})
		faults := b.open(t, filepath.Join(dir, reports.PageName))
		wantInOrder(t, faults, "script error")
		wantInOrder(t, faults, server.URL)
		if len(b.texts(t, "h1")) != 1 || requests.Load() > 0 {
			t.Errorf("the view changed the page, or made %d requests", requests.Load())
		}
	})
}
