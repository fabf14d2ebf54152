package session

import (
	"errors"
	"path"

	"github.com/go-zookeeper/zk"
)

// CreateWithParents is Create, and makes any missing ancestors as empty
// persistent nodes.
func (c *Conn) CreateWithParents(node string, data []byte, flags int32) (string, error) {
	return c.createWithParents(c.session.FullPath(node), data, flags)
}

func (c *Conn) createWithParents(full string, data []byte, flags int32) (string, error) {
	for { // somebody may remove the parent again
		created, err := c.create(full, data, flags)
		if !errors.Is(err, zk.ErrNoNode) {
			return created, err
		}
		if _, err := c.createWithParents(path.Dir(full), nil, 0); err != nil && !errors.Is(err, zk.ErrNodeExists) {
			return "", err
		}
	}
}

// Ensure makes an empty persistent node and its ancestors, unless they exist.
func (c *Conn) Ensure(node string) error {
	_, err := c.CreateWithParents(node, nil, 0)
	if errors.Is(err, zk.ErrNodeExists) {
		return nil
	}
	return err
}

// DeleteTree removes a node and all below it, one by one. A node that is
// missing already is no error.
func (c *Conn) DeleteTree(node string) error {
	for { // somebody may add a child meanwhile
		err := c.Delete(node, AnyVersion)
		if errors.Is(err, zk.ErrNoNode) {
			return nil
		}
		if !errors.Is(err, zk.ErrNotEmpty) {
			return err
		}
		names, _, err := c.Children(node)
		if err != nil && !errors.Is(err, zk.ErrNoNode) {
			return err
		}
		for _, name := range names {
			if err := c.DeleteTree(path.Join(node, name)); err != nil {
				return err
			}
		}
	}
}
