// Package localtest gives tests an ensemble of local JVMs.
package localtest

import (
	"testing"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/cluster/clustertest"
	"github.com/zkhavoc/zkhavoc/internal/local"
)

// Backend returns the local backend, which is closed when the test ends.
// Without Java or ZooKeeper the test is skipped, or, with CI=true, it fails.
func Backend(t testing.TB) cluster.Backend {
	t.Helper()
	return With(t, local.Options{})
}

// With is Backend with options.
func With(t testing.TB, options local.Options) cluster.Backend {
	t.Helper()
	return clustertest.Provide(t, local.New(options), local.Check(t.Context(), options))
}
