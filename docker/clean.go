package docker

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"github.com/shirou/gopsutil/v4/process"
)

// The labels that name the process to which a container belongs.
const (
	hostLabel = "zkhavoc.host"
	pidLabel  = "zkhavoc.pid"
)

func ownerLabels() map[string]string {
	host, _ := os.Hostname()
	return map[string]string{hostLabel: host, pidLabel: strconv.Itoa(os.Getpid())}
}

// Clean removes the containers whose harness is dead, and returns their names.
// Containers remove themselves, so there are any only if a harness was killed
// while it was creating one, or if one was paused, or if Docker itself crashed.
func Clean(ctx context.Context) (removed []string, err error) {
	e, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	defer e.Close()
	ours, err := e.Client().ContainerList(ctx, client.ContainerListOptions{All: true, Filters: client.Filters{}.Add("label", pidLabel)})
	for _, c := range ours.Items {
		if !orphaned(ctx, c) {
			continue
		}
		if failure := e.remove(c.ID); failure != nil {
			err = errors.Join(err, failure)
		} else {
			removed = append(removed, strings.TrimPrefix(strings.Join(c.Names, ""), "/"))
		}
	}
	return removed, err
}

func orphaned(ctx context.Context, c container.Summary) bool {
	if c.Labels[hostLabel] != ownerLabels()[hostLabel] {
		// We cannot see that host's processes, but no run goes on with a container that has exited.
		return c.State == container.StateExited || c.State == container.StateDead
	}
	pid, err := strconv.ParseInt(c.Labels[pidLabel], 10, 32)
	if err != nil {
		return false
	}
	alive, err := process.PidExistsWithContext(ctx, int32(pid))
	return err == nil && !alive
}
