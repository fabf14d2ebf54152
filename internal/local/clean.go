package local

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/shirou/gopsutil/v4/process"
)

// dataFolder matches the folder of a server, named for its supervisor's process.
var dataFolder = regexp.MustCompile(`^zkhavoc-server-(\d{1,9})-[[:alnum:]]{6}$`)

// Clean removes the data of servers whose supervisor was killed before it could
// do so, and returns the folders' names.
func Clean(ctx context.Context) ([]string, error) {
	return removeFolders(func(pid int) bool {
		alive, err := process.PidExistsWithContext(ctx, int32(pid))
		return err == nil && !alive
	})
}

func removeData(supervisor int) error {
	_, err := removeFolders(func(pid int) bool { return pid == supervisor })
	return err
}

func removeFolders(doomed func(pid int) bool) (removed []string, err error) {
	entries, err := os.ReadDir(os.TempDir())
	for _, entry := range entries {
		name := dataFolder.FindStringSubmatch(entry.Name())
		if name == nil || !entry.IsDir() {
			continue
		}
		if pid, _ := strconv.Atoi(name[1]); !doomed(pid) {
			continue
		}
		path := filepath.Join(os.TempDir(), entry.Name())
		switch failure := os.RemoveAll(path); {
		case failure == nil:
			removed = append(removed, path)
		case !errors.Is(failure, os.ErrPermission): // Another user's is theirs to clean.
			err = errors.Join(err, failure)
		}
	}
	return removed, err
}
