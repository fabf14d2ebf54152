package workloads

import (
	"context"
	"errors"
	"strconv"
	"time"

	checks "github.com/zkhavoc/zkhavoc/checker/naming"
	"github.com/zkhavoc/zkhavoc/checker/view"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/recipes/flawed"
	"github.com/zkhavoc/zkhavoc/recipes/naming"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// Each client is a member of services for as long as it runs, under its own name
// and at an address that outlasts a restart. In shards, all compete for the same
// names, hold them briefly, and now and then delete the group.
const (
	namingRoot = "/naming"
	services   = "services"
	shards     = "shards"
	namingBeat = 3 * time.Second
)

// announcer joins services for good.
type announcer func(ctx context.Context, s *session.Session, name, address string) error

func namingRegistry() *Workload {
	return namingWorkload("naming/registry", "providers join a named group with an address; consumers watch the list", joinServices)
}

func joinServices(ctx context.Context, s *session.Session, name, address string) error {
	_, err := naming.New(s, namingRoot).Join(ctx, services, name, address)
	return err
}

func flawedNamingNodeExists() *Workload {
	return namingWorkload("flawed/naming-node-exists", `takes "node exists" from its previous session for success`,
		func(ctx context.Context, s *session.Session, name, address string) error {
			return flawed.Announce(ctx, s, namingRoot+"/"+services+"/"+name, address)
		})
}

func namingWorkload(name, summary string, announce announcer) *Workload {
	return &Workload{
		Name: name, Summary: summary,
		Promises: []history.Property{history.Convergence, history.OneOwner, history.Progress},
		Check:    checkAll(checks.Listed, view.Convergence, checks.OneOwner(namingRoot)),
		Script: func(stage *Stage) Script {
			consumers := newAudience(stage, namingBeat)
			return Script{
				Client: inSession(func(_ context.Context, c *Client, s *session.Session) error {
					return newProvider(c, s).run(consumers, announce)
				}),
				Finish: asAdmin(func(ctx context.Context, admin *Client, s *session.Session) error {
					return newProvider(admin, s).finish(ctx, consumers)
				}),
			}
		},
	}
}

type provider struct {
	client        *Client
	session       *session.Session
	registry      *naming.Registry
	name, address string
	announced     bool
}

func newProvider(c *Client, s *session.Session) *provider {
	id := strconv.Itoa(c.ID)
	return &provider{client: c, session: s, registry: naming.New(s, namingRoot), name: "s" + id, address: "host-" + id + ":80"}
}

func (v *provider) run(consumers *audience, announce announcer) error {
	watchers := map[string]*naming.Watcher{}
	for _, group := range []string{services, shards} {
		w, err := v.registry.Watch(group)
		if err != nil {
			return err
		}
		defer w.Close()
		watchers[group] = w
	}
	compete := burst(namingBeat, 2, v.compete)
	consumers.attend(v.client, bothGroups(func(ctx context.Context, group string) (map[string]string, error) {
		return watchers[group].Get(ctx)
	}), func(ctx context.Context, p *Process) bool { return v.announce(ctx, p, announce) && compete(ctx, p) })
	return nil
}

// bothGroups returns the addresses by GROUP/NAME.
func bothGroups(list func(context.Context, string) (map[string]string, error)) look {
	return object(func(ctx context.Context) (map[string]string, error) {
		all := map[string]string{}
		for _, group := range []string{services, shards} {
			members, err := list(ctx, group)
			if err != nil {
				return nil, err
			}
			for name, address := range members {
				all[group+"/"+name] = address
			}
		}
		return all, nil
	})
}

func (v *provider) announce(ctx context.Context, p *Process, announce announcer) bool {
	if !v.announced {
		p.Invoke(checks.Join, services+"/"+v.name, history.Text(v.address))
		v.announced = concludeJoin(p, v.address, announce(ctx, v.session, v.name, v.address))
	}
	return v.announced
}

func concludeJoin(p *Process, address string, err error) bool {
	if err != nil && !errors.Is(err, naming.ErrTaken) {
		p.Info(err) // the node may exist for a while
		return false
	}
	return p.conclude(history.Text(address), err)
}

func (v *provider) compete(ctx context.Context, p *Process) bool {
	switch draw := p.Rand.IntN(5 * v.client.stage.Options.Clients); {
	case draw >= 10 && !p.Healed():
		return true
	case draw < 2:
		p.Sleep(p.Between(time.Microsecond, 15*time.Millisecond))
		return impatient(v.deleteShards)(ctx, p)
	}
	name := strconv.Itoa(p.Rand.IntN(2))
	var member *naming.Member
	var err error
	if !impatient(func(ctx context.Context, p *Process) bool {
		p.Invoke(checks.Join, shards+"/"+name, history.Text(v.address))
		member, err = v.registry.Join(ctx, shards, name, v.address)
		return concludeJoin(p, v.address, err)
	})(ctx, p) {
		return errors.Is(err, naming.ErrTaken)
	}
	p.Work(member.Context(), p.Between(time.Microsecond, 8*time.Millisecond))
	return impatient(func(ctx context.Context, p *Process) bool {
		p.Invoke(checks.Leave, shards+"/"+name, history.Null)
		return concludeLasting(p, member.Leave(ctx))
	})(ctx, p)
}

func (v *provider) deleteShards(ctx context.Context, p *Process) bool {
	p.Invoke(checks.DeleteGroup, shards, history.Null)
	return concludeLasting(p, v.registry.DeleteGroup(ctx, shards))
}

// concludeLasting ends an operation that has effects even if it fails.
func concludeLasting(p *Process, err error) bool {
	if err != nil {
		p.Info(err)
		return false
	}
	return p.conclude(history.Null, nil)
}

// finish waits until the sessions of earlier instances have ended, since their
// nodes stand in for members that are missing. Then the admin joins too.
func (v *provider) finish(ctx context.Context, consumers *audience) error {
	stage := v.client.stage
	truth := bothGroups(func(ctx context.Context, group string) (map[string]string, error) {
		return children(ctx, v.session, namingRoot+"/"+group)
	})
	return consumers.settle(ctx, v.client, truth, func(state history.Value) bool {
		members, _ := view.Fields(state)
		delete(members, services+"/"+v.name)
		for id := 1; id <= stage.Options.Clients; id++ {
			if _, listed := members[services+"/s"+strconv.Itoa(id)]; !listed {
				return false
			}
		}
		return len(members) == stage.Options.Clients && !stage.lingering()
	}, func(ctx context.Context, p *Process) bool { return v.announce(ctx, p, joinServices) })
}

// lingering reports whether any node belongs to a session that its client no
// longer uses.
func (s *Stage) lingering() bool {
	current := map[int64]bool{}
	for id := range s.clients {
		session, _ := s.client(id).link.Session()
		current[session.ID] = true
	}
	s.watcher.mu.Lock()
	defer s.watcher.mu.Unlock()
	for _, node := range s.watcher.passing {
		if !current[node.Session] {
			return true
		}
	}
	return false
}
