package contend

import (
	"context"
	"time"

	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// Hold is the part of a Ticket that the recipes' grants show to their users.
type Hold struct{ ticket *Ticket }

// Token is a fencing token: the zxid at which the holder's node was created. It is
// larger than that of every grant that returned before this one was asked for.
func (h Hold) Token() int64 { return h.ticket.node.Token }

// Context ends when the grant may be lost, or is given up; context.Cause says why.
// A lost grant must still be given up.
func (h Hold) Context() context.Context { return h.ticket.held }

// Path is the holder's node, with every namespace before it.
func (h Hold) Path() string {
	t := h.ticket
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.session.FullPath(t.node.Path)
}

// Hold is valid once Wait has returned nil.
func (t *Ticket) Hold() Hold { return Hold{t} }

// Acquire is Start and Wait, and leaves nothing in folder if it fails.
func Acquire(ctx context.Context, s *session.Session, folder string, place Place, patience time.Duration) (Hold, error) {
	if err := ctx.Err(); err != nil {
		return Hold{}, err
	}
	if err := session.CheckPath(folder); err != nil {
		return Hold{}, err
	}
	t := Start(s, place)
	if err := t.Wait(ctx, patience); err != nil {
		t.Abandon(err)
		return Hold{}, err
	}
	return Hold{t}, nil
}

// Release is Ticket.Leave. It is no method, so that each recipe can name its own.
func Release(ctx context.Context, h Hold) error { return h.ticket.Leave(ctx) }
