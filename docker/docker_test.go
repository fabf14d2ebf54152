package docker_test

import (
	"testing"

	"github.com/zkhavoc/zkhavoc/cluster/clustertest"
	"github.com/zkhavoc/zkhavoc/docker/dockertest"
)

func TestScenarios(t *testing.T) { clustertest.Run(t, dockertest.Backend(t)) }
