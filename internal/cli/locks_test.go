package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/zkhavoc/zkhavoc/internal/cli"
	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/lock"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// onLoopback offers the first server of cfg on TCP.
func onLoopback(t *testing.T, cfg session.Config) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	relay := func(to, from net.Conn) { _, _ = io.Copy(to, from); _ = to.Close() }
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := cfg.Dialer("tcp", cfg.Servers[0], 0); err == nil {
				go relay(near, far)
				go relay(far, near)
			}
		}
	}()
	return listener
}

// slowOperator lets something happen between the question and its answer.
type slowOperator func()

func (meanwhile slowOperator) Read(p []byte) (int, error) {
	meanwhile()
	return copy(p, "y\n"), nil
}

func TestLocksCommands(t *testing.T) {
	scene.Ensemble(func(ctx context.Context, cfg session.Config) {
		listener := onLoopback(t, cfg)
		defer listener.Close()
		cfg.Namespace, cfg.Timeout = "prod", 15*scene.Timeout
		s, err := session.Connect(ctx, cfg)
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		l, err := lock.New(s, "billing/close-day", lock.Options{Mode: lock.Fast, Instance: "worker-1", Description: "\x1b[2J\tcloses\u202e"})
		if err != nil {
			t.Fatal(err)
		}
		retake := func() *lock.Grant {
			_ = l.Unlock(ctx)
			g, err := l.Lock(ctx)
			if err != nil {
				t.Error(err)
			}
			return g
		}
		locks := func(answer io.Reader, args string, wantCode int, want string) string {
			t.Helper()
			var out, errs strings.Builder
			argv := strings.Fields("locks --timeout 1m --namespace prod --connect " + listener.Addr().String() + " " + args)
			code := cli.Main(ctx, argv, answer, &out, &errs)
			if all := out.String() + errs.String(); code != wantCode || !strings.Contains(all, want) || strings.ContainsAny(all, "\x1b\t") {
				t.Errorf("locks %s: exit %d, want %d and %q in:\n%s", args, code, wantCode, want, all)
			}
			return out.String()
		}

		g := retake()
		locks(nil, "list", 0, `"\x1b[2J\tcloses\u202e"`)
		locks(nil, "list --namespace test", 0, "Nothing is held")
		var shown struct {
			Key, Instance, Path string
			Token               int64
		}
		err = json.Unmarshal([]byte(locks(nil, "list billing/close-day --json", 0, "")), &shown)
		if err != nil || shown.Key != "billing/close-day" || shown.Instance != "worker-1" || shown.Path != g.Path() || shown.Token != g.Token() {
			t.Errorf("listed %+v, %v", shown, err)
		}

		locks(strings.NewReader(""), "unlock billing/close-day", 2, "--yes")
		locks(strings.NewReader("no\n"), "clear billing/close-day", 2, "nothing was changed")
		locks(slowOperator(func() { g = retake() }), "unlock billing/close-day", 2, "has changed")
		locks(nil, fmt.Sprint("unlock billing/close-day --yes --token ", shown.Token), 2, "has changed")
		locks(nil, "list", 0, g.Path())

		locks(strings.NewReader("Y\r\n"), "unlock billing/close-day", 0, "Evicted")
		<-g.Context().Done()
		locks(nil, "unlock billing/close-day --yes", 2, "not held")
		locks(nil, "clear billing/close-day", 0, "empty folder")
		locks(nil, "clear billing/close-day", 2, "not held")
		g = retake()
		locks(nil, "clear billing/close-day --yes --json", 0, `"instance":"worker-1"`)
		<-g.Context().Done()
	})
}

func TestLocksRefusesBadUsageBeforeConnecting(t *testing.T) {
	t.Setenv("ZKHAVOC_PASSWORD", "")
	for args, want := range map[string]string{
		"locks":                                 "choose list",
		"locks list":                            "no default",
		"locks list --connect 127.0.0.1:1/prod": "--namespace",
		"locks list --connect 127.0.0.1:1 --user ops": "ZKHAVOC_PASSWORD",
	} {
		var errs strings.Builder
		if code := cli.Main(t.Context(), strings.Fields(args), nil, io.Discard, &errs); code != 2 || !strings.Contains(errs.String(), want) {
			t.Errorf("%s: exit %d, %s", args, code, errs.String())
		}
	}
}
