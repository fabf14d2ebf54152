package sim_test

import (
	"context"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/wire"
	"github.com/zkhavoc/zkhavoc/sim"
)

// serve returns the address of an ensemble that lasts as long as the test.
func serve(t *testing.T) string {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- sim.Serve(ctx, listener, cluster.Config{Servers: 3}) }()
	t.Cleanup(func() {
		stop()
		expect(t, "Serve", <-ended, nil)
	})
	return listener.Addr().String()
}

func TestServeAnswersClientsAndFourLetterWords(t *testing.T) {
	address := serve(t)
	ask := func(word string) string {
		conn := must(net.Dial("tcp", address)).(*net.TCPConn)
		defer conn.Close()
		must(io.WriteString(conn, word+"\n"))
		check(conn.CloseWrite())
		return string(must(io.ReadAll(conn)))
	}
	r := must(greet(must(net.Dial("tcp", address)), fresh(time.Minute)))
	defer r.Close()
	expect(t, "create", r.call(create("/x", 1)).code, wire.OK)

	expect(t, "ruok", ask("ruok"), "imok")
	expect(t, "an unknown word", ask("GET "), "")
	if got := ask("mntr"); !strings.Contains(got, "zk_znode_count\t5\n") || !strings.Contains(got, "zk_ephemerals_count\t1\n") {
		t.Errorf("mntr on the server that took the write:\n%s", got)
	}
	modes := ask("srvr") + ask("srvr") + ask("srvr")
	expect(t, "leaders", strings.Count(modes, "Mode: leader\n"), 1)
	expect(t, "followers", strings.Count(modes, "Mode: follower\n"), 2)
}
