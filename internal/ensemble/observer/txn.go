package observer

import (
	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/wire"
)

// decode returns the facts in a transaction.
func decode(txn []byte) ([]cluster.Fact, error) {
	d := wire.NewDecoder(txn)
	session, _, zxid, _, op := d.Int64(), d.Int32(), d.Int64(), d.Int64(), wire.Op(d.Int32())
	header := cluster.Fact{Zxid: zxid, Session: session}
	if op != wire.OpMulti {
		facts := appendFact(nil, header, op, &d)
		return facts, d.Err()
	}
	var facts []cluster.Fact
	for n := d.Int32(); n > 0 && d.Err() == nil; n-- {
		op, part := wire.Op(d.Int32()), wire.NewDecoder(d.Bytes())
		if op == wire.OpError {
			return nil, d.Err() // The parts before it are logged, but were never applied.
		}
		if facts = appendFact(facts, header, op, &part); part.Err() != nil {
			return nil, part.Err()
		}
	}
	return facts, d.Err()
}

func appendFact(facts []cluster.Fact, f cluster.Fact, op wire.Op, d *wire.Decoder) []cluster.Fact {
	switch op {
	case wire.OpCreate, wire.OpCreate2:
		f.Kind, f.Path, _ = cluster.Created, d.Text(), d.Bytes()
		for acls := d.Int32(); acls > 0 && d.Err() == nil; acls-- {
			_, _, _ = d.Int32(), d.Bytes(), d.Bytes()
		}
		f.Ephemeral = d.Bool()
	case wire.OpCreateContainer, wire.OpCreateTTL:
		f.Kind, f.Path = cluster.Created, d.Text()
	case wire.OpDelete, wire.OpDeleteContainer:
		f.Kind, f.Path = cluster.Deleted, d.Text()
	case wire.OpSetData:
		f.Kind, f.Path, _, f.Version = cluster.Updated, d.Text(), d.Bytes(), d.Int32()
	case wire.OpCloseSession:
		f.Kind = cluster.SessionEnded
	default:
		return facts
	}
	return append(facts, f)
}
