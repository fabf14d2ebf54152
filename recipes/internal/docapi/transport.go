package docapi

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"sync"
)

// transport runs each exchange on the caller's goroutine. In http.Transport a
// reader and a writer race to report a broken connection, and the winner decides
// whether a request is repeated, so no two runs under virtual time would agree.
type transport struct {
	dial func(context.Context) (net.Conn, error)

	mu     sync.Mutex
	idle   *wire
	closed bool
}

type wire struct {
	net.Conn
	*bufio.ReadWriter
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	t.mu.Lock()
	w := t.idle
	t.idle = nil
	t.mu.Unlock()
	if w == nil {
		conn, err := t.dial(ctx)
		if err != nil {
			return nil, err
		}
		w = &wire{conn, bufio.NewReadWriter(bufio.NewReader(conn), bufio.NewWriter(conn))}
	}
	intact := context.AfterFunc(ctx, func() { _ = w.Close() })
	response, err := w.exchange(request)
	reusable := intact() && err == nil && !response.Close
	t.mu.Lock()
	if reusable = reusable && t.idle == nil && !t.closed; reusable {
		t.idle = w
	}
	t.mu.Unlock()
	if !reusable {
		_ = w.Close()
	}
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	return response, nil
}

func (w *wire) exchange(request *http.Request) (*http.Response, error) {
	if err := request.Write(w.ReadWriter); err != nil {
		return nil, err
	}
	if err := w.Flush(); err != nil {
		return nil, err
	}
	response, err := http.ReadResponse(w.Reader, request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReply))
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, err
}

func (t *transport) close() {
	t.mu.Lock()
	w := t.idle
	t.idle, t.closed = nil, true
	t.mu.Unlock()
	if w != nil {
		_ = w.Close()
	}
}
