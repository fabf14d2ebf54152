package proxy_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/zkhavoc/zkhavoc/internal/proxy"
	"github.com/zkhavoc/zkhavoc/internal/wire"
)

const (
	patience = 30 * time.Second
	lull     = 100 * time.Millisecond
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is a route to a listener of the test's.
type rig struct {
	*testing.T
	*proxy.Route
	client   *proxy.Client
	listener *net.TCPListener
}

func newRig(t *testing.T, traffic proxy.Traffic) rig {
	r := rig{T: t}
	server, err := proxy.Embed()
	r.must(err)
	t.Cleanup(func() { r.must(server.Close()) })
	r.listener, err = net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	r.must(err)
	t.Cleanup(func() { _ = r.listener.Close() })
	r.client = proxy.NewClient(server.Endpoint())
	r.Route, err = r.client.Add(t.Context(), "route", r.listener.Addr().String(), traffic)
	r.must(err)
	return r
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) keep(conn net.Conn, err error) net.Conn {
	r.must(err)
	r.Cleanup(func() { _ = conn.Close() })
	return conn
}

func (r rig) dial() net.Conn { return r.keep(r.Dial(r.Context())) }

func (r rig) accept() net.Conn {
	r.must(r.listener.SetDeadline(time.Now().Add(patience)))
	return r.keep(r.listener.Accept())
}

func (r rig) write(conn net.Conn, data []byte) {
	_, err := conn.Write(data)
	r.must(err)
}

// drain requires that conn yields want and then ends.
func (r rig) drain(conn net.Conn, want []byte) {
	r.Helper()
	r.must(conn.SetReadDeadline(time.Now().Add(patience)))
	got, err := io.ReadAll(conn)
	if errors.Is(err, os.ErrDeadlineExceeded) || !bytes.Equal(got, want) {
		r.Fatalf("read %d bytes (%.40q) and then %v, want %d bytes (%.40q) and the end", len(got), got, err, len(want), want)
	}
}

func TestTheAPIServesOnlyThoseWhoHaveItsKey(t *testing.T) {
	server, err := proxy.Embed()
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	at := server.Endpoint()
	for _, key := range []string{"", "guess", at.Key[1:], at.Key} {
		client := proxy.NewClient(proxy.Endpoint{Addr: at.Addr, Key: key})
		_, err := client.Add(t.Context(), "route", at.Addr, proxy.Requests)
		for _, err := range []error{err, client.Clear(t.Context())} {
			if refused := err != nil && strings.Contains(err.Error(), "wrong key"); refused != (key != at.Key) {
				t.Errorf("key %q: %v", key, err)
			}
		}
	}
	if _, err := proxy.Listen(proxy.Endpoint{Addr: "127.0.0.1:0"}); err == nil {
		t.Error("a server without a key was started")
	}
}

func TestHoldKeepsDataAndCloseOfASenderThatHasGone(t *testing.T) {
	r := newRig(t, proxy.Requests)
	near, far := r.dial(), r.accept()
	r.must(r.Outbound().Turn(proxy.Setting{Held: true}))
	r.write(near, []byte("last words"))
	r.must(near.Close())

	r.must(far.SetReadDeadline(time.Now().Add(lull)))
	if _, err := far.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("a read behind a hold gave %v", err)
	}
	r.must(r.Outbound().Turn(proxy.Setting{}))
	r.drain(far, []byte("last words"))
}

func TestTurningNeverDamagesAStream(t *testing.T) {
	r := newRig(t, proxy.Requests)
	near, far := r.dial(), r.accept()
	random := rand.NewChaCha8([32]byte{})
	data := make([]byte, 200<<12)
	_, _ = random.Read(data)
	go func() {
		defer far.Close()
		for i := 0; i < len(data); i += 1 << 12 {
			setting := proxy.Setting{Held: random.Uint64()%2 == 0, Delay: time.Duration(random.Uint64() % 1e6)}
			_, err := far.Write(data[i : i+1<<12])
			if err = errors.Join(err, r.Inbound().Turn(setting), r.Inbound().Turn(proxy.Setting{})); err != nil {
				t.Error(err)
			}
		}
	}()
	r.drain(near, data)
}

func TestResetAndClearDropWhatIsHeld(t *testing.T) {
	for name, end := range map[string]func(rig) error{
		"reset": func(r rig) error { return r.Outbound().Turn(proxy.Setting{Held: true, Resets: 1}) },
		"clear": func(r rig) error { return r.client.Clear(r.Context()) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, proxy.Requests)
			near, far := r.dial(), r.accept()
			r.write(far, []byte{1})
			_, err := near.Read(make([]byte, 1)) // Now the proxy has surely taken the connection on.
			r.must(err)
			r.must(r.Outbound().Turn(proxy.Setting{Held: true}))
			r.write(near, []byte("lost"))
			r.must(end(r))
			r.drain(far, nil)
			r.drain(near, nil)
		})
	}
}

func TestElectionGreetingLosesItsAddress(t *testing.T) {
	bare := append(wire.Encoder(nil).Int64(2), "vote"...)
	for name, greeting := range map[string][]byte{
		"with an address": append(wire.Encoder(nil).Int64(-65536).Int64(2).Text("127.0.0.1:3888"), "vote"...),
		"without one":     bare,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, proxy.Election)
			near := r.dial()
			for i := range greeting {
				r.write(near, greeting[i:i+1])
				time.Sleep(time.Millisecond)
			}
			r.must(near.Close())
			r.drain(r.accept(), bare)
		})
	}
}

func TestServerSeesNoPeerThatDialsOnAHeldLink(t *testing.T) {
	r := newRig(t, proxy.Quorum)
	r.must(r.Outbound().Turn(proxy.Setting{Held: true}))
	near := r.dial()
	r.write(near, []byte("hello"))
	r.must(near.Close())

	r.must(r.listener.SetDeadline(time.Now().Add(lull)))
	if _, err := r.listener.Accept(); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("accepting behind a hold gave %v", err)
	}
	r.must(r.Outbound().Turn(proxy.Setting{}))
	r.drain(r.accept(), []byte("hello"))
}
