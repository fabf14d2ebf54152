package counter_test

import (
	"context"
	"fmt"
	"log"

	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/counter"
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

		visits := counter.New(s, "/counters/visits")
		fmt.Println(visits.Add(ctx, 5))
		fmt.Println(visits.CompareAndSet(ctx, 4, 0))
		fmt.Println(visits.Get(ctx))
	})
	// Output:
	// 5 <nil>
	// false <nil>
	// 5 <nil>
}
