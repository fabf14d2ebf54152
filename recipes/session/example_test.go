package session_test

import (
	"context"
	"fmt"
	"log"

	"github.com/zkhavoc/zkhavoc/internal/scene"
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

		// Safe to repeat, so Retry may run it again on a new connection.
		regions, err := session.Retry(ctx, s, func(c *session.Conn) ([]string, error) {
			if err := c.Ensure("/shop/regions/eu"); err != nil {
				return nil, err
			}
			names, _, err := c.Children("/shop/regions")
			return names, err
		})
		fmt.Println(s.State(), regions, err)
	})
	// Output: connected [eu] <nil>
}
