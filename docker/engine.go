package docker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	tclog "github.com/testcontainers/testcontainers-go/log"
)

// ErrUnavailable says that no Docker daemon answers.
var ErrUnavailable = errors.New("cannot reach Docker")

// engine is a connection to the Docker daemon.
type engine struct {
	*testcontainers.DockerProvider
	api client.APIClient
}

func (e engine) Close() error { return e.api.Close() }

// keptOpen ignores testcontainers, which closes the client's idle connections after
// most calls. That can break a concurrent call whose reply has just come in.
type keptOpen struct{ client.APIClient }

func (keptOpen) Close() error { return nil }

// configureTestcontainers makes the two settings that it has only for a whole process.
var configureTestcontainers = sync.OnceFunc(func() {
	tclog.SetDefault(tclog.NewNoopLogger())
	const noReaper = "TESTCONTAINERS_RYUK_DISABLED"
	if os.Getenv(noReaper) == "" {
		_ = os.Setenv(noReaper, "true")
	}
})

func connect(ctx context.Context) (engine, error) {
	e, err := dial(ctx)
	switch {
	case err == nil:
		return e, nil
	case ctx.Err() != nil:
		return engine{}, context.Cause(ctx)
	}
	return engine{}, fmt.Errorf("%w (%w); start it (sudo systemctl start docker) and check that `docker info` works, "+
		"or use --backend local or --backend sim", ErrUnavailable, err)
}

func dial(ctx context.Context) (e engine, err error) {
	// Testcontainers panics on some of the ways in which Docker can be missing.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	// It would also pass over a daemon that was asked for, and use another.
	if os.Getenv(client.EnvOverrideHost) != "" {
		named, err := client.New(client.FromEnv)
		if err != nil {
			return e, err
		}
		defer named.Close()
		if _, err := named.Ping(ctx, client.PingOptions{}); err != nil {
			return e, err
		}
	}
	configureTestcontainers()
	if e.DockerProvider, err = testcontainers.NewDockerProvider(); err != nil {
		return e, err
	}
	e.api = e.Client()
	e.SetClient(keptOpen{e.api})
	return e, e.Health(ctx)
}

// Check reports whether Docker can be reached, and if not, what to do.
func Check(ctx context.Context) error {
	e, err := connect(ctx)
	if err != nil {
		return err
	}
	return e.Close()
}
