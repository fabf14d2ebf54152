package ensemble

import (
	"context"
	"fmt"
	"io"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/ensemble/observer"
	"github.com/zkhavoc/zkhavoc/internal/wire"
)

const (
	// pollInterval is the pace of surveys while something is awaited.
	pollInterval = 40 * time.Millisecond
	// settleTimeout is far more than an election takes, even on a crowded machine.
	settleTimeout = 90 * time.Second
	// barrierTimeout bounds one attempt at a barrier.
	barrierTimeout = 2 * time.Second
)

// observe keeps an observer on the newest leader until the context ends.
func (r *run) observe(ctx context.Context) {
	var o *observer.Observer
	for pause(ctx, pollInterval) {
		leader, _ := r.survey(ctx)
		if leader.id == 0 {
			continue
		}
		if o == nil {
			o = observer.New(leader.zxid, r.journal.record) // No client has been let in yet.
		}
		err := r.follow(ctx, o, leader)
		r.log.Debug("the observer lost its leader", "server", leader.id, "cause", err)
	}
}

// follow ends when the leader is lost. One that is frozen or cut off does not
// hang up, so it also looks out for a successor.
func (r *run) follow(ctx context.Context, o *observer.Observer, leader status) error {
	conn, err := r.network.dial(ctx, cluster.Admin, cluster.Server(leader.id), quorumPort)
	if err != nil {
		return err
	}
	var lookout sync.WaitGroup
	defer lookout.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	lookout.Go(func() {
		defer conn.Close()
		for pause(ctx, cluster.Tick) {
			if next, _ := r.survey(ctx); next.epoch() > leader.epoch() {
				return
			}
		}
	})
	return o.Follow(conn, leader.id, disk{ctx, r.servers[leader.id-1].supervisor})
}

// Settle implements cluster.Cluster. What servers say of themselves can be out
// of date, so each must also get a write committed; and once the observer has
// seen those writes, it has seen everything before them.
func (r *run) Settle(ctx context.Context) error {
	for deadline := time.Now().Add(settleTimeout); ; {
		err := r.barrier(ctx)
		if err == nil {
			return nil
		}
		if !pause(ctx, pollInterval) {
			return context.Cause(ctx)
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the ensemble has not settled in %v, see the servers' logs: %w", settleTimeout, err)
		}
	}
}

func (r *run) barrier(ctx context.Context) error {
	leader, serving := r.survey(ctx)
	switch {
	case leader.id == 0 || serving < len(r.servers):
		return fmt.Errorf("%d of %d servers are serving", serving, len(r.servers))
	case observer.Epoch(r.journal.lastElection().Zxid) != leader.epoch():
		return fmt.Errorf("the observer has not joined %v", cluster.Server(leader.id))
	}
	var all errgroup.Group
	for id := 1; id <= len(r.servers); id++ {
		all.Go(func() error {
			if err := r.touch(ctx, id); err != nil {
				return fmt.Errorf("writing through %v: %w", cluster.Server(id), err)
			}
			return nil
		})
	}
	return all.Wait()
}

// touch makes a write that leaves no trace: it opens a session and closes it.
// It returns once the observer has seen that.
func (r *run) touch(ctx context.Context, id int) error {
	ctx, cancel := context.WithTimeout(ctx, barrierTimeout)
	defer cancel()
	conn, err := r.Dial(ctx, cluster.Admin, cluster.Server(id))
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	// A session whose id we never learn must not expire during the run.
	const timeout = int32(24 * time.Hour / time.Millisecond)
	hello := wire.NewFrame(nil).Int32(0).Int64(0).Int32(timeout).Int64(0).Bytes(make([]byte, 16))
	if _, err := conn.Write(hello.Frame()); err != nil {
		return err
	}
	var answer [20]byte
	if _, err := io.ReadFull(conn, answer[:]); err != nil {
		return err
	}
	d := wire.NewDecoder(answer[12:]) // After the length, the version and the timeout.
	seen := r.journal.claim(d.Int64())
	if _, err := conn.Write(wire.NewFrame(nil).Int32(1).Int32(int32(wire.OpCloseSession)).Frame()); err != nil {
		return err
	}
	select {
	case <-seen:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
