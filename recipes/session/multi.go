package session

import (
	"errors"
	"strings"

	"github.com/go-zookeeper/zk"
)

// Op is one part of a transaction.
type Op struct {
	request func(*Session) any
}

// CreateOp is Conn.Create in a transaction. Its result's String is the path.
func CreateOp(node string, data []byte, flags int32) Op {
	return Op{func(s *Session) any {
		return &zk.CreateRequest{Path: s.FullPath(node), Data: data, Acl: s.cfg.ACL, Flags: flags}
	}}
}

// SetOp is Conn.Set in a transaction. Its result has a Stat.
func SetOp(node string, data []byte, version int32) Op {
	return Op{func(s *Session) any { return &zk.SetDataRequest{Path: s.FullPath(node), Data: data, Version: version} }}
}

// DeleteOp is Conn.Delete in a transaction.
func DeleteOp(node string, version int32) Op {
	return Op{func(s *Session) any { return &zk.DeleteRequest{Path: s.FullPath(node), Version: version} }}
}

// CheckOp fails the transaction unless the node exists with that version.
func CheckOp(node string, version int32) Op {
	return Op{func(s *Session) any { return &zk.CheckVersionRequest{Path: s.FullPath(node), Version: version} }}
}

// Multi applies all of ops or none. Its error is that of the first to fail.
func (c *Conn) Multi(ops ...Op) (results []zk.MultiResponse, err error) {
	requests := make([]any, len(ops))
	for i, op := range ops {
		requests[i] = op.request(c.session)
	}
	err = c.request("commit", "a transaction", func() (err error) {
		results, err = c.session.client.Multi(requests...)
		return err
	})
	for i := range results {
		results[i].String = strings.TrimPrefix(results[i].String, c.session.cfg.Namespace)
	}
	return results, err
}

// Barrier commits a write that changes nothing. Reads after it see all that was
// committed before it, and every earlier request of this Session whose outcome
// was unknown has by then been applied or never will be: the leader orders
// writes, and refuses those from a connection or session that was replaced.
func (c *Conn) Barrier() error {
	_, err := c.Multi(Op{func(*Session) any { return &zk.CheckVersionRequest{Path: "/", Version: AnyVersion} }})
	if errors.Is(err, zk.ErrNoAuth) {
		return nil // a refused transaction is ordered like any other
	}
	return err
}

// CatchUp is Barrier, once for each connection. Reads after it are no older than
// any that this Session made before, in whichever ZooKeeper session, and they
// show what became of the requests that were lost with earlier connections.
func (c *Conn) CatchUp() (err error) {
	if !c.link.caughtUp {
		err = c.Barrier()
		c.link.caughtUp = err == nil
	}
	return err
}
