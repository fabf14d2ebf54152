package id_test

import (
	"context"
	"fmt"
	"log"

	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/id"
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

		invoices := id.NewSequential(s, "/ids/invoices")
		fmt.Println(invoices.Next(ctx))
		fmt.Println(invoices.Next(ctx))

		here, there := id.NewBlock(s, "/ids/events", 1000), id.NewBlock(s, "/ids/events", 1000)
		fmt.Println(here.Next(ctx))
		fmt.Println(there.Next(ctx))
		fmt.Println(here.Next(ctx))
	})
	// Output:
	// 0 <nil>
	// 1 <nil>
	// 0 <nil>
	// 1000 <nil>
	// 1 <nil>
}
