package havoctest

import (
	"context"
	"errors"

	"github.com/zkhavoc/zkhavoc/workloads"
)

// ConfigPath is the node below which the test publishes a configuration. Each key
// is a child, with its value as text. One transaction changes them all, and sets
// ConfigPath too; the first comes before any reader is opened.
const ConfigPath = workloads.ConfigPath

// Config is a reader of configuration. It promises atomic-view, monotonic-view,
// convergence and progress.
type Config struct {
	// Keys default to url, username and password. For a cache of one node, name one.
	Keys []string
	// Open is as in Lock.
	Open func(ctx context.Context, c *Client) (Reader, error)
}

// Reader is one instance's view of the configuration. It gets one call at a time.
type Reader struct {
	// Read returns every key's value, as the application would see it now. Until
	// it has loaded any, it may wait, fail, or return none.
	Read func(ctx context.Context) (map[string]string, error)
	// Close is optional, as in Locker.
	Close func()
}

func (r Config) workload(name string) (*workloads.Workload, error) {
	if r.Open == nil {
		return nil, errNoOpen
	}
	return workloads.ConfigRecipe{
		Name: name, Summary: "a user's reader of configuration", Keys: r.Keys,
		Open: func(ctx context.Context, c *workloads.Client) (workloads.ConfigReader, error) {
			opened, err := open(ctx, c, r.Open)
			if err == nil && opened.Read == nil {
				err = errors.New("a Reader needs Read")
			}
			return reader{opened.Read, opened.Close}, err
		},
	}.Workload(), nil
}

type reader struct {
	read func(context.Context) (map[string]string, error)
	closer
}

func (r reader) Read(ctx context.Context) (map[string]string, error) { return r.read(ctx) }
