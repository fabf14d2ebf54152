// Package id hands out integers that no other caller, in any process, gets.
//
// Sequential gives them in order, at two writes each, and ends at 2^31. Block
// reserves many with one write, has 63 bits, and promises no order between
// processes. Both may leave gaps. Both rely on their node: once it is deleted,
// the same IDs are handed out again.
package id

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/recipes/internal/attempt"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// ErrExhausted says that a generator has no IDs left, and never will have.
var ErrExhausted = errors.New("no IDs are left")

// Sequential takes each ID from the suffix of a short-lived node. An ID asked for
// after another was returned is larger. It is safe for concurrent use.
type Sequential struct {
	session *session.Session
	path    string
}

// NewSequential returns the generator whose nodes are children of path, which is
// created on first use.
func NewSequential(s *session.Session, path string) *Sequential { return &Sequential{s, path} }

// Next returns an ID from 0 to 2147483646.
func (g *Sequential) Next(ctx context.Context) (int64, error) {
	id, err := attempt.Read(ctx, g.session, g.draw) // an ID that nobody got is only a gap
	if err != nil {
		return 0, fmt.Errorf("next ID of %s: %w", g.path, err)
	}
	return id, nil
}

// draw arranges for its own tidying, since its caller may have given up.
func (g *Sequential) draw(c *session.Conn) (int64, error) {
	name := g.session.UniqueName() + "-"
	node, err := c.CreateWithParents(g.path+"/"+name, nil, zk.FlagEphemeral|zk.FlagSequence)
	if err != nil {
		if session.OutcomeUnknown(err) {
			c.Later(func(c *session.Conn) error { return g.sweep(c, name) })
		}
		return 0, err
	}
	c.Later(func(c *session.Conn) error { return c.Delete(node, session.AnyVersion) })
	_, suffix, _ := strings.Cut(node, name)
	id, err := strconv.ParseInt(suffix, 10, 64)
	// The server's counter stays at its last value, and repeats it. Requests
	// that overlap there can be given negative numbers.
	if err == nil && (id < 0 || id >= math.MaxInt32) {
		err = fmt.Errorf("%w: the sequence counter has 31 bits; use a Block for more", ErrExhausted)
	}
	return id, err
}

// sweep removes the node that a create with a lost reply may have made.
func (g *Sequential) sweep(c *session.Conn, name string) error {
	if err := c.CatchUp(); err != nil {
		return err
	}
	children, _, err := c.Children(g.path)
	for _, child := range children {
		if strings.HasPrefix(child, name) {
			return c.Delete(g.path+"/"+child, session.AnyVersion)
		}
	}
	return err
}
