package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// onBareMachine runs a command where there is neither Docker nor ZooKeeper.
func onBareMachine(t *testing.T, args ...string) (code int, output string) {
	t.Helper()
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(os.TempDir(), "absent.sock"))
	t.Setenv("ZOOKEEPER_HOME", t.TempDir())
	var out strings.Builder
	return Main(t.Context(), args, strings.NewReader(""), &out, &out), out.String()
}

func TestDoctorNamesTheCure(t *testing.T) {
	for _, tc := range []struct {
		backend, want string
		code          int
	}{
		{"sim", "ready", 0},
		{"docker", "systemctl start docker", 2},
		{"local", "apt-get install zookeeper", 2},
		{"podman", "the backends are sim, docker, local", 2},
	} {
		if code, output := onBareMachine(t, "doctor", tc.backend); code != tc.code || !strings.Contains(output, tc.want) {
			t.Errorf("doctor %s: exit %d and %q, want exit %d and %q", tc.backend, code, output, tc.code, tc.want)
		}
	}
}

func TestCleanWorksWithoutDocker(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	orphan := filepath.Join(os.TempDir(), "zkhavoc-server-999999999-abcdef")
	if err := os.Mkdir(orphan, 0o700); err != nil {
		t.Fatal(err)
	}
	code, output := onBareMachine(t, "clean")
	if code != 0 || !strings.Contains(output, "removed "+orphan) || !strings.Contains(output, "containers were not looked at") {
		t.Errorf("exit %d and %q", code, output)
	}
}
