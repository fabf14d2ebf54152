package naming_test

import (
	"context"
	"fmt"
	"log"

	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/naming"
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

		registry := naming.New(s, "/services")
		member, err := registry.Join(ctx, "search", "search-1", "10.0.0.7:9200")
		if err != nil {
			log.Panic(err)
		}

		providers, err := registry.Watch("search")
		if err != nil {
			log.Panic(err)
		}
		defer providers.Close()
		fmt.Println(providers.Get(ctx))

		fmt.Println(member.Leave(ctx))
		fmt.Println(registry.List(ctx, "search"))
	})
	// Output:
	// map[search-1:10.0.0.7:9200] <nil>
	// <nil>
	// map[] <nil>
}
