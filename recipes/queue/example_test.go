package queue_test

import (
	"context"
	"fmt"
	"log"

	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/queue"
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

		jobs := queue.New(s, "/queues/jobs")
		for _, job := range []string{"resize", "upload"} {
			if err := jobs.Put(ctx, []byte(job)); err != nil {
				log.Panic(err)
			}
		}
		job, err := jobs.Take(ctx)
		fmt.Println(string(job), err)
	})
	// Output:
	// resize <nil>
}
