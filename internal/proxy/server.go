// Package proxy is our build of toxiproxy and the means to drive it. Each Route
// is a toxiproxy proxy with a Valve in either direction, which can hold, delay
// or reset traffic without ever losing or reordering a byte of a stream that
// survives.
//
// Routes listen on the server's loopback only. Callers reach them by tunnelling
// through the API's port, so that a container has just one port to publish.
// Whoever can use the API can reach any address that the server can, so it asks
// for a key.
package proxy

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
)

// anyLoopbackPort asks the system for a free port.
const anyLoopbackPort = "127.0.0.1:0"

// KeyVariable names the environment variable that gives the proxy's command its key.
const KeyVariable = "ZKHAVOC_PROXY_KEY"

// Endpoint is the address of a Server's API, and the key that it asks for as the
// password of HTTP basic authentication.
type Endpoint struct{ Addr, Key string }

// Server is a running toxiproxy.
type Server struct {
	api      *toxiproxy.ApiServer
	http     *http.Server
	endpoint Endpoint

	mu     sync.Mutex
	relays []net.Listener
}

// Embed starts a Server on a free loopback port.
func Embed() (*Server, error) { return Listen(Endpoint{anyLoopbackPort, rand.Text()}) }

// Listen starts a Server with its API at an endpoint.
func Listen(at Endpoint) (*Server, error) {
	if at.Key == "" {
		return nil, errors.New("the proxy needs a key: set " + KeyVariable)
	}
	listener, err := net.Listen("tcp", at.Addr)
	if err != nil {
		return nil, err
	}
	toxics.Register(valveType, new(valve))
	toxics.Register(anonymizerType, new(anonymizer))
	s := &Server{
		api:      toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()),
		endpoint: Endpoint{listener.Addr().String(), at.Key},
	}
	mux := http.NewServeMux()
	mux.Handle("/", s.api.Routes())
	mux.HandleFunc("PATCH /proxies/{proxy}/toxics/{toxic}", s.turnValve)
	mux.HandleFunc("CONNECT /proxies/{proxy}", s.tunnel)
	mux.HandleFunc("PUT /relays/{upstream}", s.addRelay)
	mux.HandleFunc("DELETE /proxies", func(http.ResponseWriter, *http.Request) { s.clear() })
	s.http = &http.Server{Handler: s.guard(mux), ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }()
	return s, nil
}

func (s *Server) guard(api http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, key, _ := r.BasicAuth(); subtle.ConstantTimeCompare([]byte(key), []byte(s.endpoint.Key)) != 1 {
			refuse(w, http.StatusUnauthorized, "wrong key")
			return
		}
		api.ServeHTTP(w, r)
	})
}

// Endpoint returns the way to the API.
func (s *Server) Endpoint() Endpoint { return s.endpoint }

// Close stops the server and breaks every connection through it.
func (s *Server) Close() error {
	defer s.clear()
	return s.http.Close()
}

// turnValve stands in for toxiproxy's own update, which rewrites a toxic while
// its connections read it and then waits for each of them in turn.
func (s *Server) turnValve(w http.ResponseWriter, r *http.Request) {
	v := s.valve(r.PathValue("proxy"), r.PathValue("toxic"))
	if v == nil {
		refuse(w, http.StatusNotFound, "no such valve")
		return
	}
	var update struct{ Attributes Setting }
	if err := json.NewDecoder(r.Body).Decode(&update); err != nil {
		refuse(w, http.StatusBadRequest, err.Error())
		return
	}
	v.turn(update.Attributes)
	_, _ = io.WriteString(w, "{}")
}

func (s *Server) valve(route, direction string) *valve {
	p, err := s.api.Collection.Get(route)
	if err != nil {
		return nil
	}
	toxic := p.Toxics.GetToxic(direction)
	if toxic == nil {
		return nil
	}
	v, _ := toxic.Toxic.(*valve)
	return v
}

// clear removes every route, with whatever its valves still hold.
func (s *Server) clear() {
	for route := range s.api.Collection.Proxies() {
		for _, direction := range []string{upstream, downstream} {
			if v := s.valve(route, direction); v != nil {
				v.turn(Setting{Resets: -1})
			}
		}
	}
	_ = s.api.Collection.Clear()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, relay := range s.relays {
		_ = relay.Close()
	}
	s.relays = nil
}

// refuse answers with an error in the form that toxiproxy's client expects.
func refuse(w http.ResponseWriter, status int, why string) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(toxiproxy.ApiError{Message: why, StatusCode: status})
}
