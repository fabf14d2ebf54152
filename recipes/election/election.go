// Package election chooses one leader among candidates, in the order they stood.
//
// It promises one leader among live sessions, each with a larger term than the
// last. A leader that stalls past its session can still believe that it leads, so
// send the term with every order and have followers refuse older ones.
package election

import (
	"context"
	"errors"
	"fmt"

	"github.com/zkhavoc/zkhavoc/recipes/internal/contend"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

var (
	// ErrNoLeader says that there is no candidate.
	ErrNoLeader = errors.New("no leader")
	// ErrLost says that a term's context ended before its leader resigned.
	ErrLost = contend.ErrLost
	// ErrRemoved says that somebody else removed the candidate's node.
	ErrRemoved = contend.ErrRemoved
	// ErrReleased says that the leader has resigned already.
	ErrReleased = contend.ErrReleased
	// ErrExhausted says that the folder has had 2³¹ children.
	ErrExhausted = contend.ErrExhausted
)

// Election is safe for concurrent use.
type Election struct {
	session      *session.Session
	folder, name string
}

// New returns the election held in folder. Name, such as an address, is what others
// see while this process leads; one that only observes needs none.
func New(s *session.Session, folder, name string) *Election { return &Election{s, folder, name} }

// Term is a time in office. Its Token is its number, and its Context ends as soon
// as the connection does: the leader must then stop, and Resign.
type Term struct{ contend.Hold }

// Resign makes way for the next candidate. If ctx ends first, it goes on in the
// background.
func (t *Term) Resign(ctx context.Context) error { return contend.Release(ctx, t.Hold) }

// Campaign stands for election, and returns on winning. If ctx ends first, it
// withdraws.
func (e *Election) Campaign(ctx context.Context) (*Term, error) {
	q := &contend.Queue{Session: e.session, Folder: e.folder, Kind: contend.Exclusive, Data: []byte(e.name)}
	hold, err := contend.Acquire(ctx, e.session, e.folder, q, contend.Forever)
	if err != nil {
		return nil, fmt.Errorf("campaign in %s: %w", e.folder, err)
	}
	return &Term{hold}, nil
}

// Leader is the candidate in front.
type Leader struct {
	Name string
	Term int64
}

// Leader returns who leads, or ErrNoLeader. The answer is for finding the leader,
// not for acting as one: it may be stale.
func (e *Election) Leader(ctx context.Context) (Leader, error) {
	head, err := session.Retry(ctx, e.session, func(c *session.Conn) (*contend.Head, error) {
		if err := c.Sync(e.folder); err != nil {
			return nil, err
		}
		return contend.ReadHead(c, e.folder)
	})
	if err == nil && head == nil {
		err = ErrNoLeader
	}
	if err != nil {
		return Leader{}, fmt.Errorf("election %s: %w", e.folder, err)
	}
	return Leader{string(head.Data), head.Stat.Czxid}, nil
}
