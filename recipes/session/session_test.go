package session_test

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

func create(path string, flags int32) func(*session.Conn) error {
	return func(c *session.Conn) error {
		_, err := c.CreateWithParents(path, nil, flags)
		return err
	}
}

func TestEventsTellOfAnExpiry(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		events := make(chan session.Event, 10)
		c := s.Client(func(cfg *session.Config) { cfg.OnEvent = func(e session.Event) { events <- e } })
		s.OK(c.Do(s.Ctx, create("/app/me", zk.FlagEphemeral)))
		old, connection := c.ID(), c.Connection()
		c.Expire()
		for _, want := range []session.Event{
			{State: session.Connected, ID: old}, {State: session.Disconnected, ID: old},
			{State: session.Expired, ID: old}, {State: session.Connected, ID: c.ID()},
		} {
			got := <-events
			s.Want(got == want, "got event %v, want %v", got, want)
		}
		s.Is(context.Cause(connection), session.ErrDisconnected)
		s.Want(len(s.Children("/app")) == 0, "the ephemeral node is still there")
	})
}

func TestALostMessageHasAnUnknownOutcomeThatABarrierSettles(t *testing.T) {
	for _, applied := range []bool{false, true} {
		scene.Play(t, func(s *scene.Scene) {
			c := s.Client()
			c.Lose(cluster.Moment{Ops: cluster.Create, After: applied}, 0)
			err := c.Do(s.Ctx, create("/n", 0))
			s.Want(session.OutcomeUnknown(err) && session.Transient(err), "got %v", err)
			exists, err := session.Call(s.Ctx, c.Session, func(c *session.Conn) (bool, error) {
				if err := c.Barrier(); err != nil {
					return false, err
				}
				exists, _, err := c.Exists("/n")
				return exists, err
			})
			s.Want(err == nil && exists == applied, "exists: %v, %v", exists, err)
		})
	}
}

func TestARefusalAndAWithdrawnCallHaveKnownOutcomes(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		err := c.Do(s.Ctx, func(c *session.Conn) error { return c.Delete("/missing", session.AnyVersion) })
		s.Want(errors.Is(err, zk.ErrNoNode) && !session.OutcomeUnknown(err), "got %v", err)

		heal := c.CutOff()
		err = c.Do(s.Within(time.Second), create("/sent", 0))
		s.Want(errors.Is(err, context.DeadlineExceeded) && session.OutcomeUnknown(err), "under way: %v", err)
		err = c.Do(s.Within(time.Second), create("/queued", 0))
		s.Want(errors.Is(err, context.DeadlineExceeded) && !session.OutcomeUnknown(err), "queued: %v", err)
		heal()
		s.OK(c.Wait(s.Ctx))
		s.Want(!slices.Contains(s.Children("/"), "queued"), "the withdrawn call ran")
	})
}

func TestARunNeverSpillsIntoTheNextSession(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		err := c.Do(s.Ctx, func(conn *session.Conn) error {
			heal := c.CutOff()
			time.Sleep(2 * scene.Timeout)
			heal()
			time.Sleep(scene.Timeout)
			return create("/late", zk.FlagEphemeral)(conn)
		})
		s.Want(session.Transient(err) && !session.OutcomeUnknown(err), "got %v", err)
		s.Want(!slices.Contains(s.Children("/"), "late"), "the request ran in the new session")
	})
}

func TestBackgroundWorkIsRepeatedAheadOfLaterWorkAndFinishedByClose(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		c.Lose(cluster.Moment{Ops: cluster.Create}, time.Second)
		c.Background(create("/first", 0))
		s.Is(c.Do(s.Ctx, create("/first", 0)), zk.ErrNodeExists)
		c.Background(create("/last", 0))
		c.Close()
		s.Want(slices.Contains(s.Children("/"), "last"), "Close dropped the work")
		s.Is(c.Wait(s.Ctx), session.ErrClosed)
	})
}

func TestCloseWhileCutOffFailsWhatWaits(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		c.CutOff()
		time.Sleep(scene.Timeout)
		waiting := scene.Go(s.Ctx, func(ctx context.Context) (bool, error) { return true, c.Wait(ctx) })
		c.Close()
		_, err := waiting.Result()
		s.Is(err, session.ErrClosed)
	})
}

func TestAWatcherHearsOfAChangeMissedInAnOutageAndOfAnExpiry(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		notices := make(chan struct{}, 10)
		w := c.NewWatcher(func() { notices <- struct{}{} })
		watch := func(path string) {
			s.OK(c.Do(s.Ctx, create(path, 0)))
			s.OK(c.Do(s.Ctx, func(c *session.Conn) error { _, _, err := c.Watch(path, w); return err }))
		}
		watch("/a")
		c.Lose(cluster.Moment{Ops: cluster.Create}, time.Second/2)
		_ = c.Do(s.Ctx, create("/breaks-the-link", 0))
		s.Remove("/a")
		time.Sleep(scene.Timeout)
		s.Want(len(notices) == 1, "%d notices after the outage", len(notices))
		watch("/b")
		c.Expire()
		s.Want(len(notices) == 2, "%d notices after the expiry", len(notices))
	})
}

func TestRetryPolicies(t *testing.T) {
	for name, tc := range map[string]struct {
		policy session.RetryPolicy
		tries  int
		took   time.Duration
	}{
		"once":          {session.Once(time.Second), 2, time.Second},
		"n times":       {session.NTimes(3, time.Second), 4, 3 * time.Second},
		"until elapsed": {session.UntilElapsed(5*time.Second, 2*time.Second), 3, 4 * time.Second},
		"exponential":   {session.Exponential(4, time.Second, 4*time.Second), 5, 11 * time.Second},
	} {
		scene.Play(t, func(s *scene.Scene) {
			c := s.Client(func(cfg *session.Config) { cfg.Retry = tc.policy })
			tries, began := 0, time.Now()
			_, err := session.Retry(s.Ctx, c.Session, func(*session.Conn) (int, error) {
				if tries++; tries == 1 {
					return 0, errors.Join(session.ErrDisconnected, session.ErrOutcomeUnknown)
				}
				return 0, session.ErrDisconnected
			})
			took := time.Since(began).Round(time.Millisecond)
			s.Want(tries == tc.tries && took == tc.took && session.OutcomeUnknown(err), "%s: %d tries in %v, then %v", name, tries, took, err)
		})
	}
}

func TestNamespacesAndTrees(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client(func(cfg *session.Config) { cfg.Namespace = "prod/tenant-7/" })
		created, err := session.Call(s.Ctx, c.Session, func(c *session.Conn) (string, error) { return c.Create("/n-", nil, zk.FlagSequence) })
		s.Want(err == nil && created == "/n-0000000000", "created %q, %v", created, err)
		s.OK(c.Do(s.Ctx, create("/a/b/c", 0)))
		s.Want(len(s.Children("/prod/tenant-7/a/b")) == 1, "not under the namespace")
		s.OK(c.Do(s.Ctx, func(c *session.Conn) error { return errors.Join(c.DeleteTree("/a"), c.DeleteTree("/a")) }))
		s.Want(len(s.Children("/prod/tenant-7")) == 1, "left: %v", s.Children("/prod/tenant-7"))
	})
}

func TestDigestAuthKeepsOthersOutAndSurvivesExpiry(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		as := func(password string) *scene.Client {
			return s.Client(func(cfg *session.Config) { cfg.User, cfg.Password = "billing", password })
		}
		owner := as("right")
		s.OK(owner.Do(s.Ctx, create("/private/a", 0)))
		s.Is(as("wrong").Do(s.Ctx, create("/private/b", 0)), zk.ErrNoAuth)
		owner.Expire()
		s.OK(owner.Do(s.Ctx, create("/private/b", 0)))
	})
}

func TestOversizedMessagesAreErrorsAndNotRetried(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		small := s.Client(func(cfg *session.Config) { cfg.BufferSize = 1024 })
		write := func(c *session.Conn) (string, error) { return c.Create("/big", make([]byte, 2048), 0) }
		_, err := session.Retry(s.Ctx, small.Session, write)
		s.Is(err, session.ErrTooLarge)
		_, err = session.Retry(s.Ctx, s.Client().Session, write)
		s.OK(err)
		time.Sleep(time.Second)
		_, err = session.Retry(s.Ctx, small.Session, func(c *session.Conn) ([]byte, error) { data, _, err := c.Get("/big"); return data, err })
		s.Is(err, session.ErrTooLarge)
		s.OK(small.Do(s.Ctx, create("/after", 0)))
	})
}

func TestConnectSaysWhyItFailed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 2500*time.Millisecond)
		defer cancel()
		_, err := session.Connect(ctx, session.Config{Servers: []string{"zk1"}, Dialer: func(string, string, time.Duration) (net.Conn, error) {
			return nil, errors.New("no route")
		}})
		if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "no route") {
			t.Errorf("got %v", err)
		}
	})
}

func TestOpenRefusesABadConfig(t *testing.T) {
	servers := []string{"127.0.0.1:1"}
	for _, cfg := range []session.Config{
		{}, {Servers: []string{""}}, {Servers: servers, Timeout: 30}, {Servers: servers, BufferSize: 8},
		{Servers: servers, Password: "p"}, {Servers: servers, User: "a:b"}, {Servers: servers, Namespace: "a/../b"},
	} {
		if s, err := session.Open(cfg); err == nil {
			s.Close()
			t.Errorf("accepted %+v", cfg)
		}
	}
}
