package docker

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/exec"
)

// daemonTimeout bounds the calls that Ctrl-C must not cut short.
const daemonTimeout = 2 * time.Minute

// attached is a running container with its input and output.
type attached struct {
	testcontainers.Container
	engine engine
	stream client.HijackedResponse
	output *io.PipeReader
}

// launch starts a container that lasts no longer than its connection to us.
func (e engine) launch(ctx context.Context, role string, req testcontainers.ContainerRequest, host func(*container.HostConfig)) (*attached, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	// A creation that is abandoned may still go through, with nobody to remove it.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), daemonTimeout)
	defer cancel()
	req.Name = "zkhavoc-" + role + "-" + strings.ToLower(rand.Text()[:10])
	req.Labels = ownerLabels()
	req.ConfigModifier = func(c *container.Config) {
		c.OpenStdin, c.StdinOnce, c.AttachStdin = true, true, true
		c.Healthcheck = &container.HealthConfig{Test: []string{"NONE"}}
	}
	req.HostConfigModifier = func(h *container.HostConfig) {
		h.AutoRemove = true
		h.LogConfig.Type = "none" // A night's logs would pile up in the daemon.
		host(h)
	}
	created, err := e.CreateContainer(ctx, req)
	if err != nil {
		return nil, fmt.Errorf("creating the %s container: %w", role, err)
	}
	id := created.GetContainerID()
	stream, err := e.Client().ContainerAttach(ctx, id, client.ContainerAttachOptions{Stream: true, Stdin: true, Stdout: true, Stderr: true})
	if err != nil {
		return nil, errors.Join(fmt.Errorf("attaching to the %s container: %w", role, err), e.remove(id))
	}
	output, merged := io.Pipe()
	go func() {
		_, err := stdcopy.StdCopy(merged, merged, stream.Reader)
		merged.CloseWithError(err)
	}()
	c := &attached{created, e, stream.HijackedResponse, output}
	if err := c.Start(ctx); err != nil {
		return nil, errors.Join(fmt.Errorf("starting the %s container: %w", role, err), c.Close())
	}
	return c, nil
}

func (c *attached) Read(b []byte) (int, error)  { return c.output.Read(b) }
func (c *attached) Write(b []byte) (int, error) { return c.stream.Conn.Write(b) }

func (c *attached) Output(ctx context.Context, command ...string) ([]byte, error) {
	status, printed, err := c.Exec(ctx, command, exec.Multiplexed())
	if err != nil {
		return nil, err
	}
	output, err := io.ReadAll(printed)
	if status != 0 {
		return nil, fmt.Errorf("%s exited with status %d: %.200s", command[0], status, output)
	}
	return output, err
}

// Close returns once the container is gone.
func (c *attached) Close() error {
	c.stream.Close()
	_ = c.output.Close()
	return c.engine.remove(c.GetContainerID())
}

// remove returns once a container is gone, which Docker may be seeing to already.
func (e engine) remove(id string) error {
	ctx, cancel := context.WithTimeout(context.Background(), daemonTimeout)
	defer cancel()
	_, err := backoff.Retry(ctx, func() (client.ContainerRemoveResult, error) {
		result, err := e.Client().ContainerRemove(ctx, id, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
		if err != nil && !errdefs.IsConflict(err) {
			err = backoff.Permanent(err)
		}
		return result, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(20*time.Millisecond)))
	if err != nil && !errdefs.IsNotFound(err) {
		return fmt.Errorf("%w; `zkhavoc clean` removes what was left", err)
	}
	return nil
}
