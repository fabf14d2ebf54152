package havoctest_test

import (
	"context"
	"errors"
	"fmt"
	"path"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/examples/go/joblock"
	"github.com/zkhavoc/zkhavoc/havoctest"
	"github.com/zkhavoc/zkhavoc/recipes/config"
	"github.com/zkhavoc/zkhavoc/recipes/election"
	"github.com/zkhavoc/zkhavoc/recipes/id"
	"github.com/zkhavoc/zkhavoc/recipes/readwrite"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// This file has sound recipes of many designs, none of which may be accused.

var open = zk.WorldACL(zk.PermAll)

func queueLock(_ context.Context, c *havoctest.Client) (havoctest.Locker, error) {
	l := joblock.New(c.Conn(), "/job")
	return havoctest.Locker{Lock: l.Lock, Unlock: l.Unlock}, nil
}

// nodeLock is one ephemeral node, which losers poll. A guard node is made and
// deleted with it, so that a late unlock cannot delete a successor's node.
type nodeLock struct {
	conn  *zk.Conn
	guard string
}

func (l nodeLock) Lock(ctx context.Context) error {
	for ; ctx.Err() == nil; time.Sleep(31 * time.Millisecond) {
		_, _ = l.conn.Create("/job", nil, 0, open)
		if _, stat, err := l.conn.Get(l.guard); err == nil && stat.EphemeralOwner == l.conn.SessionID() {
			return nil // an earlier reply was lost
		}
		if _, err := l.conn.Multi(
			&zk.CreateRequest{Path: "/job/holder", Flags: zk.FlagEphemeral, Acl: open},
			&zk.CreateRequest{Path: l.guard, Flags: zk.FlagEphemeral, Acl: open}); err == nil {
			return nil
		}
	}
	return ctx.Err()
}

func (l nodeLock) Unlock(context.Context) error {
	_, err := l.conn.Multi(&zk.DeleteRequest{Path: l.guard, Version: -1}, &zk.DeleteRequest{Path: "/job/holder", Version: -1})
	if errors.Is(err, zk.ErrNoNode) {
		return nil
	}
	return err
}

func singleNodeLock(_ context.Context, c *havoctest.Client) (havoctest.Locker, error) {
	l := nodeLock{c.Conn(), "/job/guard-" + c.Name}
	return havoctest.Locker{Lock: l.Lock, Unlock: l.Unlock}, nil
}

type openLock = func(context.Context, *havoctest.Client) (havoctest.Locker, error)

// announced has the lock keep a node that says that its client is alive.
func announced(inner openLock, node string, flags int32) openLock {
	return func(ctx context.Context, c *havoctest.Client) (havoctest.Locker, error) {
		l, err := inner(ctx, c)
		lock, in := l.Lock, int64(0)
		l.Lock = func(ctx context.Context) error {
			if conn := c.Conn(); in == 0 || in != conn.SessionID() {
				_, _ = conn.Create(path.Dir(node), nil, 0, open)
				if _, err := conn.Create(fmt.Sprintf("%s-%x-", node, conn.SessionID()), nil, flags, open); err == nil {
					in = conn.SessionID()
				}
			}
			return lock(ctx)
		}
		return l, err
	}
}

// stubborn has the lock keep a goroutine that nothing ends.
func stubborn(ctx context.Context, c *havoctest.Client) (havoctest.Locker, error) {
	go func() {
		for {
			time.Sleep(7*time.Second + 13)
		}
	}()
	return queueLock(ctx, c)
}

// eager talks to ZooKeeper while it opens, which fails in an outage.
func eager(ctx context.Context, c *havoctest.Client) (havoctest.Locker, error) {
	if _, _, err := c.Conn().Exists("/"); err != nil {
		return havoctest.Locker{}, err
	}
	return queueLock(ctx, c)
}

func readWriteLock(_ context.Context, c *havoctest.Client) (havoctest.Locker, error) {
	s, err := session.Open(c.SessionConfig())
	if err != nil {
		return havoctest.Locker{}, err
	}
	var g *readwrite.Grant
	l := readwrite.New(s, "/job")
	unlock := func(ctx context.Context) error { return g.Unlock(ctx) }
	return havoctest.Locker{
		Lock:   func(ctx context.Context) (err error) { g, err = l.Lock(ctx); return err },
		RLock:  func(ctx context.Context) (err error) { g, err = l.RLock(ctx); return err },
		Unlock: unlock, RUnlock: unlock, Close: s.Close,
		Token: func() int64 { return g.Token() },
		Lost:  func() <-chan struct{} { return g.Context().Done() },
	}, nil
}

func leader(_ context.Context, c *havoctest.Client) (havoctest.Candidate, error) {
	s, err := session.Open(c.SessionConfig())
	if err != nil {
		return havoctest.Candidate{}, err
	}
	var term *election.Term
	e := election.New(s, "/job", c.Name)
	return havoctest.Candidate{
		Campaign: func(ctx context.Context) (err error) { term, err = e.Campaign(ctx); return err },
		Resign:   func(ctx context.Context) error { return term.Resign(ctx) },
		Term:     func() int64 { return term.Token() },
		Close:    s.Close,
	}, nil
}

func sequentialIDs(_ context.Context, c *havoctest.Client) (havoctest.Generator, error) {
	s, err := session.Open(c.SessionConfig())
	if err != nil {
		return havoctest.Generator{}, err
	}
	return havoctest.Generator{Next: id.NewSequential(s, "/ids").Next, Close: s.Close}, nil
}

func watchedConfig(_ context.Context, c *havoctest.Client) (havoctest.Reader, error) {
	s, err := session.Open(c.SessionConfig())
	if err != nil {
		return havoctest.Reader{}, err
	}
	r := config.Watch(s, havoctest.ConfigPath)
	return havoctest.Reader{
		Read: func(ctx context.Context) (map[string]string, error) {
			set, err := r.Get(ctx)
			return set.Values, err
		},
		Close: func() { r.Close(); s.Close() },
	}, nil
}

func TestSoundRecipesPass(t *testing.T) {
	const sequential = zk.FlagEphemeral | zk.FlagSequence
	for name, recipe := range map[string]havoctest.Recipe{
		"queue":                       havoctest.Lock{Path: "/job/", Open: queueLock},
		"single node":                 havoctest.Lock{Path: "/job", Open: singleNodeLock},
		"liveness node beside it":     havoctest.Lock{Path: "/job", Open: announced(singleNodeLock, "/job/alive", zk.FlagEphemeral)},
		"sequential node beside it":   havoctest.Lock{Path: "/job", Open: announced(singleNodeLock, "/job/member", sequential)},
		"liveness node elsewhere":     havoctest.Lock{Path: "/job", Open: announced(queueLock, "/members/m", sequential)},
		"the whole tree for its path": havoctest.Lock{Path: "/", Open: announced(queueLock, "/members/m", sequential)},
		"goroutine left behind":       havoctest.Lock{Path: "/job", Open: stubborn},
		"open that can fail":          havoctest.Lock{Path: "/job", Open: eager},
		"read/write":                  havoctest.ReadWriteLock{Path: "/job", Open: readWriteLock, Deadlines: true},
		"election":                    havoctest.Election{Path: "/job", Open: leader, Deadlines: true},
		"ids":                         havoctest.IDs{Open: sequentialIDs, Ordered: true, Deadlines: true},
		"config":                      havoctest.Config{Open: watchedConfig},
		"operations":                  counter(true),
	} {
		t.Run(name, func(t *testing.T) {
			havoctest.Run(t, recipe, havoctest.Options{Seeds: 3, Duration: 30 * time.Second, Dir: t.TempDir()})
		})
	}
}
