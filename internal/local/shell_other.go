//go:build !unix

package local

import (
	"context"
	"errors"
	"io"
)

func (*site) Shell(context.Context, string, string) (io.ReadWriteCloser, error) {
	return nil, errors.New("the local backend needs a Unix system; use --backend docker")
}
