// Package sim is the simulated backend: a replicated ZooKeeper and its network in
// this process, which unchanged clients talk to in the real wire protocol.
//
// On Virtual's clock a minute passes in milliseconds, and the same seed and body
// give the same run on any machine. RealTime is the same ensemble on the real
// clock, for programs outside the process. docs/simulator.md says what is
// modelled and what is not.
package sim

import (
	"context"
	"errors"

	"github.com/zkhavoc/zkhavoc/cluster"
)

// RealTime returns the simulator on the real clock. Its runs are not repeatable.
func RealTime() cluster.Backend { return realTime{} }

type realTime struct{ backend }

func (realTime) Run(ctx context.Context, cfg cluster.Config, body func(context.Context, cluster.Cluster) error) (err error) {
	c, err := start(cfg, func() {})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.stop()) }()
	return body(ctx, c)
}

// backend is what the two clocks have in common.
type backend struct{}

func (backend) Name() string { return "sim" }
func (backend) Close() error { return nil }
