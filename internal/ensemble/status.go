package ensemble

import (
	"context"
	"io"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/ensemble/observer"
)

// statusTimeout bounds the wait for a server that froze as it was being asked.
const statusTimeout = cluster.SyncLimit * cluster.Tick

var srvrAnswer = regexp.MustCompile(`(?m)^Zxid: 0x([0-9a-f]+)\r?\nMode: (\w+)`)

// status is what a server says of itself. It is zero if it is not serving.
type status struct {
	id      int
	leading bool
	zxid    int64
}

func (s status) epoch() int64 { return observer.Epoch(s.zxid) }

func (r *run) ask(ctx context.Context, id int) status {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	conn, err := r.Dial(ctx, cluster.Admin, cluster.Server(id))
	if err != nil {
		return status{}
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	_, _ = io.WriteString(conn, "srvr")
	answer, _ := io.ReadAll(conn)
	fields := srvrAnswer.FindSubmatch(answer)
	if fields == nil {
		return status{}
	}
	zxid, _ := strconv.ParseInt(string(fields[1]), 16, 64)
	return status{id, string(fields[2]) == "leader", zxid}
}

// survey asks every server that can answer. It returns the leader of the newest
// epoch, if that is among them, and the number of servers that are serving.
func (r *run) survey(ctx context.Context) (leader status, serving int) {
	answers := make([]status, len(r.servers))
	var wg sync.WaitGroup
	for i, s := range r.servers {
		if s.responsive.Load() {
			wg.Go(func() { answers[i] = r.ask(ctx, i+1) })
		}
	}
	wg.Wait()
	newest := observer.Epoch(r.journal.lastElection().Zxid)
	for _, s := range answers {
		if s.id == 0 || !r.servers[s.id-1].responsive.Load() {
			continue
		}
		serving++
		if s.leading && s.epoch() >= newest {
			leader, newest = s, s.epoch()
		}
	}
	return leader, serving
}

// Leader implements cluster.Cluster.
func (r *run) Leader(ctx context.Context) (int, error) {
	leader, _ := r.survey(ctx)
	return leader.id, context.Cause(ctx)
}

// pause reports whether the time passed before the context ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
