package config_test

import (
	"context"
	"fmt"
	"log"

	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/config"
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

		reader := config.Watch(s, "/config/db")
		defer reader.Close()

		_, err = config.Publish(ctx, s, "/config/db", map[string]string{"url": "db-2:5432", "username": "app"})
		if err != nil {
			log.Panic(err)
		}
		for set, err := range reader.Updates(ctx) {
			if err != nil {
				log.Panic(err)
			}
			if set.Version > 0 {
				fmt.Println(set.Version, set.Values)
				break
			}
		}
	})
	// Output:
	// 1 map[url:db-2:5432 username:app]
}
