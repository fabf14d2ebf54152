package link

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/wire"
)

// Kill closes the session behind its client's back, by attaching to it through
// the given server with its password. It reports whether the session was there
// and the request to close it went out.
func (s Session) Kill(ctx context.Context, c cluster.Cluster, server int, timeout time.Duration) bool {
	conn, err := c.Dial(ctx, cluster.Admin, cluster.Server(server))
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(cluster.Tick))
	hello := wire.NewFrame(nil).Int32(0).Int64(0).Int32(int32(timeout.Milliseconds())).Int64(s.ID).Bytes(s.password)
	answer, err := exchange(conn, hello.Frame())
	if _, _, id := answer.Int32(), answer.Int32(), answer.Int64(); err != nil || id != s.ID {
		return false
	}
	// The server may hang up before it answers; the observer tells what came of it.
	_, _ = exchange(conn, wire.NewFrame(nil).Int32(1).Int32(int32(wire.OpCloseSession)).Frame())
	return true
}

func exchange(conn net.Conn, frame []byte) (wire.Decoder, error) {
	var length [4]byte
	if _, err := conn.Write(frame); err != nil {
		return wire.Decoder{}, err
	}
	if _, err := io.ReadFull(conn, length[:]); err != nil {
		return wire.Decoder{}, err
	}
	body := make([]byte, min(binary.BigEndian.Uint32(length[:]), 256))
	_, err := io.ReadFull(conn, body)
	return wire.NewDecoder(body), err
}
