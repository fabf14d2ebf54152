package lock_test

import (
	"context"
	"fmt"
	"log"

	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/lock"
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

		registry, err := lock.Register(ctx, s, lock.RegistryOptions{Name: "billing"}) // better on another ensemble
		if err != nil {
			log.Panic(err)
		}
		defer registry.Close()
		l, err := lock.New(s, "billing/close-day", lock.Options{Registry: registry, Description: "closes the books"})
		if err != nil {
			log.Panic(err)
		}
		defer l.Close()

		grant, err := l.Lock(ctx)
		if err != nil {
			log.Panic(err)
		}
		// Work under grant.Context(), and pass grant.Token() to the resource.
		info, err := lock.Inspect(grant.Context(), s, "", "billing/close-day")
		fmt.Println(info.Mode, "lock that", info.Description, err)
		fmt.Println(l.Unlock(ctx))
	})
	// Output:
	// stable lock that closes the books <nil>
	// <nil>
}
