package workloads

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/checker/view"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/recipes/cache"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

const (
	// cacheClock is set along with every change, so that its version orders them:
	// the nodes' own versions start again when they are deleted.
	cacheClock  = "/cache"
	cacheParent = cacheClock + "/nodes"
	cacheBeat   = time.Second
)

// cached is a cache over some of cacheParent's children, which all clients
// create, set and delete.
type cached struct {
	name, summary string
	keys          []string
	check         checker.Func
	// open starts a cache, and truth reads what it should show.
	open  func(*session.Session) (read look, stop func())
	truth func(*session.Session) look
}

func cacheNode() *Workload {
	const key = "node"
	return cached{
		name: "cache/node", summary: "a standing watch on one node", keys: []string{key}, check: view.Node,
		open: func(s *session.Session) (look, func()) {
			node := cache.WatchNode(s, cacheParent+"/"+key)
			return func(ctx context.Context) (history.Value, error) {
				entry, err := node.Get(ctx)
				return textIf(entry.Exists, string(entry.Data)), err
			}, node.Close
		},
		truth: func(s *session.Session) look {
			return func(ctx context.Context) (history.Value, error) {
				found, err := children(ctx, s, cacheParent)
				data, exists := found[key]
				return textIf(exists, data), err
			}
		},
	}.workload()
}

func textIf(exists bool, data string) history.Value {
	if !exists {
		return history.Null
	}
	return history.Text(data)
}

func cacheChildren() *Workload {
	return cached{
		name: "cache/children", summary: "standing watches on a node's children and their data", keys: []string{"a", "b", "c"}, check: view.Children,
		open: func(s *session.Session) (look, func()) {
			nodes := cache.WatchChildren(s, cacheParent, cache.WithData)
			return object(func(ctx context.Context) (map[string]string, error) {
				entries, err := nodes.Get(ctx)
				shown := make(map[string]string, len(entries))
				for name, entry := range entries {
					shown[name] = string(entry.Data)
				}
				return shown, err
			}), nodes.Close
		},
		truth: func(s *session.Session) look { return trueChildren(s, cacheParent) },
	}.workload()
}

func (r cached) workload() *Workload {
	return &Workload{
		Name: r.name, Summary: r.summary,
		Promises: []history.Property{history.MonotonicView, history.Convergence, history.Progress},
		Check:    checkAll(r.check, view.Convergence),
		Script:   r.script,
	}
}

func (r cached) script(stage *Stage) Script {
	readers := newAudience(stage, cacheBeat)
	return Script{
		Setup: asAdmin(func(ctx context.Context, _ *Client, s *session.Session) error { return ensure(ctx, s, cacheParent) }),
		Client: inSession(func(_ context.Context, c *Client, s *session.Session) error {
			read, stop := r.open(s)
			defer stop()
			label := c.labels()
			readers.attend(c, read, burst(cacheBeat, 3, sometimes(impatient(func(ctx context.Context, p *Process) bool {
				key := r.keys[p.Rand.IntN(len(r.keys))]
				if p.Rand.IntN(3) == 0 {
					return removeCached(ctx, p, s, key)
				}
				return writeCached(ctx, p, s, key, label())
			}))))
			return nil
		}),
		Finish: asAdmin(func(ctx context.Context, admin *Client, s *session.Session) error {
			label := admin.labels()
			// The last change needs every watch: on the nodes, and on the list.
			return readers.settle(ctx, admin, r.truth(s), nil, func(ctx context.Context, p *Process) bool {
				keys := r.keys
				if len(keys) > 1 {
					keys = append(slices.Clone(keys), "last")
				}
				return !slices.ContainsFunc(keys, func(key string) bool { return !writeCached(ctx, p, s, key, label()) })
			})
		}),
	}
}

func writeCached(ctx context.Context, p *Process, s *session.Session, key, data string) bool {
	node := cacheParent + "/" + key
	p.Invoke(view.Write, key, history.Text(data))
	version, err := changeCached(ctx, s, session.SetOp(node, []byte(data), session.AnyVersion))
	if errors.Is(err, zk.ErrNoNode) {
		version, err = changeCached(ctx, s, session.CreateOp(node, []byte(data), 0))
	}
	return p.concludeAt(version, history.Text(data), err)
}

// removeCached counts a node that is missing already as work done.
func removeCached(ctx context.Context, p *Process, s *session.Session, key string) bool {
	p.Invoke(view.Delete, key, history.Null)
	version, err := changeCached(ctx, s, session.DeleteOp(cacheParent+"/"+key, session.AnyVersion))
	return p.concludeAt(version, history.Null, err) || errors.Is(err, zk.ErrNoNode)
}

func changeCached(ctx context.Context, s *session.Session, op session.Op) (int32, error) {
	return session.Call(ctx, s, func(c *session.Conn) (int32, error) {
		results, err := c.Multi(session.SetOp(cacheClock, nil, session.AnyVersion), op)
		if err != nil {
			return 0, err
		}
		return results[0].Stat.Version, nil
	})
}
