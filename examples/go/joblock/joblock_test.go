package joblock_test

import (
	"context"
	"testing"

	"github.com/zkhavoc/zkhavoc/examples/go/joblock"
	"github.com/zkhavoc/zkhavoc/havoctest"
)

func TestLock(t *testing.T) {
	havoctest.Run(t, havoctest.Lock{
		Path: "/job",
		Open: func(_ context.Context, c *havoctest.Client) (havoctest.Locker, error) {
			l := joblock.New(c.Conn(), "/job")
			return havoctest.Locker{Lock: l.Lock, Unlock: l.Unlock}, nil
		},
	}, havoctest.Options{Seeds: 20})
}
