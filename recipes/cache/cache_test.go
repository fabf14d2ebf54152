package cache_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/cache"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

func create(node, data string) session.Op { return session.CreateOp(node, []byte(data), 0) }
func set(node, data string) session.Op    { return session.SetOp(node, []byte(data), session.AnyVersion) }
func remove(node string) session.Op       { return session.DeleteOp(node, session.AnyVersion) }

// change commits ops, and gives the caches a moment.
func change(s *scene.Scene, by *scene.Client, ops ...session.Op) {
	s.OK(by.Do(s.Ctx, func(c *session.Conn) error {
		_, err := c.Multi(ops...)
		return err
	}))
	time.Sleep(scene.Timeout / 2)
}

func TestANodeIsFollowedThroughItsLives(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		writer, c := s.Client(), s.Client(func(cfg *session.Config) { cfg.Namespace = "app" })
		node := cache.WatchNode(c.Session, "/n")
		expect := func(exists bool, data string) {
			got, err := node.Get(s.Ctx)
			s.Want(err == nil && got.Exists == exists && string(got.Data) == data, "got %+v (%v), want %q", got, err, data)
		}
		expect(false, "")
		change(s, writer, create("/app", ""), create("/app/n", ""))
		expect(true, "")
		c.Lose(cluster.Moment{Ops: cluster.Watch, After: true}, 0)
		change(s, writer, set("/app/n", "a"))
		expect(true, "a")
		change(s, writer, remove("/app/n"))
		expect(false, "")
		c.Expire()
		change(s, writer, create("/app/n", "b"))
		expect(true, "b")

		node.Close()
		requests := c.Link.Seen().Requests
		change(s, writer, set("/app/n", "c"))
		_, err := node.Get(s.Ctx)
		s.Is(err, cache.ErrClosed)
		s.Want(c.Link.Seen().Requests == requests, "a closed cache still reads")
	})
}

// listen returns a function that requires the changes since its last call.
func listen(s *scene.Scene, children *cache.Children) (expect func(string)) {
	heard := make(chan string, 100)
	go func() {
		for c, err := range children.Changes(s.Ctx) {
			if err != nil {
				heard <- err.Error()
			} else {
				heard <- fmt.Sprintf("%v %s=%s", c.Kind, c.Name, c.Entry.Data)
			}
		}
	}()
	return func(want string) {
		time.Sleep(scene.Timeout)
		var got []string
		for len(heard) > 0 {
			got = append(got, <-heard)
		}
		s.Want(strings.Join(got, ", ") == want, "heard %q, want %q", got, want)
	}
}

func TestChildrenAreAddedChangedAndRemoved(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		writer, c := s.Client(), s.Client()
		data, names := listen(s, cache.WatchChildren(c.Session, "/p", cache.WithData)), listen(s, cache.WatchChildren(c.Session, "/p", cache.NamesOnly))
		change(s, writer, create("/p", ""), create("/p/a", "1"), create("/p/b", "2"))
		data("added a=1, added b=2")
		names("added a=, added b=")

		requests := c.Link.Seen().Requests
		change(s, writer, set("/p/a", "3"))
		data("changed a=3")
		names("")
		s.Want(c.Link.Seen().Requests == requests+1, "one change cost %d requests", c.Link.Seen().Requests-requests)

		change(s, writer, remove("/p/b"), create("/p/b", "4"))
		data("changed b=4")

		heal := c.CutOff()
		time.Sleep(2 * scene.Timeout)
		change(s, writer, remove("/p/a"), set("/p/b", "5"), create("/p/c", "6"))
		heal()
		data("removed a=3, changed b=5, added c=6")
		names("removed a=, added c=")

		change(s, writer, remove("/p/b"), remove("/p/c"), remove("/p"))
		change(s, writer, create("/p", ""), create("/p/d", "7"))
		data("removed b=5, removed c=6, added d=7")
		names("removed b=, removed c=, added d=")
	})
}

func TestARefusalIsReported(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		change(s, s.Client(func(cfg *session.Config) { cfg.User, cfg.Password = "owner", "secret" }), create("/private", ""))
		c := s.Client()
		for path, want := range map[string]error{"/private": zk.ErrNoAuth, "relative": zk.ErrInvalidPath} {
			children := cache.WatchChildren(c.Session, path, cache.WithData)
			_, err := children.Get(s.Ctx)
			s.Is(err, want)
			children.Close()
		}
	})
}
