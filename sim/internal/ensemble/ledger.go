package ensemble

import (
	"fmt"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/wire"
	"github.com/zkhavoc/zkhavoc/sim/internal/simnet"
	"github.com/zkhavoc/zkhavoc/sim/internal/znode"
)

// proposal is a transaction on its way through the servers, which share it.
type proposal struct {
	znode.Txn
	// previous is the zxid of the transaction on whose result it was prepared.
	previous int64
	// origin is the request that waits for it, if any.
	origin *request
	// ends says that it closes a session that was open, which may be tried twice.
	ends      bool
	committed bool
}

// ledger is the one true history. It tells the observer of each commit, and
// checks that all leaders together commit a single chain.
type ledger struct {
	world   *simnet.World
	observe func(cluster.Fact)
	// untold waits for the observer, who is outside the World.
	untold []cluster.Fact
	zxid   int64
	err    error
}

func (l *ledger) tell(f cluster.Fact) {
	if l.observe == nil {
		return
	}
	if l.untold = append(l.untold, f); len(l.untold) == 1 {
		l.world.Report(l.report)
	}
}

func (l *ledger) report() {
	for _, f := range l.untold {
		l.observe(f)
	}
	l.untold = l.untold[:0]
}

// follows reports whether p may be applied after zxid, and notes the bug if not.
func (l *ledger) follows(p *proposal, zxid int64) bool {
	if p.previous != zxid && l.err == nil {
		l.err = fmt.Errorf("simulator bug: transaction %#x was prepared after %#x but committed after %#x; please report this seed", p.Zxid, p.previous, zxid)
	}
	return p.previous == zxid
}

// commit is called by each leader that commits p.
func (l *ledger) commit(p *proposal) {
	if p.committed || !l.follows(p, l.zxid) {
		return
	}
	p.committed, l.zxid = true, p.Zxid
	if p.Op == wire.OpCloseSession {
		if p.ends {
			l.tell(cluster.Fact{Kind: cluster.SessionEnded, Zxid: p.Zxid, Session: p.Session})
		}
		return
	}
	for _, c := range p.Changes {
		f := cluster.Fact{Zxid: p.Zxid, Session: p.Session, Path: c.Path}
		switch c.Event {
		case wire.NodeCreated:
			f.Kind, f.Ephemeral = cluster.Created, c.Node.Owner != 0
		case wire.NodeDeleted:
			f.Kind = cluster.Deleted
		case wire.NodeDataChanged:
			f.Kind, f.Version = cluster.Updated, c.Node.Version
		default:
			continue
		}
		l.tell(f)
	}
}
