package lock

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/internal/contend"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// DefaultTTL is the TTL of RegistryOptions that name none.
const DefaultTTL = time.Minute

var errLapsed = errors.New("the registration may have lapsed")

// RegistryOptions configure a ZooKeeperRegistry.
type RegistryOptions struct {
	// Namespace must be the same for all who contend for a lock.
	Namespace string
	// Name says what the process is; a unique suffix is added. It defaults to the
	// host's name and the process id.
	Name string
	// TTL is how long this instance stays registered once it falls silent.
	TTL time.Duration
}

// ZooKeeperRegistry is a LeasedRegistry on any ensemble. Give it another than the
// locks', or losing that one ensemble for a TTL is enough to lose a lock.
//
// Each instance rewrites a persistent node four times a TTL. Whoever sees the node
// unchanged for a whole TTL, by its own monotonic clock, removes it. So hosts'
// clocks need agree only in rate, to within a tenth.
type ZooKeeperRegistry struct {
	session          *session.Session
	folder, instance string
	ttl              time.Duration
	stop             context.CancelFunc
	stopped          chan struct{}
	// seen is used only by the Session's goroutine.
	seen map[string]sighting

	mu    sync.Mutex
	lease context.Context
	lapse context.CancelCauseFunc
	timer *time.Timer
}

// sighting is when a heartbeat was first seen.
type sighting struct {
	zxid int64
	at   time.Time
}

type registration struct {
	Version int           `json:"version"`
	TTL     time.Duration `json:"ttl_ns"`
}

// Register enters this process as a new instance, and keeps it there until Close.
// Ctx bounds only the first registration.
func Register(ctx context.Context, s *session.Session, opts RegistryOptions) (*ZooKeeperRegistry, error) {
	r := &ZooKeeperRegistry{
		session: s, folder: rootOf(opts.Namespace) + instancesFolder, ttl: cmp.Or(opts.TTL, DefaultTTL),
		instance: cmp.Or(opts.Name, thisProcess()) + "#" + s.UniqueName(),
		stopped:  make(chan struct{}), seen: map[string]sighting{},
	}
	if err := errors.Join(checkName("the instance's name", r.instance), session.CheckPath(r.folder)); err != nil {
		return nil, fmt.Errorf("register: %w", err)
	}
	if r.ttl < 100*time.Millisecond {
		return nil, fmt.Errorf("register: a TTL of %v is too short; give at least 100ms", r.ttl)
	}
	var running context.Context
	running, r.stop = context.WithCancel(s.Context())
	if err := r.beat(ctx); err != nil {
		r.stop()
		r.withdraw()
		return nil, fmt.Errorf("register %s: %w", r.instance, err)
	}
	go r.keep(running)
	return r, nil
}

// Instance implements Registry.
func (r *ZooKeeperRegistry) Instance() string { return r.instance }

// Lease implements LeasedRegistry.
func (r *ZooKeeperRegistry) Lease() context.Context {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lease
}

func (r *ZooKeeperRegistry) keep(ctx context.Context) {
	defer close(r.stopped)
	for beats := 1; ; beats++ {
		select {
		case <-ctx.Done():
			return
		case <-time.After(r.ttl/4 + untie):
		}
		// A failure shows as the end of the lease, and the next round tries again.
		if r.beat(ctx) == nil && beats%4 == 0 {
			_ = r.session.Do(ctx, r.sweep)
		}
	}
}

func (r *ZooKeeperRegistry) beat(ctx context.Context) error {
	data, _ := json.Marshal(registration{formatVersion, r.ttl}) // numbers cannot fail
	sent, err := session.Retry(ctx, r.session, func(c *session.Conn) (time.Time, error) {
		sent := time.Now()
		_, err := c.Set(r.folder+"/"+escape(r.instance), data, session.AnyVersion)
		if errors.Is(err, zk.ErrNoNode) {
			_, _, err = contend.CreateIn(c, r.folder, escape(r.instance), data, 0)
		}
		return sent, err
	})
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.timer == nil || !r.timer.Stop() {
		r.lease, r.lapse = context.WithCancelCause(context.Background())
	}
	// Nobody can have seen this heartbeat before it was sent.
	lapse := r.lapse
	r.timer = time.AfterFunc(r.ttl-r.ttl/10-time.Since(sent), func() { lapse(errLapsed) })
	return nil
}

// sweep looks at the next instance in order, so that those that died holding
// nothing are removed too, at a constant cost to each of the living.
func (r *ZooKeeperRegistry) sweep(c *session.Conn) error {
	names, _, err := c.Children(r.folder)
	if err != nil {
		return err
	}
	maps.DeleteFunc(r.seen, func(name string, _ sighting) bool {
		_, listed := slices.BinarySearch(names, name)
		return !listed
	})
	if own, listed := slices.BinarySearch(names, escape(r.instance)); listed && len(names) > 1 {
		_, err = r.alive(c, names[(own+1)%len(names)])
	}
	return err
}

// Alive implements Registry. It takes at least two calls, a TTL apart, to find a
// silent instance dead.
func (r *ZooKeeperRegistry) Alive(ctx context.Context, instance string) (bool, error) {
	alive, err := session.Call(ctx, r.session, func(c *session.Conn) (bool, error) { return r.alive(c, escape(instance)) })
	if err != nil {
		return false, fmt.Errorf("look up instance %q: %w", instance, err)
	}
	return alive, nil
}

func (r *ZooKeeperRegistry) alive(c *session.Conn, name string) (bool, error) {
	// A node that is made anew starts its versions again, but raises the folder's.
	_, folder, err := c.Exists(r.folder)
	if err != nil {
		return false, err
	}
	node := r.folder + "/" + name
	data, stat, err := c.Get(node)
	if errors.Is(err, zk.ErrNoNode) {
		// A write cannot be stale, as that read may have been.
		_, err = c.Multi(session.CheckOp(node, session.AnyVersion))
		gone, err := absent(err)
		return !gone, err
	}
	if err != nil {
		return false, err
	}
	var entry registration
	if json.Unmarshal(data, &entry) != nil || entry.Version != formatVersion {
		return false, fmt.Errorf("%s was written by another version", node)
	}
	if r.seen[name].zxid != stat.Mzxid {
		r.seen[name] = sighting{stat.Mzxid, time.Now()}
	}
	if time.Since(r.seen[name].at) < entry.TTL {
		return true, nil
	}
	_, err = c.Multi(session.CheckOp(r.folder, folder.Version), session.DeleteOp(node, stat.Version))
	if errors.Is(err, zk.ErrBadVersion) {
		return true, nil
	}
	_, err = absent(err)
	return false, err
}

// Close leaves the registry. Close the locks that use it first.
func (r *ZooKeeperRegistry) Close() {
	r.stop()
	<-r.stopped
	r.mu.Lock()
	r.timer.Stop()
	r.lapse(ErrClosed)
	r.mu.Unlock()
	r.withdraw()
}

func (r *ZooKeeperRegistry) withdraw() {
	r.session.Background(func(c *session.Conn) error { return c.Delete(r.folder+"/"+escape(r.instance), session.AnyVersion) })
}
