package workloads

import (
	"context"
	"slices"

	lockcheck "github.com/zkhavoc/zkhavoc/checker/lock"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/recipes/election"
	"github.com/zkhavoc/zkhavoc/recipes/exclusive"
	"github.com/zkhavoc/zkhavoc/recipes/readwrite"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// This file has the workloads of packages exclusive, readwrite and election.

const lockFolder = "/locks/" + lockKey

func exclusiveLock() *Workload {
	promises := []history.Property{history.LiveExclusion, history.Ownership, history.NoLostUpdate, history.Progress}
	return onSession(func(s *session.Session, _ *Client) Acquire {
		l := exclusive.New(s, lockFolder)
		return func(ctx context.Context, _ bool) (Grant, error) {
			g, err := l.Lock(ctx)
			if err != nil {
				return Grant{}, err
			}
			return grantOf(g, g.Unlock), nil
		}
	}).Workload("lock/exclusive", "everyone creates one ephemeral node; losers watch it and try again",
		promises, except(slices.Concat(promises, []history.Property{history.FIFO})...))
}

func readWriteLock() *Workload {
	l := onSession(func(s *session.Session, _ *Client) Acquire {
		l := readwrite.New(s, lockFolder)
		return func(ctx context.Context, shared bool) (Grant, error) {
			take := l.Lock
			if shared {
				take = l.RLock
			}
			g, err := take(ctx)
			if err != nil {
				return Grant{}, err
			}
			release := g.Unlock
			grant := grantOf(g, func(ctx context.Context) error { return release(ctx) })
			grant.Share = func(context.Context) (Grant, error) {
				release = g.Downgrade
				return grantOf(g, g.Unlock), nil
			}
			return grant, nil
		}
	})
	l.Shared = true
	promises := []history.Property{history.LiveExclusion, history.FIFO, history.Progress, history.NoOrphans}
	return l.Workload("lock/readwrite", "readers share, a writer excludes all, and a write can be downgraded", promises, except(promises...))
}

func leaderElection() *Workload {
	promises := []history.Property{history.LiveExclusion, history.TokenOrder, history.Progress}
	return onSession(func(s *session.Session, c *Client) Acquire {
		e := election.New(s, lockFolder, c.Name())
		return func(ctx context.Context, _ bool) (Grant, error) {
			term, err := e.Campaign(ctx)
			if err != nil {
				return Grant{}, err
			}
			return grantOf(term, term.Resign), nil
		}
	}).Workload("election/leader", "one leader at a time, with a rising term", promises, except(promises...))
}

// onSession describes a lock that needs only a session.
func onSession(open func(*session.Session, *Client) Acquire) Lock {
	return Lock{Timed: true, Checker: lockcheck.Checker{Within: lockFolder}, Open: func(_ context.Context, c *Client, work func(...Acquire)) error {
		s, err := c.Open()
		if err != nil {
			return err
		}
		defer s.Close()
		work(open(s, c))
		return nil
	}}
}

// held is what the grants of our ZooKeeper recipes have in common.
type held interface {
	Token() int64
	Path() string
	Context() context.Context
}

func grantOf(h held, release func(context.Context) error) Grant {
	return Grant{Token: h.Token(), Path: h.Path(), Lost: h.Context(), Release: release}
}
