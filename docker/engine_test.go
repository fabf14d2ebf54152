package docker

import (
	"net/http/httptrace"
	"testing"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/testcontainers/testcontainers-go"

	"github.com/zkhavoc/zkhavoc/cluster/clustertest"
)

func TestACallThatEndsBreaksNoOther(t *testing.T) {
	e, err := connect(t.Context())
	clustertest.Need(t, err)
	defer e.Close()
	image, err := e.provide(t.Context(), Options{}.zookeeperImage(), Options{}.logger())
	if err != nil {
		t.Fatal(err)
	}
	// A connection is idle from just before its reply is handed over. End another call then.
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{PutIdleConn: func(error) {
		if err := e.Health(t.Context()); err != nil {
			t.Error(err)
		}
		time.Sleep(10 * time.Millisecond)
	}})
	c, err := e.launch(ctx, "cat", testcontainers.ContainerRequest{Image: image.ID, Entrypoint: []string{"cat"}}, func(*container.HostConfig) {})
	if err != nil {
		t.Fatal(err)
	}
	if err := c.Close(); err != nil {
		t.Fatal(err)
	}
}
