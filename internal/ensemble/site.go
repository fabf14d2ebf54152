package ensemble

import (
	"context"
	"io"
	"strconv"

	"github.com/zkhavoc/zkhavoc/internal/proxy"
)

// Site is a place where a proxy runs and servers can be started, all sharing
// one loopback interface. It is all that differs between backends.
type Site interface {
	// Proxy is how the harness reaches the proxy's API.
	Proxy() proxy.Endpoint
	// FirstPort is the first of Ports loopback ports that are the servers' alone.
	FirstPort() int
	// Shell runs a POSIX shell script where Java and ZooKeeper are installed,
	// with ZooKeeper's folder, if that is known, as its argument.
	Shell(ctx context.Context, name, script string) (Shell, error)
	// Close is called after every shell has been closed.
	Close() error
}

// Shell is a running script. Writes go to its input, reads come from its output,
// and Close waits for it to be gone.
type Shell interface {
	io.ReadWriteCloser
	// Output runs a command beside the script, and returns what it prints.
	Output(ctx context.Context, command ...string) ([]byte, error)
}

// DocumentSite is a Site that can start a document store.
type DocumentSite interface {
	// StartDocuments returns the store's address on the site's loopback, where
	// it may not be listening yet.
	StartDocuments(ctx context.Context) (string, error)
}

// port is one of a server's ports.
type port int

const (
	clientPort port = iota
	quorumPort
	electionPort
	portsPerServer
)

const (
	maxServers = 9
	// Ports is the number of ports that a Site must offer.
	Ports = maxServers * int(portsPerServer)
)

func (p port) String() string { return [...]string{"client", "quorum", "election"}[p] }

func (p port) number(site Site, server int) string {
	return strconv.Itoa(site.FirstPort() + (server-1)*int(portsPerServer) + int(p))
}

func (p port) addr(site Site, server int) string { return "127.0.0.1:" + p.number(site, server) }
