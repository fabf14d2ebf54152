package proxy

import (
	"context"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// tunnelOpen is the whole answer to a CONNECT that succeeded.
const tunnelOpen = "HTTP/1.1 200 OK\r\n\r\n"

// relayPatience is about as long as a follower would go on dialing a leader.
const relayPatience = 500 * time.Millisecond

// tunnel joins the caller's connection to a route.
func (s *Server) tunnel(w http.ResponseWriter, r *http.Request) {
	p, err := s.api.Collection.Get(r.PathValue("proxy"))
	if err != nil {
		refuse(w, http.StatusNotFound, err.Error())
		return
	}
	route, err := net.Dial("tcp", p.Listen)
	if err != nil {
		refuse(w, http.StatusBadGateway, err.Error())
		return
	}
	defer route.Close()
	caller, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer caller.Close()
	if _, err := io.WriteString(caller, tunnelOpen); err == nil {
		splice(caller, route)
	}
}

// addRelay answers with the address of a new relay to the upstream.
func (s *Server) addRelay(w http.ResponseWriter, r *http.Request) {
	listener, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		refuse(w, http.StatusInternalServerError, err.Error())
		return
	}
	s.mu.Lock()
	s.relays = append(s.relays, listener)
	s.mu.Unlock()
	go func(addr string) {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(conn, addr)
		}
	}(r.PathValue("upstream"))
	_, _ = io.WriteString(w, listener.Addr().String())
}

// relay hides from a server two things that only a proxy does to it. A dial on
// a held link would reach its election listener, which serves nobody else while
// it waits for the greeting; so the relay dials only once data has come. And a
// follower that finds its new leader not yet listening would dial again, but is
// accepted by the proxy and so starts another election; so the relay insists.
func relay(caller net.Conn, addr string) {
	defer caller.Close()
	first := make([]byte, 512)
	n, err := caller.Read(first)
	if err != nil {
		return
	}
	server, err := backoff.Retry(context.Background(), func() (net.Conn, error) { return net.Dial("tcp", addr) },
		backoff.WithBackOff(backoff.NewConstantBackOff(10*time.Millisecond)), backoff.WithMaxElapsedTime(relayPatience))
	if err != nil {
		return
	}
	defer server.Close()
	if _, err := server.Write(first[:n]); err == nil {
		splice(caller, server)
	}
}

// splice copies both ways between two TCP connections until both ways have ended.
func splice(a, b net.Conn) {
	pour := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.(*net.TCPConn).CloseWrite()
	}
	var wg sync.WaitGroup
	wg.Go(func() { pour(a, b) })
	pour(b, a)
	wg.Wait()
}
