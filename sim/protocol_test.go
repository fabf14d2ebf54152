package sim_test

import (
	"bufio"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/wire"
)

func TestTheHandshakeNegotiates(t *testing.T) {
	play(t, cluster.Config{}, func(s *scene) {
		for _, c := range []struct {
			asked, given time.Duration
			readOnlyByte bool
		}{{time.Millisecond, 2 * cluster.Tick, true}, {48 * time.Hour, 24 * time.Hour, false}, {timeout, timeout, true}} {
			hello := fresh(c.asked)
			hello.KnowsReadOnly = c.readOnlyByte
			got := must(s.greet(1, 1, hello)).hello
			expect(t, "timeout", time.Duration(got.Timeout)*time.Millisecond, c.given)
			expect(t, "read-only byte in the answer", got.KnowsReadOnly, c.readOnlyByte)
		}
		hello := s.raw(1, 1).hello
		hello.Password[0]++
		expect(t, "session given for a wrong password", must(s.greet(2, 1, hello)).hello.Session, 0)
	})
}

func TestWhatIsNotModelledIsUnimplemented(t *testing.T) {
	play(t, cluster.Config{}, func(s *scene) {
		r := s.raw(1, 1)
		for _, op := range []wire.Op{wire.OpReconfig, wire.OpSASL, wire.OpCreateSession, wire.OpDeleteContainer, wire.OpCheck, 999} {
			expect(t, "code", r.call(on(op, "/")).code, wire.Unimplemented)
		}
	})
}

func TestABadFrameClosesThatConnectionOnly(t *testing.T) {
	header := func(op wire.Op) wire.Encoder { return wire.NewFrame(nil).Int32(1).Int32(int32(op)) }
	for name, frame := range map[string][]byte{
		"oversized":       wire.Encoder(nil).Int32(wire.MaxFrame + 1),
		"negative length": wire.Encoder(nil).Int32(-5),
		"empty":           wire.NewFrame(nil).Frame(),
		"cut short":       header(wire.OpCreate).Text("/x").Frame(),
		"huge list":       header(wire.OpSetACL).Text("/x").Int32(1 << 30).Frame(),
		"nested multi":    header(wire.OpMulti).Part(wire.OpMulti).EndParts().EndParts().Frame(),
	} {
		play(t, cluster.Config{}, func(s *scene) {
			bad, good := s.raw(1, 1), s.raw(2, 1)
			must(bad.Write(frame))
			began := time.Now()
			_, err := bad.receive()
			expect(t, name, err, io.EOF)
			expect(t, name+": closed at once", time.Since(began) < cluster.Tick, true)
			expect(t, name+": a neighbour's write", good.call(create("/x", 0)).code, wire.OK)
		})
	}
}

func FuzzServer(f *testing.F) {
	for seed := range uint64(8) {
		var stream []byte
		for g, xid := newGenerator(seed, "/"), int32(1); xid < 12; xid++ {
			stream = append(stream, requestFrame(xid, g.request())...)
		}
		f.Add(true, stream)
	}
	f.Add(false, helloFrame(fresh(timeout)))
	f.Add(false, []byte("mntr"))
	f.Fuzz(func(t *testing.T, greeted bool, stream []byte) {
		play(t, cluster.Config{}, func(s *scene) {
			good, conn := s.raw(2, 1), must(s.Dial(s.ctx, 1, cluster.Server(1)))
			if greeted {
				must(greet(conn, fresh(timeout)))
			}
			must(conn.Write(stream))
			time.Sleep(time.Second)
			// Session ids can be guessed, and ZooKeeper lets a wrong password end a connection.
			if hello, _ := wire.DecodeHello(stream[min(4, len(stream)):]); greeted || hello.Session != good.hello.Session {
				expect(t, "a neighbour's read", good.has("/zookeeper"), true)
			}
			time.Sleep(2 * time.Minute)
			s.heal()
		})
	})
}

func TestAHeldLinkTimesOutAndThenDeliversIntact(t *testing.T) {
	play(t, cluster.Config{}, func(s *scene) {
		r := s.raw(1, 1)
		replies := cluster.Link{From: cluster.Server(1), To: cluster.Client(1)}
		first, second := must(s.Hold(s.ctx, replies)), must(s.Hold(s.ctx, replies))
		r.send(create("/x", 0))
		check(first(s.ctx))
		check(first(s.ctx))

		began := time.Now()
		check(r.SetReadDeadline(began.Add(time.Second)))
		_, err := r.Read(make([]byte, 1))
		expect(t, "timed out", errors.Is(err, os.ErrDeadlineExceeded), true)
		expect(t, "after", time.Since(began), time.Second)
		expect(t, "the write was applied", s.raw(2, 1).has("/x"), true)

		check(second(s.ctx))
		expect(t, "the held reply", must(r.receive()).code, wire.OK)
	})
}

func TestTheDocumentStoreIsBehindTheSameNetwork(t *testing.T) {
	play(t, cluster.Config{Documents: true}, func(s *scene) {
		conn := must(s.Dial(s.ctx, 1, cluster.DocStore()))
		toStore := cluster.Link{From: cluster.Client(1), To: cluster.DocStore()}
		must(s.Delay(s.ctx, time.Second, toStore))
		const request = "PUT /locks/_doc/a HTTP/1.1\r\nHost: docs\r\nContent-Type: application/json\r\nContent-Length: 7\r\n\r\n{\"a\":1}"
		replies := bufio.NewReader(conn)
		for _, status := range []int{http.StatusCreated, http.StatusOK} {
			began := time.Now()
			for piece := range strings.SplitAfterSeq(request, ":") {
				must(io.WriteString(conn, piece))
				time.Sleep(time.Millisecond)
			}
			response, err := http.ReadResponse(replies, nil)
			check(err)
			expect(t, "status", response.StatusCode, status)
			expect(t, "delayed", time.Since(began) > time.Second, true)
			must(io.ReadAll(response.Body))
			check(response.Body.Close())
		}
		check(s.Reset(s.ctx, toStore))
		_, err := replies.ReadByte()
		expect(t, "reset", err != nil && !errors.Is(err, io.EOF), true)
	})
}
