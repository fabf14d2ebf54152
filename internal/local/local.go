// Package local is the backend that runs real ZooKeeper as JVM processes on this
// machine, behind a toxiproxy embedded in the harness. It needs Java, ZooKeeper's
// jars and a POSIX shell, and no Docker. The servers listen on loopback only,
// and die with the harness however it ends.
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strconv"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/ensemble"
	"github.com/zkhavoc/zkhavoc/internal/proxy"
)

const setupAdvice = "install Java and ZooKeeper (on Debian or Ubuntu: sudo apt-get install zookeeper), " +
	"or set ZOOKEEPER_HOME to the folder of a ZooKeeper release"

// Options configures the backend. The zero value works with Debian's ZooKeeper.
type Options struct {
	// Home is the folder of a ZooKeeper release. The default is $ZOOKEEPER_HOME.
	Home string
	// OpenSearchURL is the document store, for runs that need one.
	OpenSearchURL string
	// Log may be nil.
	Log *slog.Logger
}

// New returns the backend. Nothing is started before its first run.
func New(options Options) cluster.Backend {
	return ensemble.New(ensemble.Options{
		Name:          "local",
		Open:          func(context.Context, func(error)) (ensemble.Site, error) { return open(options) },
		SetupAdvice:   setupAdvice,
		OpenSearchURL: options.OpenSearchURL,
		Log:           options.Log,
	})
}

// Check reports what this machine lacks for the backend, and how to get it.
func Check(ctx context.Context, options Options) error {
	s, err := open(options)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := ensemble.Probe(ctx, s); err != nil {
		return fmt.Errorf("%w; %s", err, setupAdvice)
	}
	return nil
}

// site implements ensemble.Site.
type site struct {
	home  string
	proxy *proxy.Server
	// claim listens on the port before the servers' first.
	claim net.Listener
}

func open(options Options) (ensemble.Site, error) {
	s := &site{home: cmp.Or(options.Home, os.Getenv("ZOOKEEPER_HOME"))}
	var err error
	if s.home != "" {
		if s.home, err = filepath.Abs(s.home); err != nil {
			return nil, err
		}
	}
	if s.claim, err = claimPorts(); err != nil {
		return nil, err
	}
	if s.proxy, err = proxy.Embed(); err != nil {
		return nil, errors.Join(err, s.claim.Close())
	}
	return s, nil
}

func (s *site) Proxy() proxy.Endpoint { return s.proxy.Endpoint() }
func (s *site) FirstPort() int        { return s.claim.Addr().(*net.TCPAddr).Port + 1 }
func (s *site) Close() error          { return errors.Join(s.proxy.Close(), s.claim.Close()) }

// claimPorts finds a block of free ports, and keeps other harnesses out of it by
// listening on the first. A server leaves its ports unbound for long spells, so
// the blocks lie below the range from which systems pick ports by themselves.
func claimPorts() (net.Listener, error) {
	const first, size, blocks = 20000, ensemble.Ports + 1, 400
	for _, block := range rand.Perm(blocks) {
		if claim, err := claimBlock(first+block*size, size); err == nil {
			return claim, nil
		}
	}
	return nil, fmt.Errorf("there are no %d free loopback ports in a row from %d to %d", size, first, first+blocks*size)
}

func claimBlock(first, size int) (net.Listener, error) {
	listen := func(port int) (net.Listener, error) { return net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port)) }
	claim, err := listen(first)
	if err != nil {
		return nil, err
	}
	for port := first + 1; port < first+size; port++ {
		trial, err := listen(port)
		if err != nil {
			return nil, errors.Join(err, claim.Close())
		}
		_ = trial.Close()
	}
	return claim, nil
}
