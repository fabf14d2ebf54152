// Package ensemble runs real ZooKeeper servers behind toxiproxy, as a
// cluster.Backend. It is everything that the docker and local backends share;
// they supply only a Site on which to start processes.
//
// Every connection to a server, a peer's included, goes through the proxy.
// Whatever ends without a fault having asked for it fails the run.
package ensemble

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/proxy"
)

// Options describes a backend.
type Options struct {
	Name string
	// Open sets up the site, which calls fail if a part of it dies.
	Open func(ctx context.Context, fail func(error)) (Site, error)
	// SetupAdvice says what to do about a site that lacks Java or ZooKeeper.
	SetupAdvice string
	// OpenSearchURL, if set, is the document store. Otherwise StartsDocuments
	// says whether the site is a DocumentSite that has one to start.
	OpenSearchURL   string
	StartsDocuments bool
	// Log may be nil.
	Log *slog.Logger
}

// Backend implements cluster.Backend. It keeps its site between runs.
type Backend struct {
	options Options

	mu   sync.Mutex
	warm *warmSite
}

// New returns a Backend, and starts nothing.
func New(options Options) *Backend {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	return &Backend{options: options}
}

// Name implements cluster.Backend.
func (b *Backend) Name() string { return b.options.Name }

// Run implements cluster.Backend. After any error the next run gets a new site.
func (b *Backend) Run(ctx context.Context, cfg cluster.Config, body func(context.Context, cluster.Cluster) error) error {
	if err := b.validate(cfg); err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.warm != nil && b.warm.health.Err() != nil {
		b.options.Log.Warn("starting afresh", "cause", context.Cause(b.warm.health))
		if err := b.discard(); err != nil {
			return err
		}
	}
	if b.warm == nil {
		w := &warmSite{options: b.options}
		w.health, w.fail = context.WithCancelCause(context.Background())
		site, err := b.options.Open(ctx, w.fail)
		if err != nil {
			return err
		}
		w.site, b.warm = site, w
	}
	w := b.warm
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(w.health, func() { cancel(context.Cause(w.health)) })()
	err := w.run(ctx, cfg, body)
	// If the site broke, whatever else went wrong is only a symptom.
	if err = cmp.Or(context.Cause(w.health), err, context.Cause(ctx)); err == nil {
		return nil
	}
	if _, ok := errors.AsType[*SetupError](err); ok {
		err = fmt.Errorf("%w; %s", err, b.options.SetupAdvice)
	}
	if leftover := b.discard(); leftover != nil {
		return errors.Join(err, leftover)
	}
	return err
}

func (b *Backend) validate(cfg cluster.Config) error {
	switch {
	case cfg.Servers < 1 || cfg.Servers > maxServers:
		return fmt.Errorf("the %s backend runs 1 to %d servers, not %d", b.Name(), maxServers, cfg.Servers)
	case !cfg.Documents:
		return nil
	case b.options.OpenSearchURL != "":
		_, err := parseStoreURL(b.options.OpenSearchURL)
		return err
	case !b.options.StartsDocuments:
		return errors.New("this recipe needs a document store: name a running OpenSearch or Elasticsearch " +
			"with --opensearch-url, or, on the docker backend, an image of one with --opensearch-image")
	}
	return nil
}

// Close implements cluster.Backend. It waits for a run that is under way.
func (b *Backend) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.discard()
}

func (b *Backend) discard() error {
	w := b.warm
	if w == nil {
		return nil
	}
	b.warm = nil
	var all errgroup.Group
	for _, s := range w.supervisors {
		if s != nil {
			all.Go(s.shell.Close)
		}
	}
	return errors.Join(all.Wait(), w.site.Close())
}

// warmSite is what is kept between runs.
type warmSite struct {
	options     Options
	site        Site
	supervisors [maxServers]*supervisor
	// storeAddr is where the site's document store listens, once it has been started.
	storeAddr string
	// health ends, with the cause, when anything breaks.
	health context.Context
	fail   context.CancelCauseFunc
}

func (w *warmSite) run(ctx context.Context, cfg cluster.Config, body func(context.Context, cluster.Cluster) error) (err error) {
	began := time.Now()
	if err := w.staff(ctx, cfg.Servers); err != nil {
		return err
	}
	r := &run{log: w.options.Log, fail: w.fail, network: newNetwork(), journal: newJournal()}
	for _, s := range w.supervisors[:cfg.Servers] {
		r.servers = append(r.servers, &server{supervisor: s})
	}
	ctx, cancel := context.WithCancel(ctx)
	var observing sync.WaitGroup
	var docs *documents
	defer func() {
		cancel()
		observing.Wait()
		ctx := context.WithoutCancel(ctx)
		err = cmp.Or(err, r.stop(), docs.close(ctx), proxy.NewClient(w.site.Proxy()).Clear(ctx))
	}()
	if cfg.Documents {
		if docs, err = w.openDocuments(ctx); err != nil {
			return err
		}
		if err := docs.connect(ctx, r.network, cfg.Clients); err != nil {
			return err
		}
	}
	if err := r.start(ctx, w.site, cfg); err != nil {
		return err
	}
	observing.Go(func() { r.observe(ctx) })
	if err := r.Settle(ctx); err != nil {
		return err
	}
	w.options.Log.Debug("the ensemble is ready", "servers", cfg.Servers, "took", time.Since(began))
	r.journal.tell(cfg.Observe)
	defer r.journal.tell(nil)
	return body(ctx, r)
}

// staff starts the supervisors that the first n servers still lack.
func (w *warmSite) staff(ctx context.Context, n int) error {
	var all errgroup.Group
	for i, s := range w.supervisors[:n] {
		if s == nil {
			all.Go(func() (err error) {
				w.supervisors[i], err = supervise(ctx, w.site, cluster.Server(i+1).String(), w.fail)
				return err
			})
		}
	}
	return all.Wait()
}
