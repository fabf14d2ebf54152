package sim_test

import (
	"crypto/sha1"
	"encoding/base64"
	"math/rand/v2"
	"path"
	"time"

	"github.com/zkhavoc/zkhavoc/internal/wire"
)

// generator makes random requests on a tree so small that they keep meeting.
type generator struct {
	*rand.Rand
	root string
	// made holds the paths, with their suffixes, that were created and may still exist.
	made []string
}

func newGenerator(seed uint64, root string) *generator {
	return &generator{Rand: rand.New(rand.NewPCG(seed, 1)), root: root}
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) rarely() bool { return g.IntN(25) == 0 }

// goodPath returns a well-formed path at or below the root.
func (g *generator) goodPath() string {
	if len(g.made) > 0 && g.IntN(4) > 0 {
		return pick(g, g.made[max(0, len(g.made)-10):]...)
	}
	p := g.root
	for range pick(g, 0, 1, 1, 1, 1, 2, 2, 2, 3) {
		p = path.Join(p, pick(g, "a", "b", "c", "é"))
	}
	return p
}

func (g *generator) path() string {
	if g.rarely() {
		return g.goodPath() + pick(g, "/", "//x", "/.", "/..", "/.x", "/x\x00", "/\x01", "/\u0085", "/\uf000", "/😀")
	}
	return g.goodPath()
}

// target returns a path to change or delete, which the root never is.
func (g *generator) target() string {
	p := g.path()
	for p == g.root {
		p = g.path()
	}
	return p
}

func (g *generator) paths() (list []string) {
	for _, name := range []string{"a", "a/a", "a/b", "b", "b/c", "c"} {
		if g.IntN(3) == 0 {
			list = append(list, path.Join(g.root, name))
		}
	}
	return list
}

func (g *generator) data() []byte {
	return pick(g, nil, []byte{}, []byte("x"), []byte("some data"), []byte{0, 0xff})
}

func (g *generator) version() int32 { return pick[int32](g, -1, -1, -1, -1, 0, 0, 1, 2, -2) }

func (g *generator) secret() string { return pick(g, "ann:1", "bob:2", "ann:3") }

func (g *generator) acl() []wire.ACL {
	if g.IntN(4) > 0 {
		return anyone
	}
	list := make([]wire.ACL, pick(g, 0, 1, 1, 2, 2, 2, 3, 3))
	for i := range list {
		secret := g.secret()
		sum := sha1.Sum([]byte(secret))
		id := pick(g, [2]string{"world", "anyone"}, [2]string{"world", "anyone"}, [2]string{"auth", ""},
			[2]string{"digest", secret[:4] + base64.StdEncoding.EncodeToString(sum[:])},
			[2]string{"ip", pick(g, "127.0.0.1", "127.0.0.0/8", "192.0.2.1", "192.0.2.0/24", "0.0.0.0/0")})
		if g.rarely() {
			id = pick(g, [2]string{"world", "me"}, [2]string{"digest", "ann"}, [2]string{"digest", "ann:"}, [2]string{"digest", "a:b:c"},
				[2]string{"ip", "nowhere"}, [2]string{"ip", "192.0.2.1/33"}, [2]string{"other", "x"})
		}
		list[i] = wire.ACL{Perms: pick(g, wire.PermAll, g.Int32N(32)), Identity: wire.Identity{Scheme: id[0], ID: id[1]}}
	}
	return list
}

func (g *generator) create() wire.Request {
	q := wire.Request{Op: pick(g, wire.OpCreate, wire.OpCreate2), Path: g.target(), Data: g.data(), ACL: g.acl(), Mode: pick[int32](g, 0, 0, 0, 1, 2, 3)}
	if g.IntN(2) == 0 {
		q.Path += pick(g, "/a", "/b")
	}
	switch g.IntN(16) {
	case 0, 1:
		q.Op, q.Mode = wire.OpCreateContainer, 4
	case 2, 3:
		q.Op, q.Mode, q.TTL = wire.OpCreateTTL, pick[int32](g, 5, 6), pick(g, time.Hour.Milliseconds(), 1<<40-1, 0, 1<<40)
	case 4:
		q.Op, q.Mode = wire.OpCreate, pick[int32](g, 5, 7, -1)
	}
	return q
}

func (g *generator) write() wire.Request {
	switch g.IntN(5) {
	case 0, 1:
		return g.create()
	case 2, 3:
		return wire.Request{Op: wire.OpDelete, Path: g.target(), Version: g.version()}
	default:
		return wire.Request{Op: wire.OpSetData, Path: g.path(), Data: g.data(), Version: g.version()}
	}
}

func (g *generator) request() wire.Request {
	switch n := g.IntN(100); {
	case n < 42:
		return g.write()
	case n < 54:
		q := wire.Request{Op: wire.OpMulti, Parts: make([]wire.Request, pick(g, 0, 1, 1, 2, 2, 2, 2, 3, 4))}
		for i := range q.Parts {
			q.Parts[i] = pick(g, g.write(), g.write(), wire.Request{Op: wire.OpCheck, Path: g.path(), Version: g.version()})
			if i > 0 && g.IntN(2) == 0 && q.Parts[i-1].Path != g.root {
				q.Parts[i].Path = q.Parts[i-1].Path + pick(g, "", "", "/a")
			}
		}
		return q
	case n < 58:
		return wire.Request{Op: wire.OpSetACL, Path: g.target(), ACL: g.acl(), Version: g.version()}
	case n < 84:
		return wire.Request{Op: pick(g, wire.OpExists, wire.OpGetData, wire.OpGetChildren, wire.OpGetChildren2), Path: g.path(), Watch: g.IntN(3) > 0}
	case n < 90:
		return on(pick(g, wire.OpGetACL, wire.OpGetACL, wire.OpGetEphemerals, wire.OpGetAllChildrenNumber, wire.OpWhoAmI, wire.OpSync), g.goodPath())
	case n < 92:
		return wire.Request{Op: wire.OpMultiRead, Parts: []wire.Request{on(wire.OpGetData, g.path()), on(wire.OpGetChildren, g.path())}}
	case n < 94:
		return wire.Request{Op: wire.OpAddWatch, Path: g.goodPath(), Mode: g.Int32N(2)}
	case n < 97:
		return wire.Request{Op: pick(g, wire.OpCheckWatches, wire.OpRemoveWatches), Path: g.goodPath(), Mode: 1 + g.Int32N(3)}
	case n < 98:
		return wire.Request{Op: wire.OpAuth, Path: "digest", Data: []byte(g.secret())}
	default:
		w := &wire.Watches{Data: g.paths(), Exist: g.paths(), Child: g.paths(), Persistent: g.paths(), Recursive: g.paths()}
		return wire.Request{Op: pick(g, wire.OpSetWatches, wire.OpSetWatches, wire.OpSetWatches2), Watches: w}
	}
}
