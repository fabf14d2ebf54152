package store_test

import (
	"context"
	"fmt"
	"log"

	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/session"
	"github.com/zkhavoc/zkhavoc/recipes/store"
)

func Example() {
	// In production, cfg is session.Config{Servers: []string{"zk1:2181", ...}}.
	scene.Ensemble(func(ctx context.Context, cfg session.Config) {
		s, err := session.Connect(ctx, cfg)
		if err != nil {
			log.Panic(err)
		}
		defer s.Close()

		accounts := store.New(s, "/accounts")
		if err := accounts.Ensure(ctx, "a", "b"); err != nil {
			log.Panic(err)
		}
		// Both must still be at version 0.
		fmt.Println(accounts.Commit(ctx, store.Item{Key: "a", Data: []byte("-5")}, store.Item{Key: "b", Data: []byte("5")}))

		items, err := accounts.Snapshot(ctx, "a", "b")
		if err != nil {
			log.Panic(err)
		}
		for _, item := range items {
			fmt.Println(item.Key, string(item.Data), item.Version)
		}
	})
	// Output:
	// <nil>
	// a -5 1
	// b 5 1
}
