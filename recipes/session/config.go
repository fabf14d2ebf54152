package session

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
)

// DefaultTimeout is the session timeout of a Config that names none.
const DefaultTimeout = 10 * time.Second

const (
	// serverLimit is the default of jute.maxbuffer. A server answers a larger
	// request by hanging up, which would look like a fault and be retried.
	serverLimit = 1<<20 - 1
	minBuffer   = 1 << 10
)

// Config says how to reach an ensemble. Only Servers is required.
type Config struct {
	// Servers are host:port addresses; the port defaults to 2181.
	Servers []string
	// InOrder tries Servers in the order given. Otherwise they are shuffled, to
	// spread clients over the ensemble.
	InOrder bool
	// Timeout is the session timeout to ask for; DefaultTimeout if zero.
	Timeout time.Duration
	// Dialer defaults to net.DialTimeout, which resolves names afresh each time.
	Dialer zk.Dialer
	// BufferSize, if set, limits every request and reply to that many bytes and
	// saves megabytes a connection. It must also hold the paths of all watches,
	// up to 128 KiB. If zero, requests may reach ZooKeeper's default limit of
	// 1 MiB and replies have none.
	BufferSize int

	// Namespace, such as "prod/tenant-7", is put before every path.
	Namespace string
	// User and Password, if User is set, authenticate with the digest scheme.
	User, Password string
	// ACL is given to every node created. It defaults to all rights for User if
	// there is one, and for everybody otherwise.
	ACL []zk.ACL

	// Retry is the policy of the function Retry. The zero policy tries again on
	// each new connection until the context ends.
	Retry RetryPolicy
	// OnEvent is subscribed before the first connection. See Session.Subscribe.
	OnEvent func(Event)
}

// complete checks the Config and fills in its defaults.
func (c Config) complete() (Config, error) {
	if len(c.Servers) == 0 || slices.Contains(c.Servers, "") {
		return c, errors.New("session: give each server as host:port, and at least one")
	}
	c.Timeout = cmp.Or(c.Timeout, DefaultTimeout)
	if c.Timeout < 10*time.Millisecond || c.Timeout > 24*time.Hour {
		return c, fmt.Errorf("session: timeout %v must be between 10ms and 24h", c.Timeout)
	}
	if c.BufferSize != 0 && c.BufferSize < minBuffer {
		return c, fmt.Errorf("session: buffer size %d must be at least %d, or 0 for the default", c.BufferSize, minBuffer)
	}
	if c.User == "" && c.Password != "" || strings.Contains(c.User, ":") {
		return c, errors.New("session: digest authentication needs a user name, without a colon")
	}
	if c.Namespace = strings.Trim(c.Namespace, "/"); c.Namespace != "" {
		c.Namespace = "/" + c.Namespace
		if err := CheckPath(c.Namespace); err != nil {
			return c, fmt.Errorf("session: namespace: %w", err)
		}
	}
	if !c.InOrder {
		c.Servers = slices.Clone(c.Servers)
		rand.Shuffle(len(c.Servers), func(i, j int) { c.Servers[i], c.Servers[j] = c.Servers[j], c.Servers[i] })
	}
	if c.Dialer == nil {
		c.Dialer = net.DialTimeout
	}
	switch {
	case len(c.ACL) > 0:
	case c.User != "":
		c.ACL = zk.DigestACL(zk.PermAll, c.User, c.Password)
	default:
		c.ACL = zk.WorldACL(zk.PermAll)
	}
	return c, nil
}

// CheckPath applies ZooKeeper's rules to an absolute path other than the root.
func CheckPath(path string) error {
	if !strings.HasPrefix(path, "/") {
		return fmt.Errorf("%w: %q must begin with a slash", zk.ErrInvalidPath, path)
	}
	for name := range strings.SplitSeq(path[1:], "/") {
		if name == "" || name == "." || name == ".." || strings.ContainsFunc(name, forbidden) {
			return fmt.Errorf("%w: %q cannot name a node, in %q", zk.ErrInvalidPath, name, path)
		}
	}
	return nil
}

func forbidden(r rune) bool {
	return r < 0x20 || 0x7f <= r && r <= 0x9f || 0xd800 <= r && r <= 0xf8ff || r >= 0xfff0
}
