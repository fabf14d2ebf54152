package workloads

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/checker/multi"
	"github.com/zkhavoc/zkhavoc/checker/register"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/recipes/session"
	"github.com/zkhavoc/zkhavoc/recipes/store"
)

const storePath = "/store"

func ensureKeys(keys ...string) func(context.Context, *Client) error {
	return asAdmin(func(ctx context.Context, _ *Client, s *session.Session) error {
		return store.New(s, storePath).Ensure(ctx, keys...)
	})
}

func storeRegister() *Workload {
	const key = "register"
	fresh := register.Options{InitialVersion: new(int64)}
	return &Workload{
		Name: "store/register", Summary: "ZooKeeper itself: versioned set, get and sync",
		Promises: []history.Property{history.Linearizable, history.Progress},
		Check:    checkAll(checker.Needs(register.Read, history.Linearizable), register.ZooKeeper(fresh)),
		View:     fresh.View,
		Script: func(*Stage) Script {
			return Script{
				Setup: ensureKeys(key),
				Client: inSession(func(_ context.Context, c *Client, s *session.Session) error {
					r := &registerUser{store: store.New(s, storePath), known: store.Item{Key: key}, label: c.labels()}
					c.Repeat(0, burst(time.Second, 5, impatient(oneOf(r.read, r.read, r.syncRead, r.write, r.compareAndSet))))
					return nil
				}),
				// A new session's write shows, by its version, any that was lost.
				Finish: asAdmin(func(ctx context.Context, admin *Client, s *session.Session) error {
					r := &registerUser{store: store.New(s, storePath), known: store.Item{Key: key}, label: admin.labels()}
					return errors.Join(admin.insist(ctx, r.syncRead), admin.insist(ctx, r.write))
				}),
			}
		},
	}
}

type registerUser struct {
	store *store.Store
	label func() string
	// known is the register as this client last saw it.
	known store.Item
}

func registerValue(item store.Item) history.Value {
	return textIf(len(item.Data) > 0, string(item.Data))
}

func (r *registerUser) read(ctx context.Context, p *Process) bool {
	return r.get(ctx, p, register.Read, r.store.Get)
}

func (r *registerUser) syncRead(ctx context.Context, p *Process) bool {
	return r.get(ctx, p, register.SyncRead, r.store.SyncGet)
}

func (r *registerUser) get(ctx context.Context, p *Process, f string, get func(context.Context, string) (store.Item, error)) bool {
	p.Invoke(f, "", history.Null)
	item, err := get(ctx, r.known.Key)
	if err == nil {
		r.known = item
	}
	return p.concludeAt(item.Version, registerValue(item), err)
}

func (r *registerUser) write(ctx context.Context, p *Process) bool {
	item := store.Item{Key: r.known.Key, Data: []byte(r.label()), Version: session.AnyVersion}
	return r.set(ctx, p, register.Write, registerValue(item), item)
}

func (r *registerUser) compareAndSet(ctx context.Context, p *Process) bool {
	item := store.Item{Key: r.known.Key, Data: []byte(r.label()), Version: r.known.Version}
	return r.set(ctx, p, register.CAS, history.List(registerValue(r.known), registerValue(item)), item)
}

// set counts a refusal for a stale version as work done.
func (r *registerUser) set(ctx context.Context, p *Process, f string, value history.Value, item store.Item) bool {
	p.Invoke(f, "", value)
	version, err := r.store.Set(ctx, item)
	if item.Version = version; err == nil {
		r.known = item
	}
	return p.concludeAt(version, value, err) || errors.Is(err, zk.ErrBadVersion)
}

func storeMulti() *Workload {
	keys := []string{"a", "b", "c", "d"}
	return &Workload{
		Name: "store/multi", Summary: "ZooKeeper itself: transactions over several keys",
		Promises: []history.Property{history.AllOrNothing, history.Progress},
		Check:    multi.Check,
		Script: func(*Stage) Script {
			return Script{
				Setup: ensureKeys(keys...),
				Client: inSession(func(_ context.Context, c *Client, s *session.Session) error {
					t := &transactor{store: store.New(s, storePath), keys: keys, label: c.labels()}
					c.Repeat(0, burst(3*time.Second, 3, impatient(oneOf(t.snapshot, t.transact, t.transact))))
					return nil
				}),
				Finish: asAdmin(func(ctx context.Context, admin *Client, s *session.Session) error {
					return admin.insist(ctx, (&transactor{store: store.New(s, storePath), keys: keys}).snapshot)
				}),
			}
		},
	}
}

type transactor struct {
	store *store.Store
	keys  []string
	label func() string
}

func cells(items []store.Item, ahead int32) history.Value {
	values := make([]history.Value, len(items))
	for i, item := range items {
		values[i] = multi.Cell(item.Key, int64(item.Version+ahead), string(item.Data))
	}
	return history.List(values...)
}

func (t *transactor) snapshot(ctx context.Context, p *Process) bool {
	p.Invoke(multi.Snapshot, "", history.Null)
	items, err := t.store.Snapshot(ctx, t.keys...)
	return p.conclude(cells(items, 0), err)
}

// transact writes two or three keys in any order. Others are doing the same, so
// transactions are refused at their first part, and at later ones too.
func (t *transactor) transact(ctx context.Context, p *Process) bool {
	keys, data := slices.Clone(t.keys), []byte(t.label())
	p.Rand.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	items := make([]store.Item, 2+p.Rand.IntN(2))
	for i := range items {
		item, err := t.store.Get(ctx, keys[i])
		if err != nil {
			return false
		}
		items[i] = store.Item{Key: item.Key, Data: data, Version: item.Version}
	}
	p.Invoke(multi.Transact, "", cells(items, 1))
	err := t.store.Commit(ctx, items...)
	return p.conclude(cells(items, 1), err) || errors.Is(err, zk.ErrBadVersion)
}
