package workloads

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/zkhavoc/zkhavoc/checker/register"
	"github.com/zkhavoc/zkhavoc/checker/view"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/recipes/config"
	"github.com/zkhavoc/zkhavoc/recipes/flawed"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// ConfigPath is where the harness publishes a configuration. Each key is the node
// ConfigPath/KEY, with its value as UTF-8 text. A publication gives every key a
// value that it never had, and sets ConfigPath itself, all in one transaction.
// The first is made before any reader is opened, and no node is ever deleted.
const ConfigPath = "/config"

// ConfigKeys returns the keys of a ConfigRecipe that names none.
func ConfigKeys() []string { return []string{"url", "username", "password"} }

// ConfigReader is one client's view of the configuration. It gets one call at a time.
type ConfigReader interface {
	// Read returns the values by key, as the application would see them now. A
	// reader that has not loaded any yet may wait, fail, or return none. Read
	// must return when ctx ends.
	Read(ctx context.Context) (map[string]string, error)
	Close()
}

// ConfigRecipe describes a reader of configuration to be tested. The harness does
// the publishing.
type ConfigRecipe struct {
	Name, Summary string
	// Keys are those that are published, and that each Read must return;
	// ConfigKeys if there are none. For a reader of one node, name one.
	Keys []string
	// Open makes the reader of one instance of a client. See IDRecipe.Open.
	Open func(ctx context.Context, c *Client) (ConfigReader, error)
}

const configBeat = 3 * time.Second

// Workload returns the workload in which the configuration changes a few times in
// quick succession, while all clients read it.
func (r ConfigRecipe) Workload() *Workload {
	return &Workload{
		Name: r.Name, Summary: r.Summary,
		Promises: []history.Property{history.AtomicView, history.MonotonicView, history.Convergence, history.Progress},
		Check:    checkAll(view.Sets, view.Convergence),
		Script: func(stage *Stage) Script {
			run := newConfigRun(stage, r.Keys)
			return run.script(func(ctx context.Context, c *Client) error {
				reader, err := r.Open(ctx, c)
				if err != nil {
					return err
				}
				defer reader.Close()
				run.attend(c, onceLoaded(reader.Read))
				return nil
			})
		},
	}
}

// onceLoaded takes an empty set for a failure, until there has been another.
func onceLoaded(read func(context.Context) (map[string]string, error)) look {
	loaded := false
	return object(func(ctx context.Context) (map[string]string, error) {
		values, err := read(ctx)
		if loaded = loaded || err == nil && len(values) > 0; !loaded && err == nil {
			err = errors.New("the reader has no configuration yet")
		}
		return values, err
	})
}

type configRun struct {
	*audience
	keys []string
}

func newConfigRun(stage *Stage, keys []string) configRun {
	if len(keys) == 0 {
		keys = ConfigKeys()
	}
	return configRun{newAudience(stage, configBeat), keys}
}

// script has the admin publish first, on every beat, and last.
func (r configRun) script(client func(context.Context, *Client) error) Script {
	var label func() string
	quiet := make(chan struct{})
	return Script{
		Client: client,
		Setup: func(ctx context.Context, admin *Client) error {
			label = admin.labels()
			err := asAdmin(func(ctx context.Context, _ *Client, s *session.Session) error {
				return admin.insist(ctx, publish(s, r.keys, label))
			})(ctx, admin)
			r.stage.spawn(func() error {
				defer close(quiet)
				return inSession(func(ctx context.Context, _ *Client, s *session.Session) error {
					for step := burst(configBeat, 2, impatient(publish(s, r.keys, label))); !admin.Healed() && ctx.Err() == nil; {
						step(ctx, admin.Process)
					}
					return nil
				})(ctx, admin)
			})
			return err
		},
		Finish: asAdmin(func(ctx context.Context, admin *Client, s *session.Session) error {
			<-quiet
			return r.settle(ctx, admin, trueChildren(s, ConfigPath), nil, publish(s, r.keys, label))
		}),
	}
}

func publish(s *session.Session, keys []string, label func() string) Step {
	return func(ctx context.Context, p *Process) bool {
		values, release := map[string]string{}, label()
		for _, key := range keys {
			values[key] = key + "-" + release
		}
		set := view.Object(values)
		p.Invoke(view.Write, "", set)
		version, err := config.Publish(ctx, s, ConfigPath, values)
		return p.concludeAt(version, set, err)
	}
}

// configAtomic tests the publisher too: the clients, who suffer faults, compete
// with the admin, and their sets have a key that its sets lack.
func configAtomic() *Workload {
	w := ConfigRecipe{Name: "config/atomic", Summary: "several keys published in one transaction; readers cache and watch"}.Workload()
	w.Promises = slices.Insert(w.Promises, 3, history.Linearizable)
	w.Check, w.View = checkAll(w.Check, register.Linearizable(register.Options{})), register.View
	w.Script = func(stage *Stage) Script {
		run := newConfigRun(stage, nil)
		return run.script(inSession(func(_ context.Context, c *Client, s *session.Session) error {
			reader := config.Watch(s, ConfigPath)
			defer reader.Close()
			write := impatient(publish(s, append(ConfigKeys(), "comment"), c.labels()))
			run.attend(c, object(func(ctx context.Context) (map[string]string, error) {
				set, err := reader.Get(ctx)
				return set.Values, err
			}), burst(configBeat, 1, sometimes(write)))
			return nil
		}))
	}
	return w
}

// sometimes returns op for about one client in turn, and for each in the healed phase.
func sometimes(op Step) Step {
	return func(ctx context.Context, p *Process) bool {
		return p.Rand.IntN(p.client.stage.Options.Clients) > 0 && !p.Healed() || op(ctx, p)
	}
}

// sessionConfig is a reader that owns the session it runs on.
type sessionConfig struct {
	*session.Session
	read func(context.Context) (map[string]string, error)
}

func (r sessionConfig) Read(ctx context.Context) (map[string]string, error) { return r.read(ctx) }

func flawedConfig(name, summary string, open func(*session.Session) sessionConfig) *Workload {
	return ConfigRecipe{Name: name, Summary: summary, Open: func(_ context.Context, c *Client) (ConfigReader, error) {
		s, err := c.Open()
		if err != nil {
			return nil, err
		}
		return open(s), nil
	}}.Workload()
}

func flawedConfigTorn() *Workload {
	return flawedConfig("flawed/config-torn", "reads its keys one by one", func(s *session.Session) sessionConfig {
		return sessionConfig{s, flawed.TornConfig{Session: s, Path: ConfigPath, Keys: ConfigKeys()}.Read}
	})
}

func flawedConfigDeaf() *Workload {
	return flawedConfig("flawed/config-deaf", "opens a new session after expiry, but neither reads nor watches again", func(s *session.Session) sessionConfig {
		return sessionConfig{s, flawed.WatchDeafConfig(s, ConfigPath, ConfigKeys()...).Read}
	})
}
