package naming_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/naming"
)

func registry(c *scene.Client) *naming.Registry { return naming.New(c.Session, "/names") }

func joining(c *scene.Client, address string) func(context.Context) (*naming.Member, error) {
	return func(ctx context.Context) (*naming.Member, error) { return registry(c).Join(ctx, "g", "a", address) }
}

func join(s *scene.Scene, c *scene.Client, address string) *naming.Member {
	m, err := joining(c, address)(s.Ctx)
	s.OK(err)
	return m
}

// consumer returns a function that requires the group's members, a moment later,
// both from a listing and from a watcher.
func consumer(s *scene.Scene) (expect func(string)) {
	r := registry(s.Client())
	w, err := r.Watch("g")
	s.OK(err)
	return func(want string) {
		time.Sleep(scene.Timeout)
		listed, err := r.List(s.Ctx, "g")
		s.OK(err)
		watched, err := w.Get(s.Ctx)
		s.OK(err)
		s.Want(fmt.Sprint(listed) == want && fmt.Sprint(watched) == want, "listed %v and watched %v, want %s", listed, watched, want)
	}
}

func TestANameHasOneOwner(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		first, second, expect := s.Client(), s.Client(), consumer(s)
		m := join(s, first, "h1")
		_, err := joining(second, "h2")(s.Ctx)
		s.Is(err, naming.ErrTaken)
		_, err = joining(first, "h1")(s.Ctx)
		s.Is(err, naming.ErrTaken)
		expect("map[a:h1]")

		s.OK(m.Leave(s.Ctx))
		s.Is(context.Cause(m.Context()), naming.ErrLeft)
		join(s, second, "h2")
		s.OK(m.Leave(s.Ctx))
		expect("map[a:h2]")
	})
}

func TestANameIsFreeAsSoonAsLeaveReturns(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		prompt, lagging := s.Lag(100 * time.Millisecond)
		m := join(s, prompt, "h1")
		_, err := joining(lagging, "h2")(s.Ctx)
		s.Is(err, naming.ErrTaken)
		s.OK(m.Leave(s.Ctx))
		join(s, lagging, "h2")
	})
}

func TestLostRepliesLeaveNoGhost(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c, expect := s.Client(), consumer(s)
		s.OK(join(s, c, "h1").Leave(s.Ctx))

		c.Lose(cluster.Moment{Ops: cluster.Create, After: true}, time.Second)
		m := join(s, c, "h1")
		c.Lose(cluster.Moment{Ops: cluster.Delete}, time.Second)
		s.Is(m.Leave(s.Within(time.Second/2)), context.DeadlineExceeded)
		expect("map[]")

		c.Lose(cluster.Moment{Ops: cluster.Create, After: true}, time.Second)
		_, err := joining(c, "h1")(s.Within(time.Second / 2))
		s.Is(err, context.DeadlineExceeded)
		expect("map[]")
	})
}

func TestARestartedProviderWaitsForItsOldSession(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		old, expect := s.Client(), consumer(s)
		join(s, old, "h1")
		old.Link.Sever()
		restarted := scene.Go(s.Ctx, joining(s.Client(), "h1"))
		s.Want(restarted.Waiting(), "it took the old node for its own")
		_, err := restarted.Result()
		s.OK(err)
		expect("map[a:h1]")
	})
}

func TestAMemberReturnsAfterExpiryOnceItsNameIsFree(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c, expect := s.Client(), consumer(s)
		m := join(s, c, "h1")
		c.Expire()
		expect("map[a:h1]")

		heal := c.CutOff()
		time.Sleep(2 * scene.Timeout)
		usurper := join(s, s.Client(), "h2")
		heal()
		expect("map[a:h2]")
		s.OK(usurper.Leave(s.Ctx))
		expect("map[a:h1]")
		s.OK(m.Context().Err())
	})
}

func TestDeletingAGroupEvictsItsMembers(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		operator, away := s.Client(), s.Client()
		present := join(s, s.Client(), "h1")
		expired, err := registry(away).Join(s.Ctx, "g", "b", "h2")
		s.OK(err)
		heal := away.CutOff()
		time.Sleep(2 * scene.Timeout)
		s.OK(registry(operator).DeleteGroup(s.Ctx, "g"))
		s.OK(registry(operator).DeleteGroup(s.Ctx, "g"))
		heal()
		time.Sleep(scene.Timeout)
		s.Is(context.Cause(present.Context()), naming.ErrEvicted)
		s.Is(context.Cause(expired.Context()), naming.ErrEvicted)
		s.Want(len(s.Children("/names")) == 0, "the group is back")
	})
}

func TestASlowLeaveSparesTheNextOwner(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		const lag = 300 * time.Millisecond
		slow, next, expect := s.Client(), s.Client(), consumer(s)
		m := join(s, slow, "h1")
		_, err := s.Delay(s.Ctx, lag, cluster.Link{From: cluster.Client(1), To: cluster.Server(2)})
		s.OK(err)
		left := make(chan error, 1)
		go func() { left <- m.Leave(s.Ctx) }()
		time.Sleep(2*lag + lag/2) // it has seen its own node, and the delete is on its way
		s.OK(registry(next).DeleteGroup(s.Ctx, "g"))
		join(s, next, "h2")
		s.OK(<-left)
		expect("map[a:h2]")
	})
}

func TestNamesCannotLeaveTheirPlace(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		r := registry(s.Client())
		for _, name := range []string{"", "..", "a/b", "\x00"} {
			_, err := r.Join(s.Ctx, "g", name, "h")
			s.Is(err, zk.ErrInvalidPath)
			s.Is(r.DeleteGroup(s.Ctx, name), zk.ErrInvalidPath)
		}
	})
}
