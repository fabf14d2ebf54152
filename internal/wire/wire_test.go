package wire_test

import (
	"bytes"
	"errors"
	"reflect"
	"testing"

	"github.com/zkhavoc/zkhavoc/internal/wire"
)

func header(op wire.Op) wire.Encoder { return wire.Encoder(nil).Int32(7).Int32(int32(op)) }

var acl = []wire.ACL{{Perms: wire.PermRead, Identity: wire.Anyone()}, {Perms: wire.PermAll, Identity: wire.Identity{Scheme: "ip", ID: "127.0.0.1"}}}

var samples = []struct {
	body []byte
	want wire.Request
}{
	{header(wire.OpPing), wire.Request{Op: wire.OpPing}},
	{header(wire.OpGetData).Text("/a").Bool(true), wire.Request{Op: wire.OpGetData, Path: "/a", Watch: true}},
	{
		header(wire.OpCreateTTL).Text("/a").Bytes([]byte("data")).ACL(acl).Int32(5).Int64(9),
		wire.Request{Op: wire.OpCreateTTL, Path: "/a", Data: []byte("data"), ACL: acl, Mode: 5, TTL: 9},
	},
	{
		header(wire.OpMulti).Part(wire.OpCheck).Text("/a").Int32(3).Part(wire.OpSetData).Text("/b").Bytes(nil).Int32(-1).EndParts(),
		wire.Request{Op: wire.OpMulti, Parts: []wire.Request{{Op: wire.OpCheck, Path: "/a", Version: 3}, {Op: wire.OpSetData, Path: "/b", Version: -1}}},
	},
	{
		header(wire.OpSetWatches).Int64(4).Texts([]string{"/a"}).Int32(-1).Texts([]string{"/b", "/c"}),
		wire.Request{Op: wire.OpSetWatches, Watches: &wire.Watches{Since: 4, Data: []string{"/a"}, Exist: []string{}, Child: []string{"/b", "/c"}}},
	},
}

func TestARequestDecodesWholeOrNotAtAll(t *testing.T) {
	for _, s := range samples {
		var got wire.Request
		if s.want.Xid = 7; got.Decode(s.body) != nil || !reflect.DeepEqual(got, s.want) {
			t.Errorf("got %+v, want %+v", got, s.want)
		}
		for n := range s.body {
			if err := got.Decode(s.body[:n]); !errors.Is(err, wire.ErrMalformed) {
				t.Errorf("op %d cut to %d bytes: got %v", s.want.Op, n, err)
			}
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, s := range samples {
		f.Add(s.body)
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		_, _ = wire.DecodeHello(body)
		var kept, other wire.Request
		scratch := bytes.Clone(body)
		_, _ = kept.Decode(scratch), other.Decode(body)
		if clear(scratch); !reflect.DeepEqual(kept, other) {
			t.Error("the request shares the frame's memory")
		}
		if items := len(kept.ACL) + len(kept.Parts) + len(kept.Data); items > len(body) {
			t.Errorf("%d bytes gave %d items", len(body), items)
		}
	})
}
