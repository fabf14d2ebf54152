package election_test

import (
	"context"
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/election"
)

func TestALeaderWhoIsCutOffIsSucceededInALaterTerm(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		stand := func(c *scene.Client, name string) *election.Election {
			return election.New(c.Session, "/scheduler", name)
		}
		a, observer := s.Client(), stand(s.Client(), "")
		_, err := observer.Leader(s.Ctx)
		s.Is(err, election.ErrNoLeader)

		first, err := stand(a, "a").Campaign(s.Ctx)
		s.OK(err)
		_, err = stand(s.Client(), "impatient").Campaign(s.Within(time.Second))
		s.Is(err, context.DeadlineExceeded)
		campaign := scene.Go(s.Ctx, stand(s.Client(), "b").Campaign)
		leader, err := observer.Leader(s.Ctx)
		s.Want(leader == election.Leader{Name: "a", Term: first.Token()} && campaign.Waiting(), "%v leads, %v", leader, err)

		a.Expire()
		second, err := campaign.Result()
		s.OK(err)
		s.Is(first.Resign(s.Ctx), election.ErrLost)
		leader, err = observer.Leader(s.Ctx)
		s.Want(leader == election.Leader{Name: "b", Term: second.Token()} && leader.Term > first.Token(), "%v leads, %v", leader, err)
	})
}

func TestAFolderMustBeAValidPath(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		for _, folder := range []string{"", "/", "scheduler", "/scheduler/"} {
			_, err := election.New(c.Session, folder, "a").Campaign(s.Ctx)
			s.Is(err, zk.ErrInvalidPath)
		}
	})
}
