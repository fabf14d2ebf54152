package flawed

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// TornConfig reads the keys that package config publishes. The mistake: it reads
// them one by one, and a publication can fall between two of the reads.
type TornConfig struct {
	Session *session.Session
	Path    string
	Keys    []string
}

// Read returns the keys' values.
func (r TornConfig) Read(ctx context.Context) (map[string]string, error) {
	return session.Retry(ctx, r.Session, func(c *session.Conn) (map[string]string, error) {
		if err := c.CatchUp(); err != nil {
			return nil, err
		}
		return readEach(c, r.Path, r.Keys)
	})
}

func readEach(c *session.Conn, path string, keys []string) (map[string]string, error) {
	values := make(map[string]string, len(keys))
	for _, key := range keys {
		data, _, err := c.Get(path + "/" + key)
		if err != nil {
			return nil, err
		}
		values[key] = string(data)
	}
	return values, nil
}

// DeafConfig caches the keys that package config publishes, and reads them again
// on each notice of a change. The mistake: it leaves expiry to the client, which
// opens a new session by itself. But the watch, and any reading that was under
// way, ended with the old one, and nothing starts them again.
type DeafConfig struct {
	session *session.Session
	path    string
	keys    []string
	// watching is the ZooKeeper session in which the watch was set.
	watching int64
	values   atomic.Pointer[map[string]string]
}

// WatchDeafConfig starts following a configuration that has been published.
func WatchDeafConfig(s *session.Session, path string, keys ...string) *DeafConfig {
	r := &DeafConfig{session: s, path: path, keys: keys}
	s.Background(r.load)
	return r
}

// Read returns the cached values.
func (r *DeafConfig) Read(context.Context) (map[string]string, error) {
	if values := r.values.Load(); values != nil {
		return *values, nil
	}
	return nil, errors.New("the configuration has not been loaded yet")
}

func (r *DeafConfig) load(c *session.Conn) error {
	if r.watching != 0 && r.watching != c.ID() {
		return zk.ErrSessionExpired // as the client fails a request that an expiry overtook
	}
	if err := c.CatchUp(); err != nil {
		return err
	}
	for {
		_, before, err := c.Get(r.path)
		if err != nil {
			return err
		}
		values, err := readEach(c, r.path, r.keys)
		if err != nil {
			return err
		}
		_, after, notice, err := c.GetW(r.path)
		if err != nil {
			return err
		}
		if after.Mzxid == before.Mzxid {
			r.watching = c.ID()
			r.values.Store(&values)
			go r.await(notice)
			return nil
		}
	}
}

func (r *DeafConfig) await(notice <-chan zk.Event) {
	if ev := <-notice; ev.Type == zk.EventNodeDataChanged {
		r.session.Background(r.load)
	}
}
