package lock

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/internal/contend"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// Evict is an operator's unlock: it removes the holder that Inspect or List showed,
// and no other, so that the next waiter gets the lock. The holder's context ends
// when it hears of it, which may be after the next one has started.
func Evict(ctx context.Context, s *session.Session, shown Info) error {
	return free(ctx, s, shown, func(c *session.Conn, _, holder string) error {
		return c.Delete(holder, session.AnyVersion)
	})
}

// clearBatch keeps a transaction well within the servers' limit on size.
const clearBatch = 100

// Clear removes the holder that was shown and everybody who waits behind it; their
// Lock calls fail with ErrRemoved.
func Clear(ctx context.Context, s *session.Session, shown Info) error {
	return free(ctx, s, shown, func(c *session.Conn, folder, holder string) error {
		for {
			names, _, err := c.Children(folder)
			if err != nil {
				return err
			}
			queue := contend.Order(names)
			if len(queue) == 0 || queue[0].Name != path.Base(holder) {
				return zk.ErrNoNode
			}
			// From the back, so that nobody is granted the lock on the way, and only
			// while the holder is the one shown.
			last := len(queue) <= clearBatch
			ops := []session.Op{session.CheckOp(holder, session.AnyVersion)}
			for _, e := range slices.Backward(queue[max(0, len(queue)-clearBatch):]) {
				ops = append(ops, session.DeleteOp(folder+"/"+e.Name, session.AnyVersion))
			}
			if _, err := c.Multi(ops...); err == nil && last {
				return nil
			} else if err != nil && !errors.Is(err, zk.ErrNoNode) {
				return err
			}
		}
	})
}

// Prune removes the folder that a key keeps while nobody holds it, which also resets
// its sequence counter; tokens go on rising. It reports whether there was a folder,
// and returns ErrBusy if the key is held.
func Prune(ctx context.Context, s *session.Session, namespace, key string) (bool, error) {
	var missing bool
	folder, err := folderOf(namespace, key)
	if err == nil {
		missing, err = session.Retry(ctx, s, func(c *session.Conn) (bool, error) { return absent(c.Delete(folder, session.AnyVersion)) })
	}
	if errors.Is(err, zk.ErrNotEmpty) {
		err = ErrBusy
	}
	if err != nil {
		return false, fmt.Errorf("prune lock %q: %w", key, err)
	}
	return !missing, nil
}

// free runs remove, which returns zk.ErrNoNode if the holder is gone. A node's
// name is never used twice, so the name is all the identity a holder needs.
func free(ctx context.Context, s *session.Session, shown Info, remove func(c *session.Conn, folder, holder string) error) error {
	folder, err := folderOf(shown.Namespace, shown.Key)
	if err != nil {
		return fmt.Errorf("free lock: %w", err)
	}
	if path.Dir(shown.Path) != s.FullPath(folder) {
		return fmt.Errorf("free lock %q: %q is not one of its nodes; pass what Inspect returned", shown.Key, shown.Path)
	}
	unsure := false
	_, err = session.Retry(ctx, s, func(c *session.Conn) (struct{}, error) {
		err := c.Barrier()
		if err == nil {
			err = remove(c, folder, folder+"/"+path.Base(shown.Path))
			unsure = unsure || session.OutcomeUnknown(err)
		}
		if errors.Is(err, zk.ErrNoNode) {
			if err = ErrChanged; unsure {
				err = nil // most likely our own doing
			}
		}
		return struct{}{}, err
	})
	if err != nil {
		return fmt.Errorf("free lock %q: %w", shown.Key, err)
	}
	return nil
}
