package readwrite_test

import (
	"context"
	"fmt"
	"log"

	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/readwrite"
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

		catalogue := readwrite.New(s, "/catalogue")
		grant, err := catalogue.Lock(ctx)
		if err != nil {
			log.Panic(err)
		}
		_, err = catalogue.TryRLock(ctx)
		fmt.Println("while writing:", err)

		if err := grant.Downgrade(ctx); err != nil {
			log.Panic(err)
		}
		reader, err := catalogue.TryRLock(ctx)
		fmt.Println("after the downgrade:", err)
		fmt.Println(reader.Unlock(ctx), grant.Unlock(ctx))
	})
	// Output:
	// while writing: read-lock /catalogue: held by another
	// after the downgrade: <nil>
	// <nil> <nil>
}
