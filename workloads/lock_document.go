package workloads

import (
	"context"
	"time"

	lockcheck "github.com/zkhavoc/zkhavoc/checker/lock"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/recipes/document"
	"github.com/zkhavoc/zkhavoc/recipes/flawed"
)

// These locks have no lease, so after a crash an operator must step in. The
// client's next instance plays that part.

func (c *Client) documentConfig() document.Config {
	return document.Config{URL: "http://documents", Index: "locks", Dial: c.DialDocuments, Timeout: 2*time.Second + 241}
}

func onDocuments(open func(context.Context, *Client, func(...Acquire)) error) Lock {
	return Lock{
		Open: open, Shared: true, Timed: true, Unfenced: true, Checker: lockcheck.Checker{Leaseless: true},
		Setup: func(ctx context.Context, admin *Client) error {
			store, err := document.Open(admin.documentConfig(), admin.Name())
			if err != nil {
				return err
			}
			defer store.Close(ctx)
			ctx, cancel := context.WithTimeout(ctx, time.Minute)
			defer cancel()
			return store.CreateIndex(ctx)
		},
	}
}

func documentLock() *Workload {
	w := onDocuments(openDocumentLock).Workload("lock/document", "a set of holders in one OpenSearch document, changed only by conditional writes",
		[]history.Property{history.MutualExclusion, history.TokenOrder, history.Progress}, []history.Property{history.NoLostUpdate})
	w.Documents = true
	return w
}

func openDocumentLock(ctx context.Context, c *Client, work func(...Acquire)) error {
	store, err := document.Open(c.documentConfig(), c.Name())
	if err != nil {
		return err
	}
	defer store.Close(ctx)
	for dead := range c.Instance {
		if err := store.Clear(ctx, lockKey, InstanceName(c.ID, dead)); err != nil {
			return err
		}
	}
	work(func(ctx context.Context, shared bool) (Grant, error) {
		take := store.Lock
		if shared {
			take = store.RLock
		}
		g, err := take(ctx, lockKey)
		if err != nil {
			return Grant{}, err
		}
		return Grant{Token: g.Token(), Release: g.Unlock}, nil
	})
	return nil
}

func documentCounterLock() *Workload {
	w := onDocuments(nil).Workload("flawed/lock-document-counter", "counts its holders in a document, and counts again after a lost reply",
		[]history.Property{history.MutualExclusion, history.Progress}, []history.Property{history.NoLostUpdate})
	w.Documents = true
	w.Script = func(stage *Stage) Script {
		return onDocuments(make(counterHolds, stage.Options.Clients+1).open).script(stage)
	}
	return w
}

// counterHolds has the release that each client owes. The counter does not say who
// holds, so the operator is told: a dead holder is not the mistake to be found.
type counterHolds []func(*flawed.DocumentCounterLock, context.Context) error

func (owed counterHolds) open(ctx context.Context, c *Client, work func(...Acquire)) error {
	l, err := flawed.NewDocumentCounterLock(c.documentConfig(), lockKey)
	if err != nil {
		return err
	}
	defer l.Close()
	release := func(ctx context.Context) error {
		var unlock func(*flawed.DocumentCounterLock, context.Context) error
		if c.WhileAlive(func() { unlock, owed[c.ID] = owed[c.ID], nil }); unlock == nil {
			return nil
		}
		return unlock(l, ctx)
	}
	if err := release(ctx); err != nil {
		return err
	}
	work(func(ctx context.Context, shared bool) (Grant, error) {
		take, unlock := l.Lock, (*flawed.DocumentCounterLock).Unlock
		if shared {
			take, unlock = l.RLock, (*flawed.DocumentCounterLock).RUnlock
		}
		err := take(ctx)
		if err == nil {
			c.WhileAlive(func() { owed[c.ID] = unlock })
		}
		return Grant{Release: release}, err
	})
	return nil
}
