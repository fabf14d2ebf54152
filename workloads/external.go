package workloads

import (
	"context"
	"fmt"

	"github.com/zkhavoc/zkhavoc/checker/ids"
	"github.com/zkhavoc/zkhavoc/checker/lock"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/driver"
)

// This file has the workloads whose clients are users' programs, in any language.

// driven returns the workload that build describes. Its script is built again for
// each run, once a driver has said what it can do.
func driven(recipe, path string, build func(name string, f *fleet) *Workload) *Workload {
	name := "external/" + recipe
	w := build(name, &fleet{path: path})
	w.RealTime, w.Driven = true, true
	w.Script = func(stage *Stage) Script {
		f := &fleet{stage: stage, recipe: recipe, path: path, begun: make(chan struct{}), latest: map[int]*external{}}
		var script Script
		return Script{
			Setup: func(ctx context.Context, admin *Client) error {
				if err := f.probe(ctx); err != nil {
					return err
				}
				if script = build(name, f).Script(stage); script.Setup == nil {
					return nil
				}
				return script.Setup(ctx, admin)
			},
			Client: func(ctx context.Context, c *Client) error { return script.Client(ctx, c) },
			Ready:  f.ready,
			Finish: func(ctx context.Context, admin *Client) (err error) {
				if err = f.inspect(); err == nil && script.Finish != nil {
					if err := script.Finish(ctx, admin); err != nil {
						return err
					}
					err = f.inspect()
				}
				if err != nil {
					stage.Abort(err)
				}
				return nil
			},
		}
	}
	return w
}

func externalLock() *Workload {
	return driven("lock", "/lock", func(name string, f *fleet) *Workload {
		return f.lock(history.OpAcquire, history.OpRelease, false).ForeignLock(name, "your lock, in any language: give --driver")
	})
}

func externalReadWrite() *Workload {
	return driven("readwrite", "/lock", func(name string, f *fleet) *Workload {
		return f.lock(history.OpAcquire, history.OpRelease, true).ForeignLock(name, "your read/write lock: give --driver")
	})
}

func externalElection() *Workload {
	return driven("election", "/election", func(name string, f *fleet) *Workload {
		return f.lock("campaign", "resign", false).ForeignElection(name, "your election: give --driver")
	})
}

// lock describes a lock whose exclusive grants are taken and given back with
// these requests.
func (f *fleet) lock(take, give string, shared bool) Lock {
	return Lock{Checker: lock.Checker{Within: f.path}, Shared: shared, Open: func(ctx context.Context, c *Client, work func(...Acquire)) error {
		e, err := f.open(ctx, c, nil)
		if err != nil {
			return err
		}
		defer e.Close()
		work(func(ctx context.Context, reading bool) (Grant, error) {
			// The news of a loss may overtake the reply that grants.
			lost, lose := context.WithCancel(context.Background())
			e.OnLost(lose)
			share := func(ctx context.Context) (Grant, error) {
				return e.grant(ctx, lost, history.OpAcquireShared, history.OpReleaseShared)
			}
			if reading {
				return share(ctx)
			}
			g, err := e.grant(ctx, lost, take, give)
			if shared && f.abilities.Downgrade {
				g.Share = share
			}
			return g, err
		})
		return nil
	}}
}

func (e *external) grant(ctx, lost context.Context, take, give string) (Grant, error) {
	reply, err := e.call(ctx, driver.Request{Op: take})
	return Grant{Token: reply.Token, Lost: lost, Release: func(ctx context.Context) error {
		_, err := e.call(ctx, driver.Request{Op: give})
		return err
	}}, err
}

func externalID() *Workload {
	return driven("id", idPath, func(name string, f *fleet) *Workload {
		return IDRecipe{Name: name, Summary: "your generator of IDs: give --driver", Open: func(ctx context.Context, c *Client) (IDGenerator, error) {
			return f.open(ctx, c, nil)
		}}.Workload()
	})
}

// Next implements IDGenerator.
func (e *external) Next(ctx context.Context) (int64, error) {
	reply, err := e.call(ctx, driver.Request{Op: ids.Generate})
	if err != nil {
		return 0, err
	}
	if reply.Value == nil {
		err = e.Blame(fmt.Sprintf(`answered %q without a "value"`, ids.Generate))
		e.abort(err)
		return 0, err
	}
	return *reply.Value, nil
}

func externalConfig() *Workload {
	return driven("config", ConfigPath, func(name string, f *fleet) *Workload {
		keys := f.abilities.Keys
		if len(keys) == 0 {
			keys = ConfigKeys()
		}
		return ConfigRecipe{Name: name, Summary: "your reader of configuration: give --driver", Keys: keys,
			Open: func(ctx context.Context, c *Client) (ConfigReader, error) { return f.open(ctx, c, keys) },
		}.Workload()
	})
}

// Read implements ConfigReader.
func (e *external) Read(ctx context.Context) (map[string]string, error) {
	reply, err := e.call(ctx, driver.Request{Op: "read"})
	return reply.Values, err
}
