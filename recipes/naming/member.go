package naming

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/internal/attempt"
	"github.com/zkhavoc/zkhavoc/recipes/internal/standing"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

var (
	// ErrTaken says that the name belongs to another member.
	ErrTaken = errors.New("the name is taken")
	// ErrEvicted says that somebody else removed the member or its group.
	ErrEvicted = errors.New("the member was removed from its group")
	// ErrLeft says that Leave was called.
	ErrLeft = errors.New("the member has left its group")
)

// Member is one provider's place in a group. It is safe for concurrent use.
type Member struct {
	registry      *Registry
	node, address string
	task          *standing.Task
	watcher       *session.Watcher
	ctx           context.Context
	end           context.CancelCauseFunc
	// joined is closed when the node first exists, and gone when it no longer
	// does and never will.
	joined, gone chan struct{}

	// These belong to the session's goroutine. They are the ZooKeeper sessions in
	// which the node may have been created, and in which it is known to have been.
	tried, held int64
	// created is the zxid of the node that is held.
	created int64
	// failure is why the node could not be removed. It is set before gone is closed.
	failure error
}

// Join adds a member to a group, which is created if need be. It fails with
// ErrTaken if the name is in use. But if another session lists the same address
// under it, as a process that has just been restarted will find, Join waits for
// that session to end. After an error, any node that was made is removed.
func (r *Registry) Join(ctx context.Context, group, name, address string) (*Member, error) {
	parent, err := r.group(group)
	if err = errors.Join(err, attempt.CheckName("member's name", name), ctx.Err()); err != nil {
		return nil, err
	}
	m := &Member{registry: r, node: parent + "/" + name, address: address, joined: make(chan struct{}), gone: make(chan struct{})}
	m.ctx, m.end = context.WithCancelCause(r.session.Context())
	m.task = standing.NewTask(r.session, m.pass, m.refused)
	m.watcher = r.session.NewWatcher(m.task.Wake)
	m.task.Wake()
	select {
	case <-m.joined:
	case <-m.ctx.Done():
	case <-ctx.Done():
	}
	select {
	case <-m.joined:
		return m, nil
	default:
	}
	m.end(ctx.Err())
	m.task.Wake()
	return nil, fmt.Errorf("join %s as %s: %w", group, name, context.Cause(m.ctx))
}

// Context ends when the membership does for good. Its cause is ErrLeft,
// ErrEvicted, or why the Session ended. An expiry does not end it: the member is
// missing from the list until it has reconnected and the name is free.
func (m *Member) Context() context.Context { return m.ctx }

// Leave removes the member, and never a later owner of its name. If ctx ends
// first, the removal goes on in the background.
func (m *Member) Leave(ctx context.Context) error {
	m.end(ErrLeft)
	m.task.Wake()
	alive := m.registry.session.Context()
	select {
	case <-m.gone:
	case <-alive.Done(): // the node goes with the session
	case <-ctx.Done():
	}
	select {
	case <-m.gone:
		return m.failure
	default:
		return ctx.Err()
	}
}

// pass makes the node agree with what is wanted. After a lost reply it runs again
// before any other work of the session, so a node that this session owns by then
// is the one it asked for.
func (m *Member) pass(c *session.Conn, _ bool) error {
	for fresh := false; ; {
		if m.ctx.Err() != nil {
			return m.withdraw(c)
		}
		address, stat, err := standing.WatchNode(c, m.node, m.watcher)
		switch {
		case err != nil:
			return err
		case m.owns(c, stat):
			m.admit(c, stat)
			return nil
		case m.held == c.ID():
			m.tried = 0
			m.end(ErrEvicted)
		case stat == nil:
			if err := m.create(c); err != nil {
				return err
			}
		case m.held == 0 && !fresh: // the owner may have left, and this server not know yet
			if err := c.Barrier(); err != nil {
				return err
			}
			fresh = true
		case m.held == 0 && (string(address) != m.address || stat.EphemeralOwner == c.ID()):
			m.tried = 0
			m.end(fmt.Errorf("%w by the provider at %.100q", ErrTaken, address))
		default:
			m.tried = 0
			return nil // the watch tells when the name is free
		}
	}
}

func (m *Member) owns(c *session.Conn, stat *zk.Stat) bool {
	return stat != nil && stat.EphemeralOwner == c.ID() && m.tried == c.ID() && (m.held != c.ID() || stat.Czxid == m.created)
}

func (m *Member) admit(c *session.Conn, stat *zk.Stat) {
	if m.held == 0 {
		close(m.joined)
	}
	m.held, m.created = c.ID(), stat.Czxid
}

func (m *Member) create(c *session.Conn) error {
	create := c.CreateWithParents
	if m.held != 0 {
		create = c.Create // a group that was deleted meanwhile stays so
	}
	m.tried = c.ID()
	_, err := create(m.node, []byte(m.address), zk.FlagEphemeral)
	switch {
	case errors.Is(err, zk.ErrNodeExists):
		m.tried = 0
	case errors.Is(err, zk.ErrNoNode):
		m.end(ErrEvicted)
	default:
		return err
	}
	return nil
}

// withdraw removes the node if it is ours. A delete cannot be made conditional on
// the owner, and between looking and deleting the member could be evicted and its
// name taken. The root's version would show that.
func (m *Member) withdraw(c *session.Conn) error {
	for m.tried == c.ID() {
		_, root, err := c.Exists(m.registry.root)
		if err != nil {
			return err
		}
		exists, stat, err := c.Exists(m.node)
		if err != nil {
			return err
		}
		if !exists || !m.owns(c, stat) {
			break
		}
		_, err = c.Multi(session.CheckOp(m.registry.root, root.Version), session.DeleteOp(m.node, session.AnyVersion))
		if err == nil {
			break
		}
		if !attempt.Outrun(err) {
			return err
		}
	}
	m.finish(nil)
	return nil
}

// refused ends a Join or Leave that ZooKeeper will not allow. A member that has
// joined keeps trying.
func (m *Member) refused(err error) {
	switch {
	case m.ctx.Err() != nil:
		m.finish(fmt.Errorf("leave %s: %w", m.node, err))
	case m.held == 0:
		m.end(err)
	}
}

func (m *Member) finish(failure error) {
	m.task.Stop()
	m.watcher.Stop()
	m.failure = failure
	close(m.gone)
}
