package clustertest

import (
	"os"
	"testing"

	"github.com/zkhavoc/zkhavoc/cluster"
)

// Provide returns the backend, and closes it when the test ends. If missing is
// not nil, it says what the backend lacks: then the test is skipped, or, with
// CI=true, it fails.
func Provide(t testing.TB, backend cluster.Backend, missing error) cluster.Backend {
	t.Helper()
	Need(t, missing)
	t.Cleanup(func() {
		if err := backend.Close(); err != nil {
			t.Errorf("closing the %s backend: %v", backend.Name(), err)
		}
	})
	return backend
}

// Need skips the test if something is missing, or, with CI=true, fails it.
func Need(t testing.TB, missing error) {
	t.Helper()
	if missing != nil && os.Getenv("CI") == "true" {
		t.Fatal(missing)
	} else if missing != nil {
		t.Skip(missing)
	}
}
