package store_test

import (
	"testing"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/scene"
	"github.com/zkhavoc/zkhavoc/recipes/session"
	"github.com/zkhavoc/zkhavoc/recipes/store"
)

func TestAWriteIsSentOnceAndAReadUntilItIsAnswered(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		c := s.Client()
		db := store.New(c.Session, "/store")
		_, err := db.Get(s.Ctx, "a")
		s.Is(err, zk.ErrNoNode)
		s.OK(db.Ensure(s.Ctx, "a"))

		c.Lose(cluster.Moment{Ops: cluster.Set, After: true}, 0)
		_, err = db.Set(s.Ctx, store.Item{Key: "a", Data: []byte("x"), Version: session.AnyVersion})
		s.Is(err, session.ErrOutcomeUnknown)
		c.Lose(cluster.Moment{Ops: cluster.Read, After: true}, 0)
		got, err := db.SyncGet(s.Ctx, "a")
		s.Want(err == nil && string(got.Data) == "x" && got.Version == 1, "got %+v, %v", got, err)
	})
}

func TestOneStaleVersionRefusesAWholeTransaction(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		db := store.New(s.Client().Session, "/store")
		s.OK(db.Ensure(s.Ctx, "a", "b"))
		version, err := db.Set(s.Ctx, store.Item{Key: "b", Data: []byte("x")})
		s.Want(version == 1 && err == nil, "got version %d, %v", version, err)

		s.Is(db.Commit(s.Ctx, store.Item{Key: "a", Data: []byte("y")}, store.Item{Key: "b", Data: []byte("y")}), zk.ErrBadVersion)
		got, err := db.Snapshot(s.Ctx, "a", "b")
		s.Want(err == nil && got[0].Version == 0 && string(got[1].Data) == "x", "got %+v, %v", got, err)
	})
}

func TestASnapshotIsNotStaleOnALaggingServer(t *testing.T) {
	scene.Play(t, func(s *scene.Scene) {
		prompt, lagging := s.Lag(100 * time.Millisecond)
		writer, reader := store.New(prompt.Session, "/store"), store.New(lagging.Session, "/store")
		s.OK(writer.Ensure(s.Ctx, "a"))
		for version := range int32(2) {
			got, err := reader.Snapshot(s.Ctx, "a")
			s.Want(err == nil && got[0].Version == version, "got %+v, %v", got, err)
			s.OK(writer.Commit(s.Ctx, store.Item{Key: "a", Version: version}))
		}
	})
}
