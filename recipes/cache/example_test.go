package cache_test

import (
	"context"
	"fmt"
	"log"

	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/cache"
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

		workers := cache.WatchChildren(s, "/workers", cache.WithData)
		defer workers.Close()

		err = s.Do(ctx, func(c *session.Conn) error {
			_, err := c.CreateWithParents("/workers/w1", []byte("idle"), 0)
			return err
		})
		if err != nil {
			log.Panic(err)
		}
		for change, err := range workers.Changes(ctx) {
			fmt.Println(change.Kind, change.Name, string(change.Entry.Data), err)
			break
		}

		w1 := cache.WatchNode(s, "/workers/w1")
		defer w1.Close()
		entry, err := w1.Get(ctx)
		fmt.Println(entry.Exists, string(entry.Data), err)
	})
	// Output:
	// added w1 idle <nil>
	// true idle <nil>
}
