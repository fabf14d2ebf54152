package flawed

import (
	"context"
	"errors"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// Announce lists an address under the ephemeral node at path, and again in each
// new session, for as long as s is open. The mistake: it takes "node exists" for
// its own earlier try. The node may be that of the process before a restart, and
// then it goes when that session expires.
func Announce(ctx context.Context, s *session.Session, path, address string) error {
	var announced int64 // the ZooKeeper session that has the node
	announce := func(c *session.Conn) error {
		if announced == c.ID() {
			return nil
		}
		_, err := c.CreateWithParents(path, []byte(address), zk.FlagEphemeral)
		if err != nil && !errors.Is(err, zk.ErrNodeExists) {
			return err
		}
		announced = c.ID()
		return nil
	}
	s.Subscribe(func(ev session.Event) {
		if ev.State == session.Expired {
			s.Background(announce)
		}
	})
	s.Background(announce)
	return s.Wait(ctx)
}
