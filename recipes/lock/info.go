package lock

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/internal/contend"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// ErrChanged says that a lock is no longer held by the holder that was shown.
var ErrChanged = errors.New("the holder has changed since it was shown; look again")

// Info describes a lock's holder. Description, Instance and Site are whatever the
// holder wrote, and are empty for another library's node.
type Info struct {
	Namespace, Key string
	Description    string
	Mode           Mode
	Instance       string
	// Site is the function, file and line that called Lock.
	Site string
	// Session is the ZooKeeper session that owns the node. A Stable holder's may
	// have ended.
	Session int64
	Token   int64
	// Created is when the holder joined the queue, by the ensemble's clock.
	Created time.Time
	Waiters int
	// Path is the holder's node, with every namespace before it.
	Path string
}

// Inspect describes the holder of a key, or returns ErrNotHeld.
func Inspect(ctx context.Context, s *session.Session, namespace, key string) (Info, error) {
	info, err := session.Retry(ctx, s, func(c *session.Conn) (Info, error) {
		if err := c.Sync("/"); err != nil {
			return Info{}, err
		}
		return inspect(s, c, namespace, key)
	})
	if err != nil {
		return Info{}, fmt.Errorf("lock %q: %w", key, err)
	}
	return info, nil
}

// List describes every held lock of a namespace, in the order of their keys.
func List(ctx context.Context, s *session.Session, namespace string) ([]Info, error) {
	folder := rootOf(namespace) + locksFolder
	names, err := session.Retry(ctx, s, func(c *session.Conn) ([]string, error) {
		if err := c.Sync(folder); err != nil {
			return nil, err
		}
		names, _, err := c.Children(folder)
		return names, err
	})
	if err != nil && !errors.Is(err, zk.ErrNoNode) {
		return nil, fmt.Errorf("list locks: %w", err)
	}
	var infos []Info
	for _, name := range names { // a turn each, so that the Session's other work goes on
		key, err := url.PathUnescape(name)
		if err != nil || escape(key) != name || checkName("", key) != nil {
			continue // not one of ours
		}
		switch info, err := session.Retry(ctx, s, func(c *session.Conn) (Info, error) { return inspect(s, c, namespace, key) }); {
		case err == nil:
			infos = append(infos, info)
		case !errors.Is(err, ErrNotHeld):
			return nil, fmt.Errorf("list locks: %w", err)
		}
	}
	slices.SortFunc(infos, func(a, b Info) int { return strings.Compare(a.Key, b.Key) })
	return infos, nil
}

func inspect(s *session.Session, c *session.Conn, namespace, key string) (Info, error) {
	folder, err := folderOf(namespace, key)
	if err != nil {
		return Info{}, err
	}
	head, err := contend.ReadHead(c, folder)
	if err != nil {
		return Info{}, err
	}
	if head == nil {
		return Info{}, ErrNotHeld
	}
	r, _ := decode(head.Data)
	info := Info{
		Namespace: strings.Trim(namespace, "/"), Key: key, Description: r.Description, Mode: Fast, Instance: r.Instance, Site: r.Site,
		Session: head.Stat.EphemeralOwner, Token: head.Stat.Czxid, Created: time.UnixMilli(head.Stat.Ctime),
		Waiters: head.Behind, Path: s.FullPath(head.Path),
	}
	if info.Session == 0 {
		info.Mode, info.Session = Stable, r.Session
	}
	return info, nil
}
