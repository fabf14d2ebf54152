// Package docker is the backend that runs real ZooKeeper in containers: one for
// each server, and one for toxiproxy.
//
// The servers join the proxy's network namespace and listen on its loopback, so
// nothing reaches them but through the proxy, whose one port is published on the
// host's loopback. Each container's input is attached to the harness; when that
// closes, however the harness ended, the container exits and Docker removes it.
//
// So testcontainers' reaper is not needed, and its image would have to be pulled.
// First use turns it off for the whole process, unless TESTCONTAINERS_RYUK_DISABLED
// is set already, and silences testcontainers' default logger.
package docker

import (
	"cmp"
	"context"
	"log/slog"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/ensemble"
)

// Options configures the backend. An image that is named here is pulled if it is
// missing. The default images are never pulled, but built.
type Options struct {
	// Image holds ZooKeeper 3.6 or later, Java and a shell, laid out as in
	// Debian or in the official image.
	Image string
	// ProxyImage holds this version of zkhavoc-proxy.
	ProxyImage string
	// OpenSearchURL is the document store, for runs that need one.
	OpenSearchURL string
	// OpenSearchImage is started as the document store if there is no URL.
	OpenSearchImage string
	// Log may be nil.
	Log *slog.Logger
}

func (o Options) logger() *slog.Logger { return cmp.Or(o.Log, slog.New(slog.DiscardHandler)) }

// New returns the backend. Nothing is started before its first run.
func New(options Options) cluster.Backend {
	return ensemble.New(ensemble.Options{
		Name: "docker",
		Open: func(ctx context.Context, fail func(error)) (ensemble.Site, error) {
			return open(ctx, options, fail)
		},
		SetupAdvice:     "--image must hold Java and ZooKeeper, laid out as in the official image or in Debian",
		OpenSearchURL:   options.OpenSearchURL,
		StartsDocuments: options.OpenSearchImage != "",
		Log:             options.Log,
	})
}
