//go:build !unix

package local

import (
	"context"
	"errors"

	"github.com/zkhavoc/zkhavoc/internal/ensemble"
)

func (*site) Shell(context.Context, string, string) (ensemble.Shell, error) {
	return nil, errors.New("the local backend needs a Unix system; use --backend docker")
}
