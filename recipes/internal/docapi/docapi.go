// Package docapi is the part of the Elasticsearch and OpenSearch HTTP API that a
// lock needs. Each call sends its request at most once.
package docapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

var (
	// ErrConflict says that a write's condition did not hold.
	ErrConflict = errors.New("the document has changed")
	// ErrUnavailable says that there was no verdict: a write may have been applied,
	// or may yet be.
	ErrUnavailable = errors.New("no answer from the document store")
)

const (
	defaultTimeout = 10 * time.Second
	maxReply       = 4 << 20
)

// Config is documented where it is exported, as document.Config.
type Config struct {
	URL, Index string
	Client     *http.Client
	Dial       func(ctx context.Context) (net.Conn, error)
	Timeout    time.Duration
}

// Index is one index of a store. It is safe for concurrent use.
type Index struct {
	url     string
	client  http.Client
	dialed  *transport
	timeout time.Duration
}

// Open checks cfg. It makes no request.
func Open(cfg Config) (*Index, error) {
	base, err := url.Parse(cfg.URL)
	switch {
	case err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" || strings.ContainsAny(cfg.URL, "?#"):
		return nil, errors.New("the URL must look like http://host:9200") // it may hold a password
	case cfg.Index == "" || cfg.Index != strings.ToLower(cfg.Index) || strings.ContainsAny(cfg.Index, `\/*?"<>| ,#:`) || strings.ContainsAny(cfg.Index[:1], "_-+."):
		// A wildcard, a list or _all would turn Drop on other indices.
		return nil, fmt.Errorf("%q cannot name the index: use lower-case letters, digits and hyphens", cfg.Index)
	case cfg.Dial != nil && (cfg.Client != nil || base.Scheme != "http"):
		return nil, errors.New("a dialer speaks plain HTTP and replaces the client: for TLS, give only a client")
	case cfg.Timeout < 0:
		return nil, fmt.Errorf("the timeout %v is negative", cfg.Timeout)
	}
	ix := &Index{
		url:    strings.TrimRight(cfg.URL, "/") + "/" + url.PathEscape(cfg.Index),
		client: *cmp.Or(cfg.Client, http.DefaultClient), timeout: cmp.Or(cfg.Timeout, defaultTimeout),
	}
	// A redirect would send a write again, or turn it into a read that succeeds.
	ix.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	if cfg.Dial != nil {
		ix.dialed = &transport{dial: cfg.Dial}
		ix.client.Transport = ix.dialed
	}
	return ix, nil
}

// Close closes the idle connections that Config.Dial made.
func (ix *Index) Close() {
	if ix.dialed != nil {
		ix.dialed.close()
	}
}

// Revision identifies one state of a document. The zero Revision is its absence.
type Revision struct {
	SeqNo int64 `json:"_seq_no"`
	Term  int64 `json:"_primary_term"`
}

// Exists reports whether the document was there.
func (r Revision) Exists() bool { return r.Term != 0 }

// After reports whether r is a later state than other.
func (r Revision) After(other Revision) bool {
	return cmp.Or(cmp.Compare(r.Term, other.Term), cmp.Compare(r.SeqNo, other.SeqNo)) > 0
}

func (r Revision) condition() string {
	if !r.Exists() {
		return ""
	}
	return fmt.Sprintf("?if_seq_no=%d&if_primary_term=%d", r.SeqNo, r.Term)
}

// Make creates the index, unless it exists.
func (ix *Index) Make(ctx context.Context) error {
	_, err := ix.send(ctx, http.MethodPut, "", []byte(`{"settings":{"number_of_shards":1}}`))
	return unless(err, "resource_already_exists_exception")
}

// Drop deletes the index, if it exists.
func (ix *Index) Drop(ctx context.Context) error {
	_, err := ix.send(ctx, http.MethodDelete, "", nil)
	return unless(err, "index_not_found_exception")
}

// Get reads a document, which is the zero T if there is none.
func Get[T any](ctx context.Context, ix *Index, id string) (source T, at Revision, err error) {
	r, err := ix.send(ctx, http.MethodGet, "/_doc/"+url.PathEscape(id), nil)
	switch {
	case err != nil:
	case r.Found == nil || *r.Found != r.Exists():
		err = errors.New("the server's answer is not a document; is the URL right?")
	case *r.Found:
		if err = json.Unmarshal(r.Source, &source); err != nil {
			err = fmt.Errorf("document %q: %w", id, err)
		}
	}
	return source, r.Revision, err
}

// Put writes a document if it is still at that revision.
func Put[T any](ctx context.Context, ix *Index, id string, source T, at Revision) (Revision, error) {
	body, err := json.Marshal(source)
	if err != nil {
		return Revision{}, err
	}
	endpoint := "/_doc/"
	if !at.Exists() {
		endpoint = "/_create/"
	}
	r, err := ix.send(ctx, http.MethodPut, endpoint+url.PathEscape(id)+at.condition(), body)
	if err == nil && !r.Exists() {
		err = fmt.Errorf("%w: the reply has no sequence number", ErrUnavailable)
	}
	return r.Revision, err
}

// Delete removes a document if it is at that revision, or at any for the zero one.
func (ix *Index) Delete(ctx context.Context, id string, at Revision) error {
	_, err := ix.send(ctx, http.MethodDelete, "/_doc/"+url.PathEscape(id)+at.condition(), nil)
	return err
}

type reply struct {
	Revision
	Found  *bool
	Result string
	Source json.RawMessage `json:"_source"`
	Error  struct{ Type, Reason string }
}

// refusal is a store's final "no".
type refusal struct{ status, kind, reason string }

func (r refusal) Error() string { return "the document store answered " + r.status + ": " + r.reason }

func unless(err error, kind string) error {
	if r, ok := errors.AsType[refusal](err); ok && r.kind == kind {
		return nil
	}
	return err
}

func (ix *Index) send(ctx context.Context, method, path string, body []byte) (r reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, ix.timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, ix.url+path, bytes.NewReader(body))
	if err != nil {
		return r, err
	}
	request.GetBody = nil // without it, net/http cannot send the body again
	request.Header.Set("Content-Type", "application/json")
	response, err := ix.client.Do(request)
	if err == nil {
		defer response.Body.Close()
		body, err = io.ReadAll(io.LimitReader(response.Body, maxReply))
	}
	if err != nil {
		// Flattened, so that this request's timeout does not pass for the caller's.
		return r, fmt.Errorf("%w: %s", ErrUnavailable, err.Error())
	}
	malformed := json.Unmarshal(body, &r)
	switch status := response.StatusCode; {
	case status == http.StatusConflict:
		return r, ErrConflict
	case status >= 500 || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout:
		return r, fmt.Errorf("%w: %s %s", ErrUnavailable, response.Status, r.Error.Reason)
	case malformed == nil && (status < 300 || status == http.StatusNotFound && (r.Found != nil || r.Result != "")):
		return r, nil
	}
	return r, refusal{response.Status, r.Error.Type, cmp.Or(r.Error.Reason, fmt.Sprintf("%.200q", body))}
}
