package session

import (
	"errors"

	"github.com/go-zookeeper/zk"
)

// Hosts returns a provider for one zk.Connect that tries servers in the order
// given, round and round, and leaves the resolving of names to the dialer. The
// client's own provider shuffles with global randomness and resolves only once.
func Hosts(servers []string) zk.HostProvider {
	return &hosts{servers: zk.FormatServers(servers)}
}

// hosts needs no lock: the client uses it from one goroutine.
type hosts struct {
	servers []string
	next    int
	tried   int // since the last success
}

// Init ignores its argument, which the client has already shuffled.
func (h *hosts) Init([]string) error {
	if len(h.servers) == 0 {
		return errors.New("session: no servers to connect to")
	}
	return nil
}

func (h *hosts) Len() int { return len(h.servers) }

func (h *hosts) Next() (server string, retryStart bool) {
	server, retryStart = h.servers[h.next], h.tried > 0 && h.tried%len(h.servers) == 0
	h.next = (h.next + 1) % len(h.servers)
	h.tried++
	return server, retryStart
}

func (h *hosts) Connected() { h.tried = 0 }
