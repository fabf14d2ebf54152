package sim_test

import (
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/cluster/clustertest"
	"github.com/zkhavoc/zkhavoc/internal/local/localtest"
	"github.com/zkhavoc/zkhavoc/internal/wire"
	"github.com/zkhavoc/zkhavoc/sim"
)

var (
	differentialOps  = flag.Int("differential.ops", 2000, "how many operations to send to both real and simulated servers")
	differentialSeed = flag.Uint64("differential.seed", 1, "the seed of the first sequence of operations")
)

const (
	sequenceLength = 500
	sessionTimeout = 15 * time.Second
)

func TestTheScenariosOfEveryBackend(t *testing.T) { clustertest.Run(t, sim.Virtual(t)) }

func TestRandomOperationsGiveWhatRealServersGive(t *testing.T) {
	var heard factLog
	outcomes := map[string]int{}
	err := perform(t.Context(), localtest.Backend(t), cluster.Config{Observe: heard.add}, func(genuine *scene) {
		for n := 0; n*sequenceLength < *differentialOps; n++ {
			seed := *differentialSeed + uint64(n)
			want := transcribe(t, genuine, &heard, seed)
			var simulated factLog
			var got []string
			play(t, cluster.Config{Seed: seed, Observe: simulated.add}, func(s *scene) { got = transcribe(t, s, &simulated, seed) })
			if i := firstDifference(got, want); i >= 0 {
				t.Errorf("-differential.seed %d differs after\n%s\nreal:      %s\nsimulated: %s",
					seed, strings.Join(want[max(0, i-3):i], "\n"), append(want, "the end")[i], append(got, "the end")[i])
			} else {
				t.Logf("seed %d: %d replies, events and facts alike", seed, len(want))
			}
			for _, line := range want {
				if _, after, ok := strings.Cut(line, " => "); ok {
					outcomes[strings.Fields(after)[0]]++
				}
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("replies by error code: %v", outcomes)
}

func firstDifference(a, b []string) int {
	for i := range max(len(a), len(b)) {
		if i == min(len(a), len(b)) || a[i] != b[i] {
			return i
		}
	}
	return -1
}

type factLog struct {
	mu    sync.Mutex
	facts []cluster.Fact
}

func (l *factLog) add(f cluster.Fact) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.facts = append(l.facts, f)
}

func (l *factLog) take() (facts []cluster.Fact) {
	l.mu.Lock()
	defer l.mu.Unlock()
	facts, l.facts = l.facts, nil
	return facts
}

// transcribe runs a seed's operations, and returns every reply, event and fact
// in terms that do not depend on the backend. Once a minute a leader reaps empty
// containers, and on a crowded machine real servers may lose each other; a
// sequence that either fell into is run again.
func transcribe(t *testing.T, s *scene, log *factLog, seed uint64) []string {
	for attempt := 0; ; attempt++ {
		s.heal()
		log.take()
		root := fmt.Sprintf("/seed%d.%d", seed, attempt)
		tr := &transcript{scene: s, generator: newGenerator(seed, root), names: map[int64]int{0: 0}}
		broken := tr.attempt()
		s.heal()
		facts := log.take()
		if broken != nil || slices.ContainsFunc(facts, func(f cluster.Fact) bool { return f.Session == 0 }) {
			if attempt == 5 {
				panic(fmt.Sprintf("seed %d was disturbed at each attempt; the last error: %v", seed, broken))
			}
			t.Logf("repeating seed %d after line %d; connection error: %v; elections: %d", seed, len(tr.lines), broken,
				len(slices.DeleteFunc(facts, func(f cluster.Fact) bool { return f.Kind != cluster.Elected })))
			continue
		}
		for _, f := range facts {
			f.Zxid, f.Session = f.Zxid-tr.base, int64(tr.names[f.Session])
			tr.note("fact %+v", f)
		}
		return tr.lines
	}
}

// transcript has three sessions, on all the servers, take turns.
type transcript struct {
	*scene
	*generator
	conns [3]*raw
	// base is the zxid from which the others are counted, and names numbers the sessions.
	base  int64
	names map[int64]int
	// newest is the highest zxid that any of them has seen.
	newest int64
	// unordered marks those who may have events waiting from a session's end, whose
	// nodes ZooKeeper deletes in the order of a hash table.
	unordered [3]bool
	lines     []string
}

func (tr *transcript) note(format string, args ...any) {
	tr.lines = append(tr.lines, strings.ReplaceAll(fmt.Sprintf(format, args...), tr.root, ""))
}

// attempt returns the failure of a connection, if there was one.
func (tr *transcript) attempt() (broken any) {
	defer func() {
		if broken = recover(); broken == nil {
			return
		}
		for _, r := range tr.conns {
			if r != nil {
				_ = r.Close()
			}
		}
		// Their expiry must not fall into the next attempt.
		time.Sleep(sessionTimeout + time.Second)
	}()
	tr.run()
	return nil
}

func (tr *transcript) run() {
	for i := range tr.conns {
		tr.attach(i, fresh(sessionTimeout))
	}
	tr.base = call(tr.conns[0], create(tr.root, 0)).zxid
	tr.newest = tr.base
	for i, done := 0, 0; done < sequenceLength; done++ {
		if tr.IntN(3) == 0 {
			// What a follower has yet to apply is the one thing that may differ.
			i = tr.IntN(len(tr.conns))
			tr.catchUp(i)
		}
		q := tr.request()
		if q.Watches != nil {
			q.Watches.Since = tr.conns[i].hello.LastZxid - tr.Int64N(40)
		}
		tr.exchange(i, q)
		switch tr.IntN(100) {
		case 0:
			old := tr.conns[i].hello
			tr.end(i)
			tr.attach(i, fresh(sessionTimeout))
			tr.attach(i, old)
		case 1:
			tr.attach(i, tr.conns[i].hello)
		}
	}
	for i := range tr.conns {
		tr.catchUp(i)
		tr.end(i)
	}
}

// attach shakes hands with any server, and if that gives a session, makes it the i-th.
func (tr *transcript) attach(i int, hello wire.Hello) {
	hello.LastZxid = 0
	server := 1 + tr.IntN(tr.servers)
	r, err := tr.greet(i+1, server, hello)
	if err != nil && hello.Session != 0 {
		// Asked for a session that has only just ended, a server may hang up instead.
		r, err = tr.greet(i+1, server, hello)
	}
	check(err)
	if _, known := tr.names[r.hello.Session]; !known {
		tr.names[r.hello.Session] = len(tr.names)
	}
	tr.note("%d: given session %d, timeout %d", i, tr.names[r.hello.Session], r.hello.Timeout)
	if r.hello.Session != 0 {
		r, tr.conns[i] = tr.conns[i], r
		tr.catchUp(i)
	}
	if r != nil {
		hangUp(r)
	}
}

// hangUp makes the server close the connection, and so returns only once it has
// dropped the connection's watches.
func hangUp(r *raw) {
	_, _ = r.Write(wire.Encoder(nil).Int32(2 * wire.MaxFrame))
	_, _ = io.Copy(io.Discard, r)
	_ = r.Close()
}

// call pings if the reply is late, as a library would: now and then a real server
// sits on a committed write until its next request.
func call(r *raw, q wire.Request) answer {
	defer time.AfterFunc(time.Second, func() {
		_, _ = r.Write(requestFrame(wire.XidPing, wire.Request{Op: wire.OpPing}))
	}).Stop()
	return r.call(q)
}

func (tr *transcript) end(i int) {
	tr.unordered = [3]bool{true, true, true}
	tr.exchange(i, wire.Request{Op: wire.OpCloseSession})
	hangUp(tr.conns[i])
}

// catchUp needs more than one sync when a follower has got ahead of the leader.
func (tr *transcript) catchUp(i int) {
	for call(tr.conns[i], on(wire.OpSync, "/")).zxid < tr.newest {
		time.Sleep(time.Millisecond)
	}
	tr.newest = max(tr.newest, tr.conns[i].hello.LastZxid)
	tr.noteEvents(i)
}

func (tr *transcript) noteEvents(i int) {
	r := tr.conns[i]
	if tr.unordered[i] {
		slices.Sort(r.events)
	}
	for _, event := range r.events {
		tr.note("%d: event %s", i, event)
	}
	r.events, tr.unordered[i] = nil, false
}

func (tr *transcript) exchange(i int, q wire.Request) {
	a := call(tr.conns[i], q)
	tr.newest = max(tr.newest, a.zxid)
	tr.noteEvents(i)
	result := ""
	if a.code == wire.OK {
		result = tr.result(q.Op, &a.body)
	}
	if a.code == wire.NoNode || a.code == wire.OK && q.Op == wire.OpDelete {
		tr.made = slices.DeleteFunc(tr.made, func(path string) bool { return path == q.Path })
	}
	tr.note("%d: %s => %d at %d%s, %d bytes more, %v", i, describe(q), a.code, tr.zxid(a.zxid), result, a.body.Len(), a.body.Err())
}

func describe(q wire.Request) string {
	text := fmt.Sprintf("op %d %q %q %v version %d mode %d ttl %d watch %t", q.Op, q.Path, q.Data, q.ACL, q.Version, q.Mode, q.TTL, q.Watch)
	for _, part := range q.Parts {
		text += "\n\t" + describe(part)
	}
	return text
}

func (tr *transcript) zxid(z int64) int64 {
	if z <= 0 {
		return z
	}
	return z - tr.base + 1
}

func (tr *transcript) result(op wire.Op, d *wire.Decoder) (text string) {
	list := func(item func() string) (items []string) {
		for n := d.Int32(); n > 0 && d.Err() == nil; n-- {
			items = append(items, item())
		}
		return items
	}
	switch op {
	case wire.OpCreate, wire.OpCreate2, wire.OpCreateContainer, wire.OpCreateTTL:
		tr.made = append(tr.made, d.Text())
		text = " " + tr.made[len(tr.made)-1]
	case wire.OpSync:
		text = " " + d.Text()
	case wire.OpGetData:
		data := d.Bytes()
		text = fmt.Sprintf(" %q null %t", data, data == nil)
	case wire.OpGetChildren, wire.OpGetChildren2, wire.OpGetEphemerals:
		text = fmt.Sprint(" ", slices.Sorted(slices.Values(list(d.Text))))
	case wire.OpWhoAmI:
		text = fmt.Sprint(" ", slices.Sorted(slices.Values(list(func() string { return d.Text() + ":" + d.Text() }))))
	case wire.OpGetACL:
		text = fmt.Sprint(" ", slices.Sorted(slices.Values(list(func() string { return fmt.Sprint(d.Int32(), d.Text(), d.Text()) }))))
	case wire.OpGetAllChildrenNumber, wire.OpAddWatch, wire.OpError:
		text = fmt.Sprint(" ", d.Int32())
	case wire.OpMulti, wire.OpMultiRead:
		for last := false; !last && d.Err() == nil; {
			part := wire.Op(d.Int32())
			last = d.Bool()
			if text += fmt.Sprintf(" | op %d code %d", part, d.Int32()); !last {
				text += tr.result(part, d)
			}
		}
	}
	switch op {
	case wire.OpCreate2, wire.OpCreateContainer, wire.OpCreateTTL, wire.OpExists, wire.OpGetData, wire.OpGetChildren2, wire.OpGetACL, wire.OpSetData, wire.OpSetACL:
		czxid, mzxid, ctime, mtime := tr.zxid(d.Int64()), tr.zxid(d.Int64()), d.Int64(), d.Int64()
		timely := ctime <= mtime && (czxid != mzxid || ctime == mtime) && time.Since(time.UnixMilli(ctime)).Abs() < time.Hour
		text += fmt.Sprintf(" czxid %d mzxid %d timely %t versions %d %d %d owner %d length %d children %d pzxid %d",
			czxid, mzxid, timely, d.Int32(), d.Int32(), d.Int32(), tr.owner(d.Int64()), d.Int32(), d.Int32(), tr.zxid(d.Int64()))
	}
	return text
}

func (tr *transcript) owner(id int64) int64 {
	if name, ok := tr.names[id]; ok {
		return int64(name)
	}
	return id
}
