package sim_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/cluster/clustertest"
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

func TestServeIsGoodEnoughForOtherClients(t *testing.T) {
	const jars = "/usr/share/java/"
	classPath := jars + strings.Join([]string{
		"zookeeper.jar", "zookeeper-jute.jar", "slf4j-api.jar", "slf4j-nop.jar", "commons-cli.jar",
		"curator-client.jar", "curator-framework.jar", "curator-recipes.jar", "guava.jar",
	}, ":"+jars)
	java := []string{"java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", classPath}
	for _, c := range []struct {
		name, debian, file string
		command            []string
		input, want        string
	}{
		{
			"kazoo", "python3-kazoo", "/usr/lib/python3/dist-packages/kazoo",
			[]string{"/usr/bin/python3", "testdata/kazoo_client.py"}, "", "done\n",
		},
		{
			"Curator", "libcurator-recipes-java", jars + "curator-recipes.jar",
			append(slices.Clone(java), "testdata/CuratorClient.java"), "", "done\n",
		},
		{
			"zkCli", "zookeeper", "/usr/share/zookeeper/bin/zkCli.sh",
			append(slices.Clone(java), "org.apache.zookeeper.ZooKeeperMain", "-server"),
			"create /a\ncreate -e -s /a/b- hello\nls -R /a\nget -s /a/b-0000000000\nquit\n", "hello\ncZxid = 0x100000003\n",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			if _, err := os.Stat(c.file); err != nil {
				clustertest.Need(t, fmt.Errorf("install Debian's %s: %w", c.debian, err))
			}
			ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
			defer cancel()
			cmd := exec.CommandContext(ctx, c.command[0], append(c.command[1:], serve(t))...)
			cmd.Stdin = strings.NewReader(c.input)
			if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), c.want) {
				t.Errorf("%v; wanted %q in:\n%s", err, c.want, out)
			}
		})
	}
}
