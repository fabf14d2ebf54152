// Package dockertest gives tests a containerized ensemble.
package dockertest

import (
	"testing"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/cluster/clustertest"
	"github.com/zkhavoc/zkhavoc/docker"
)

// Backend returns the docker backend, which is closed when the test ends.
// Without Docker the test is skipped, or, with CI=true, it fails.
func Backend(t testing.TB) cluster.Backend {
	t.Helper()
	return With(t, docker.Options{})
}

// With is Backend with options.
func With(t testing.TB, options docker.Options) cluster.Backend {
	t.Helper()
	return clustertest.Provide(t, docker.New(options), docker.Check(t.Context()))
}
