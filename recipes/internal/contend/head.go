package contend

import (
	"errors"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// Head is the first node of a queue.
type Head struct {
	Path   string
	Data   []byte
	Stat   *zk.Stat
	Behind int
}

// ReadHead returns the head of the queue in folder, or nil if it is empty.
func ReadHead(c *session.Conn, folder string) (*Head, error) {
	for { // the head may leave between the two reads
		names, _, err := c.Children(folder)
		if err != nil && !errors.Is(err, zk.ErrNoNode) {
			return nil, err
		}
		queue := Order(names)
		if len(queue) == 0 {
			return nil, nil
		}
		head := &Head{Path: folder + "/" + queue[0].Name, Behind: len(queue) - 1}
		if head.Data, head.Stat, err = c.Get(head.Path); err == nil {
			return head, nil
		} else if !errors.Is(err, zk.ErrNoNode) {
			return nil, err
		}
	}
}
