package exclusive_test

import (
	"context"
	"fmt"
	"log"

	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/exclusive"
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

		backup := exclusive.New(s, "/jobs/backup")
		grant, err := backup.Lock(ctx)
		if err != nil {
			log.Panic(err)
		}

		_, err = backup.TryLock(ctx)
		fmt.Println(err)
		fmt.Println(grant.Unlock(ctx))
	})
	// Output:
	// lock /jobs/backup: held by another
	// <nil>
}
