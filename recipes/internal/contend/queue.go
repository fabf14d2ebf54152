package contend

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// Queue is a Place among the sequential children of a folder. A contender holds
// when no conflicting node is ahead of its own, and watches only the nearest.
//
// A listing may be stale, but it is never older than the session's own write that
// made or claimed the node, and no node can appear ahead of one that exists. So
// staleness never lets a contender pass another.
type Queue struct {
	Session *session.Session
	Folder  string
	Kind    Kind
	// Data is the node's. Claim replaces it for a Stable node: it is called in
	// every ZooKeeper session before that session creates or takes over the node.
	Data  []byte
	Claim func(*session.Conn) ([]byte, error)

	id    string // in the node's name; new for each create
	entry Entry  // zero while there is no node
	token int64
	owner int64 // the ZooKeeper session that created or last claimed the node
	// unsure says that a create had an unknown outcome, and deleting that a
	// delete had.
	unsure, deleting bool
}

func (q *Queue) path(e Entry) string { return q.Folder + "/" + e.Name }

// Advance implements Place. A contender whose node went with its session joins
// again at the back; one whose node was removed under it gets ErrRemoved.
func (q *Queue) Advance(c *session.Conn, w *session.Watcher) (Node, string, error) {
	if err := q.resume(c); err != nil {
		return Node{}, "", err
	}
	alone := false
	var err error
	if q.entry.Name == "" {
		alone, err = q.join(c)
	} else {
		// A new connection may be to a deposed leader, which still shows the node
		// of a session that the others have long since expired.
		err = c.CatchUp()
	}
	if err != nil {
		return Node{}, "", err
	}
	if q.entry.Exhausted() {
		return Node{}, "", ErrExhausted
	}
	for !alone {
		names, _, err := c.Children(q.Folder)
		if err != nil {
			return Node{}, "", Removed(err)
		}
		if !slices.Contains(names, q.entry.Name) {
			return Node{}, "", ErrRemoved
		}
		ahead := q.entry.blocker(names)
		if ahead.Name == "" {
			break
		}
		if _, _, err := c.Watch(q.path(ahead), w); !errors.Is(err, zk.ErrNoNode) {
			return Node{}, q.path(ahead), err
		}
	}
	return Node{Path: q.path(q.entry), Token: q.token, Persistent: q.Kind == Stable}, "", nil
}

// join touches the folder in the transaction that creates the node. The folder's
// stat then gives the token and the length of the queue, and saves two reads.
func (q *Queue) join(c *session.Conn) (alone bool, err error) {
	data, flags := q.Data, int32(zk.FlagEphemeral|zk.FlagSequence)
	if q.Kind == Stable {
		flags = zk.FlagSequence
		if data, err = q.Claim(c); err != nil {
			return false, err
		}
	}
	q.id, q.owner = q.Session.UniqueName(), c.ID()
	created, folder, err := CreateIn(c, q.Folder, string(q.Kind)+"-"+q.id+"-", data, flags)
	if err != nil {
		q.unsure = session.OutcomeUnknown(err)
		return false, err
	}
	q.entry, _ = Parse(created[len(q.Folder)+1:])
	q.token = folder.Mzxid
	return folder.NumChildren == 1, nil
}

// CreateIn creates a node and raises its folder's version in one transaction,
// making the folder if need be. The Mzxid of the stat is the node's czxid.
func CreateIn(c *session.Conn, folder, name string, data []byte, flags int32) (created string, stat *zk.Stat, err error) {
	for {
		results, err := c.Multi(session.CreateOp(folder+"/"+name, data, flags), session.SetOp(folder, nil, session.AnyVersion))
		if err == nil {
			return results[0].String, results[1].Stat, nil
		}
		if !errors.Is(err, zk.ErrNoNode) {
			return "", nil, err
		}
		if err := c.Ensure(folder); err != nil {
			return "", nil, err
		}
	}
}

// resume finds out whether the contender has a node, and makes it this session's.
func (q *Queue) resume(c *session.Conn) error {
	if err := q.settle(c); err != nil || q.entry.Name == "" || q.owner == c.ID() {
		return err
	}
	data, err := q.Claim(c)
	if err != nil {
		return err
	}
	// The new version also foils a contender that is about to break the node.
	switch _, err := c.Set(q.path(q.entry), data, session.AnyVersion); {
	case errors.Is(err, zk.ErrNoNode):
		q.entry = Entry{}
	case err != nil:
		return err
	}
	q.owner = c.ID()
	return nil
}

// settle forgets a node that expired, and looks for one whose reply was lost.
func (q *Queue) settle(c *session.Conn) error {
	if q.Kind != Stable && q.owner != c.ID() {
		q.entry, q.unsure = Entry{}, false
	}
	if !q.unsure {
		return nil
	}
	if err := c.Barrier(); err != nil {
		return err
	}
	names, _, err := c.Children(q.Folder)
	if err != nil && !errors.Is(err, zk.ErrNoNode) {
		return err
	}
	q.entry = Entry{}
	if i := slices.IndexFunc(names, func(name string) bool { return strings.Contains(name, "-"+q.id+"-") }); i >= 0 {
		q.entry, _ = Parse(names[i])
		exists, stat, err := c.Exists(q.path(q.entry))
		if err != nil {
			return err
		}
		if q.token = stat.Czxid; !exists {
			q.entry = Entry{}
		}
	}
	q.unsure = false
	return nil
}

// Guard implements Place.
func (q *Queue) Guard(c *session.Conn, w *session.Watcher) error {
	if err := q.resume(c); err != nil {
		return err
	}
	if q.entry.Name == "" {
		return ErrRemoved
	}
	_, _, err := c.Watch(q.path(q.entry), w)
	return Removed(err)
}

// Vacate implements Place.
func (q *Queue) Vacate(c *session.Conn) error {
	if err := q.settle(c); err != nil || q.entry.Name == "" {
		return err
	}
	err := c.Delete(q.path(q.entry), session.AnyVersion)
	if q.deleting && errors.Is(err, zk.ErrNoNode) {
		return nil
	}
	q.deleting = q.deleting || session.OutcomeUnknown(err)
	return Removed(err)
}

// Downgrade swaps the exclusive node behind h for a shared one with the same
// suffix. A new place at the back would let a waiting writer in beside it.
func (q *Queue) Downgrade(ctx context.Context, h Hold) error {
	t := h.ticket
	return q.Session.Do(ctx, func(c *session.Conn) error {
		if err := t.Lost(); err != nil {
			return err
		}
		if err := q.settle(c); err != nil || q.entry.Is(Shared) {
			return err
		}
		shared := Entry{string(Shared) + strings.TrimPrefix(q.entry.Name, string(q.Kind)), q.entry.Sequence}
		_, err := c.Multi(session.CreateOp(q.path(shared), q.Data, zk.FlagEphemeral), session.DeleteOp(q.path(q.entry), session.AnyVersion))
		if err != nil {
			if q.unsure = session.OutcomeUnknown(err); q.unsure || errors.Is(err, zk.ErrNoNode) {
				t.Lose(Removed(err))
				return t.Lost()
			}
			return err
		}
		q.entry = shared
		t.mu.Lock()
		defer t.mu.Unlock()
		t.node.Path = q.path(shared)
		return nil
	})
}

// Removed turns the absence of a contender's own node into ErrRemoved.
func Removed(err error) error {
	if errors.Is(err, zk.ErrNoNode) {
		return ErrRemoved
	}
	return err
}
