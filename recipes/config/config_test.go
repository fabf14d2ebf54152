package config_test

import (
	"context"
	"maps"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/config"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

const path = "/config/db"

type values = map[string]string

func publish(s *scene.Scene, c *scene.Client, v values) {
	_, err := config.Publish(s.Ctx, c.Session, path, v)
	s.OK(err)
}

// expect gives the reader a moment first.
func expect(s *scene.Scene, r *config.Reader, version int32, want values) {
	time.Sleep(scene.Timeout / 2)
	got, err := r.Get(s.Ctx)
	s.Want(err == nil && got.Version == version && maps.Equal(got.Values, want), "got %v (%v), want %v at version %d", got, err, want, version)
}

func TestAReaderFollowsThroughExpiryAndRemoval(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		publisher, c := s.Client(), s.Client()
		r := config.Watch(c.Session, path)
		expect(s, r, 0, nil)
		publish(s, publisher, values{"url": "a", "old": ""})
		expect(s, r, 1, values{"url": "a", "old": ""})

		heal := c.CutOff()
		time.Sleep(2 * scene.Timeout)
		publish(s, publisher, values{"url": "b", "new": "x"})
		expect(s, r, 1, values{"url": "a", "old": ""})
		heal()
		expect(s, r, 2, values{"url": "b", "new": "x"})
		publish(s, publisher, values{"url": "c"})
		expect(s, r, 3, values{"url": "c"})

		s.OK(publisher.Do(s.Ctx, func(c *session.Conn) error { return c.DeleteTree(path) }))
		expect(s, r, 0, nil)
		r.Close()
		_, err := r.Get(s.Ctx)
		s.Is(err, config.ErrClosed)
	})
}

func TestSetsAreWholeWhilePublicationsFollowClosely(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		const last = 60
		publisher, r := s.Client(), config.Watch(s.Client().Session, path)
		defer r.Close()
		go func() {
			for i := 1; i <= last; i++ {
				n := strconv.Itoa(i)
				_, _ = config.Publish(s.Ctx, publisher.Session, path, values{"a": n, "b": n, "c": n, "d": n})
				time.Sleep(time.Duration(i) * 100 * time.Microsecond)
			}
		}()
		for set, err := range r.Updates(s.Within(time.Minute)) {
			n := strconv.Itoa(int(set.Version))
			s.Want(err == nil && (set.Version == 0 || maps.Equal(set.Values, values{"a": n, "b": n, "c": n, "d": n})), "got %v, %v", set, err)
			if set.Version == last {
				return
			}
		}
		s.Want(false, "the last set never came")
	})
}

func TestAPublicationIsNeverMadeTwice(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		c.Lose(cluster.Moment{Ops: cluster.Set}, 0)
		publish(s, c, values{"url": "a"})
		c.Lose(cluster.Moment{Ops: cluster.Set, After: true}, 0)
		_, err := config.Publish(s.Ctx, c.Session, path, values{"url": "b"})
		s.Want(session.OutcomeUnknown(err), "after a lost reply: %v", err)
		expect(s, config.Watch(c.Session, path), 2, values{"url": "b"})
	})
}

func TestRefusedPublicationsChangeNothing(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		_, err := config.PublishIf(s.Ctx, c.Session, path, values{"url": "a"}, 0)
		s.OK(err)
		_, err = config.PublishIf(s.Ctx, c.Session, path, values{"url": "b"}, 0)
		s.Is(err, config.ErrConflict)
		_, err = config.Publish(s.Ctx, c.Session, path, values{"url": "c", "../x": ""})
		s.Is(err, zk.ErrInvalidPath)
		_, err = config.Publish(s.Ctx, c.Session, path, values{"url": strings.Repeat("x", 1<<20)})
		s.Is(err, session.ErrTooLarge)
		expect(s, config.Watch(c.Session, path), 1, values{"url": "a"})
	})
}

func TestASetThatCannotBeReadIsReportedBesideTheLast(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		publisher, c := s.Client(), s.Client(func(cfg *session.Config) { cfg.BufferSize = 1024 })
		r := config.Watch(c.Session, path)
		defer r.Close()
		publish(s, publisher, values{"url": "a"})
		expect(s, r, 1, values{"url": "a"})

		before := c.Link.Seen().Requests
		publish(s, publisher, values{"url": strings.Repeat("x", 2000)})
		time.Sleep(10 * time.Second)
		set, err := r.Get(s.Ctx)
		s.Is(err, session.ErrTooLarge)
		s.Want(set.Version == 1 && c.Link.Seen().Requests-before < 100, "got %v after %d requests", set, c.Link.Seen().Requests-before)

		publish(s, publisher, values{"url": "b"})
		time.Sleep(scene.Timeout)
		expect(s, r, 3, values{"url": "b"})
	})
}

func TestTheFirstGetWaitsForZooKeeper(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		defer c.CutOff()()
		_, err := config.Watch(c.Session, path).Get(s.Within(time.Second))
		s.Is(err, context.DeadlineExceeded)
	})
}
