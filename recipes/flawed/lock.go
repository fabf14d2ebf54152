package flawed

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/internal/contend"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// This file has the steps that the flawed locks get right.

const reconnectPause = 50*time.Millisecond + 239

// again repeats a request until it is answered or the connection is closed for good.
func again(conn *zk.Conn, request func() error) error {
	for {
		err := request()
		if !session.OutcomeUnknown(err) && !errors.Is(err, zk.ErrNoServer) {
			return err
		}
		time.Sleep(reconnectPause)
		if conn.State() == zk.StateDisconnected { // a live client is connecting by now
			return err
		}
	}
}

// settle commits an empty write, after which an earlier request has been applied or
// never will be.
func settle(conn *zk.Conn) error {
	_, err := conn.Multi(&zk.CheckVersionRequest{Path: "/", Version: -1})
	return err
}

// createUnder creates a node, and its parents if they are missing.
func createUnder(conn *zk.Conn, node string, data []byte, flags int32) (string, error) {
	for {
		created, err := conn.Create(node, data, flags, zk.WorldACL(zk.PermAll))
		if !errors.Is(err, zk.ErrNoNode) {
			return created, err
		}
		if _, err := createUnder(conn, node[:strings.LastIndex(node, "/")], nil, 0); err != nil && !errors.Is(err, zk.ErrNodeExists) {
			return "", err
		}
	}
}

func awaitEvent(ctx context.Context, events <-chan zk.Event) (zk.Event, error) {
	select {
	case event := <-events:
		return event, ctx.Err()
	case <-ctx.Done():
		return zk.Event{}, ctx.Err()
	}
}

// queuer is a contender in a queue of ephemeral sequential nodes. It is for one
// goroutine at a time.
type queuer struct {
	conn   *zk.Conn
	folder string
	node   string // its name in the folder, or ""
	owner  int64  // the session that created it
}

// join creates the node. After a lost reply it first looks whether it has one.
func (q *queuer) join() error {
	prefix, tried := rand.Text()+"-lock-", false
	return again(q.conn, func() error {
		if tried {
			if err := q.find(prefix); err != nil || q.node != "" {
				return err
			}
		}
		tried = true
		return q.create(prefix)
	})
}

func (q *queuer) create(prefix string) error {
	q.owner = q.conn.SessionID()
	created, err := createUnder(q.conn, q.folder+"/"+prefix, nil, zk.FlagEphemeral|zk.FlagSequence)
	if q.node = strings.TrimPrefix(created, q.folder+"/"); q.owner == 0 {
		q.owner = q.conn.SessionID()
	}
	return err
}

func (q *queuer) find(prefix string) error {
	if err := settle(q.conn); err != nil {
		return err
	}
	names, _, err := q.conn.Children(q.folder)
	if i := slices.IndexFunc(names, func(name string) bool { return strings.HasPrefix(name, prefix) }); i >= 0 {
		q.node = names[i]
	}
	if errors.Is(err, zk.ErrNoNode) {
		return nil
	}
	return err
}

// predecessor returns the path of the node just ahead, or "" at the head. It calls
// join whenever the contender has no node in the present session.
func (q *queuer) predecessor(join func() error) (string, error) {
	for {
		if q.node == "" {
			if err := join(); err != nil {
				return "", err
			}
		}
		var names []string
		if err := again(q.conn, func() (err error) {
			names, _, err = q.conn.Children(q.folder)
			return err
		}); err != nil {
			return "", err
		}
		queue := contend.Order(names)
		switch i := slices.IndexFunc(queue, func(e contend.Entry) bool { return e.Name == q.node }); {
		case i < 0 || q.owner != q.conn.SessionID():
			if err := q.Unlock(); err != nil {
				return "", err
			}
		case i == 0:
			return "", nil
		default:
			return q.folder + "/" + queue[i-1].Name, nil
		}
	}
}

// watch waits for a node to change, and reports whether it was seen to go. It
// returns at once if the node is missing already.
func (q *queuer) watch(ctx context.Context, node string) (deleted bool, err error) {
	var events <-chan zk.Event
	err = again(q.conn, func() (err error) {
		_, _, events, err = q.conn.GetW(node)
		return err
	})
	if errors.Is(err, zk.ErrNoNode) {
		return false, ctx.Err()
	} else if err != nil {
		return false, err
	}
	event, err := awaitEvent(ctx, events)
	return event.Type == zk.EventNodeDeleted, err
}

// giveUp leaves the queue if there was an error, which it returns.
func (q *queuer) giveUp(err error) error {
	if err != nil {
		_ = q.Unlock() // fails only when the session, and so the node, is gone
	}
	return err
}

// Unlock removes the contender's own node.
func (q *queuer) Unlock() error {
	if q.node == "" {
		return nil
	}
	node := q.folder + "/" + q.node
	q.node = ""
	if err := again(q.conn, func() error { return q.conn.Delete(node, -1) }); !errors.Is(err, zk.ErrNoNode) {
		return err
	}
	return nil
}
