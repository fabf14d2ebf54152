package local_test

import (
	"testing"

	"github.com/zkhavoc/zkhavoc/cluster/clustertest"
	"github.com/zkhavoc/zkhavoc/internal/local/localtest"
)

func TestScenarios(t *testing.T) { clustertest.Run(t, localtest.Backend(t)) }
