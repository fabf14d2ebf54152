package observer

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/zkhavoc/zkhavoc/internal/wire"
)

// packetType is the type of a packet on a leader's quorum port.
type packetType int32

const (
	proposal     packetType = 2
	ack          packetType = 3
	commit       packetType = 4
	ping         packetType = 5
	inform       packetType = 8
	newLeader    packetType = 10
	upToDate     packetType = 12
	trunc        packetType = 14
	snap         packetType = 15
	observerInfo packetType = 16
	leaderInfo   packetType = 17
	ackEpoch     packetType = 18
)

const (
	// maxPacket is well above any transaction that the servers' limit on requests allows.
	maxPacket = 64 << 20
	// silence is how long a leader, which pings twice a tick, may say nothing.
	silence = 5 * time.Second
)

type packet struct {
	kind packetType
	zxid int64
	data []byte
}

// stream is a connection to a leader. Its packets have no frames.
type stream struct {
	conn net.Conn
	in   *bufio.Reader
}

func (s stream) send(p packet) error {
	const noAuthInfo = -1
	_, err := s.conn.Write(wire.Encoder(nil).Int32(int32(p.kind)).Int64(p.zxid).Bytes(p.data).Int32(noAuthInfo))
	return err
}

func (s stream) receive() (packet, error) {
	_ = s.conn.SetDeadline(time.Now().Add(silence))
	var head [16]byte
	if _, err := io.ReadFull(s.in, head[:]); err != nil {
		return packet{}, err
	}
	d := wire.NewDecoder(head[:])
	p := packet{kind: packetType(d.Int32()), zxid: d.Int64()}
	size := max(d.Int32(), 0)
	if size > maxPacket {
		return packet{}, fmt.Errorf("%w: a packet of %d bytes", wire.ErrMalformed, size)
	}
	body := make([]byte, size+4) // Leaders send no auth info, only its count.
	_, err := io.ReadFull(s.in, body)
	p.data = body[:size]
	return p, err
}
