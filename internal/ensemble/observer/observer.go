// Package observer learns what a real ensemble commits, by speaking to its
// leader as a ZAB observer does. It is in nobody's configuration and never
// votes, so it has no say in any quorum.
//
// It reports a transaction only once it is committed, once, and in zxid order;
// and where it cannot be sure that it saw everything, it reports Missed.
package observer

import (
	"bufio"
	"errors"
	"fmt"
	"net"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/wire"
)

const (
	// id is no server's.
	id              = 1000
	protocolVersion = 0x10000
)

// Epoch returns the epoch of a zxid.
func Epoch(zxid int64) int64 { return zxid >> 32 }

func counter(zxid int64) uint32 { return uint32(zxid) }

// Observer follows one leader after another. It is for one goroutine.
type Observer struct {
	report func(cluster.Fact)
	// last is the zxid up to which all has been reported, and epoch that of the last Elected.
	last, epoch int64
	// leader is the server that is being followed.
	leader struct {
		server int
		epoch  int64
	}
}

// New returns an Observer that reports what is committed after the given zxid.
func New(after int64, report func(cluster.Fact)) *Observer {
	return &Observer{report: report, last: after}
}

// Follow catches up with the leader on conn, a connection to the quorum port of
// the given server, and then reports its commits until conn fails. After an error
// it is to be called again, with whichever server leads then.
func (o *Observer) Follow(conn net.Conn, server int, disk Disk) error {
	s := stream{conn, bufio.NewReaderSize(conn, 64<<10)}
	epoch, err := o.introduce(s)
	if err != nil {
		return err
	}
	o.leader.server, o.leader.epoch = server, epoch
	backlog, err := o.catchUp(s, disk)
	if err != nil {
		return err
	}
	for _, txn := range backlog {
		o.apply(txn)
	}
	o.enter(epoch)
	for {
		p, err := s.receive()
		if err != nil {
			return err
		}
		switch p.kind {
		case inform:
			o.apply(p)
		case ping:
			// The data lists the sessions that we keep alive: none.
			if err := s.send(packet{ping, p.zxid, []byte{}}); err != nil {
				return err
			}
		}
	}
}

// introduce tells the leader where we are, and returns its epoch.
func (o *Observer) introduce(s stream) (int64, error) {
	// Having accepted no epoch, and having no current one, we cannot sway a
	// leader that is still choosing its own.
	const acceptedEpoch, currentEpoch, configVersion = 0, -1, 0
	hello := wire.Encoder(nil).Int64(id).Int32(protocolVersion).Int64(configVersion)
	if err := s.send(packet{observerInfo, acceptedEpoch, hello}); err != nil {
		return 0, err
	}
	p, err := s.receive()
	switch {
	case err != nil:
		return 0, err
	case p.kind != leaderInfo:
		return 0, fmt.Errorf("%w: the leader opened with packet type %d", wire.ErrMalformed, p.kind)
	case Epoch(p.zxid) < o.epoch:
		return 0, fmt.Errorf("the leader of epoch %d has been replaced", Epoch(p.zxid))
	}
	return Epoch(p.zxid), s.send(packet{ackEpoch, o.last, wire.Encoder(nil).Int32(currentEpoch)})
}

// catchUp returns the transactions that we lack. A new leader's history counts
// as committed only once a quorum has accepted it, which upToDate confirms.
func (o *Observer) catchUp(s stream, disk Disk) ([]packet, error) {
	var backlog []packet
	proposed := map[int64]packet{}
	kept := o.last
	for {
		p, err := s.receive()
		if err != nil {
			return nil, err
		}
		switch p.kind {
		case snap:
			// Hanging up spares us the snapshot, and next time we will not need one.
			return nil, errors.Join(errors.New("the leader offered only a snapshot"), o.readUpTo(p.zxid, disk))
		case trunc:
			// Within an epoch, a leader has merely not yet applied all that it told us.
			if o.leader.epoch != o.epoch {
				kept = p.zxid
			}
		case proposal:
			proposed[p.zxid] = p
		case commit:
			txn := proposed[p.zxid]
			backlog = append(backlog, packet{inform, p.zxid, txn.data})
		case inform:
			backlog = append(backlog, p)
		case newLeader:
			if err := s.send(packet{kind: ack, zxid: p.zxid}); err != nil {
				return nil, err
			}
		case upToDate:
			if kept != o.last {
				o.report(cluster.Fact{Kind: cluster.Missed, Zxid: o.last})
				o.last = kept
			}
			return backlog, nil
		}
	}
}

// readUpTo catches up from the disk of a leader that has applied the given zxid,
// but no longer has in memory what we lack, as after some restarts.
func (o *Observer) readUpTo(zxid int64, disk Disk) error {
	if Epoch(zxid) != o.leader.epoch || zxid <= o.last {
		return nil // Until a leader is in its own epoch, no quorum has accepted its history.
	}
	txns, whole, err := logged(disk, max(o.last, o.epoch<<32), zxid)
	if err != nil {
		return err
	}
	for _, txn := range txns {
		o.apply(txn)
	}
	if whole && counter(zxid) != 0 {
		return nil // If the disk is a little behind, the rest comes next time.
	}
	o.enter(Epoch(zxid))
	if o.last = zxid; !whole {
		o.report(cluster.Fact{Kind: cluster.Missed, Zxid: zxid})
	}
	return nil
}

// enter reports the election of an epoch, if it is new. The server is left out
// for a leader that came and went before we found it.
func (o *Observer) enter(epoch int64) {
	if epoch <= o.epoch {
		return
	}
	o.epoch = epoch
	election := cluster.Fact{Kind: cluster.Elected, Zxid: epoch << 32}
	if epoch == o.leader.epoch {
		election.Server = o.leader.server
	}
	o.report(election)
}

func (o *Observer) apply(txn packet) {
	if txn.zxid <= o.last {
		return
	}
	o.enter(Epoch(txn.zxid))
	// Refused writes take a zxid too, so an epoch's zxids have no gaps.
	inSequence := txn.zxid == o.last+1 || counter(txn.zxid) == 1
	o.last = txn.zxid
	facts, err := decode(txn.data)
	if err != nil || !inSequence {
		o.report(cluster.Fact{Kind: cluster.Missed, Zxid: txn.zxid})
	}
	if err == nil {
		for _, f := range facts {
			o.report(f)
		}
	}
}
