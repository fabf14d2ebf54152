package election_test

import (
	"context"
	"fmt"
	"log"

	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/election"
	"github.com/zkhavoc/zkhavoc/recipes/session"
)

func Example() {
	// In production, cfg is session.Config{Servers: []string{"zk1:2181", ...}}.
	scene.Ensemble(func(ctx context.Context, cfg session.Config) {
		s, err := session.Connect(ctx, cfg)
		if err != nil {
			log.Panic(err)
		}
		defer s.Close()

		scheduler := election.New(s, "/scheduler", "worker-1:8080")
		term, err := scheduler.Campaign(ctx)
		if err != nil {
			log.Panic(err)
		}
		// Lead until term.Context() ends.
		leader, err := scheduler.Leader(ctx)
		fmt.Println(leader.Name, leader.Term == term.Token(), err)
		fmt.Println(term.Resign(ctx))
	})
	// Output:
	// worker-1:8080 true <nil>
	// <nil>
}
