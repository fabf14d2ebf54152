package ensemble

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/proxy"
)

const (
	// storeStartup is how long a document store that we started may take to answer.
	storeStartup = 3 * time.Minute
	// storeTimeout bounds each of the harness's own requests.
	storeTimeout = 15 * time.Second
)

// documents is one run's way to the document store. Clients speak plain HTTP,
// through a toxiproxy in this process, to a gateway that adds the URL's TLS,
// credentials and path. The gateway also gives each index a name that is this
// run's alone, so that a run starts empty and touches nothing else in the store.
type documents struct {
	target    *url.URL
	transport *http.Transport
	prefix    string
	fail      func(error)
	gateway   *http.Server
	toxiproxy *proxy.Server

	mu      sync.Mutex
	indices map[string]bool
}

func parseStoreURL(raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		// The URL is not repeated, as it may hold a password.
		return nil, errors.New("--opensearch-url must look like http://localhost:9200 or https://user:password@host:9200")
	}
	return u, nil
}

// openDocuments returns once the document store answers.
func (w *warmSite) openDocuments(ctx context.Context) (*documents, error) {
	d := &documents{
		transport: &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 64},
		prefix:    "zkhavoc-" + strings.ToLower(rand.Text()) + "-",
		fail:      w.fail,
		indices:   map[string]bool{},
	}
	var err error
	if w.options.OpenSearchURL != "" {
		if d.target, err = parseStoreURL(w.options.OpenSearchURL); err != nil {
			return nil, err
		}
		if err := d.call(ctx, http.MethodGet, ""); err != nil {
			return nil, fmt.Errorf("%w; check --opensearch-url, which may include user:password@", err)
		}
		return d, nil
	}
	if w.storeAddr == "" {
		if w.storeAddr, err = w.site.(DocumentSite).StartDocuments(ctx); err != nil {
			return nil, err
		}
	}
	route, err := proxy.NewClient(w.site.Proxy()).Add(ctx, "gateway", w.storeAddr, proxy.Requests)
	if err != nil {
		return nil, err
	}
	d.target = &url.URL{Scheme: "http", Host: w.storeAddr}
	d.transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) { return route.Dial(ctx) }
	_, err = backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, d.call(ctx, http.MethodGet, "") },
		backoff.WithBackOff(backoff.NewConstantBackOff(cluster.Tick)), backoff.WithMaxElapsedTime(storeStartup))
	if err != nil {
		return nil, fmt.Errorf("%w; --opensearch-image must serve plain HTTP on port 9200", err)
	}
	return d, nil
}

// call makes a request of the harness's own, for which "not found" is an answer too.
func (d *documents) call(ctx context.Context, method, index string) error {
	req, err := http.NewRequestWithContext(ctx, method, d.target.JoinPath(index).String(), nil)
	if err != nil {
		return err
	}
	resp, err := (&http.Client{Transport: d.transport, Timeout: storeTimeout}).Do(req)
	if err != nil {
		return fmt.Errorf("the document store does not answer: %w", err)
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusUnauthorized || resp.StatusCode == http.StatusForbidden || resp.StatusCode >= 500 {
		return fmt.Errorf("the document store answers %s %s with %s", method, req.URL.Redacted(), resp.Status)
	}
	return nil
}

// connect starts the gateway, and adds each client's route to it.
func (d *documents) connect(ctx context.Context, n *network, clients int) (err error) {
	if d.toxiproxy, err = proxy.Embed(); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	d.gateway = &http.Server{Handler: &httputil.ReverseProxy{
		Transport: d.transport, Rewrite: d.rewrite, ErrorHandler: d.hangUp, ErrorLog: log.New(io.Discard, "", 0),
	}}
	go func() { _ = d.gateway.Serve(listener) }()
	return n.connect(ctx, proxy.NewClient(d.toxiproxy.Endpoint()), nodes(cluster.Client, cluster.Admin, clients),
		cluster.DocStore(), clientPort, listener.Addr().String())
}

func (d *documents) rewrite(r *httputil.ProxyRequest) {
	path := strings.TrimPrefix(r.In.URL.Path, "/")
	if index, _, _ := strings.Cut(path, "/"); index != "" {
		d.mu.Lock()
		d.indices[d.prefix+index] = true
		d.mu.Unlock()
		r.Out.URL.Path = "/" + d.prefix + path
		r.Out.URL.RawPath = "/" + d.prefix + strings.TrimPrefix(r.In.URL.EscapedPath(), "/")
	}
	r.SetURL(d.target)
	if user := d.target.User; user != nil {
		password, _ := user.Password()
		r.Out.SetBasicAuth(user.Username(), password)
	}
}

// hangUp leaves the outcome of a request unknown, as it is. A store that cannot
// even be dialed is gone, which is no fault of the recipe's.
func (d *documents) hangUp(_ http.ResponseWriter, r *http.Request, err error) {
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" && r.Context().Err() == nil {
		d.fail(fmt.Errorf("the document store went away, though no fault asked for it: %w", err))
	}
	panic(http.ErrAbortHandler)
}

// close breaks the clients' connections and deletes the run's indices.
func (d *documents) close(ctx context.Context) error {
	if d == nil {
		return nil
	}
	defer d.transport.CloseIdleConnections()
	if d.toxiproxy != nil {
		_ = d.toxiproxy.Close()
	}
	if d.gateway != nil {
		_ = d.gateway.Close()
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	var err error
	for index := range d.indices {
		// No store has an index with such a name, and a list could name others' indices.
		if !strings.ContainsAny(index, ",*") {
			err = cmp.Or(err, d.call(ctx, http.MethodDelete, index))
		}
	}
	return err
}
