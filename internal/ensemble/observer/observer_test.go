package observer

import (
	"bytes"
	"fmt"
	"hash/adler32"
	"maps"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/internal/wire"
)

// script is a connection on which a leader says its piece and hangs up.
type script struct {
	net.Conn
	said *bytes.Buffer
}

func (s script) Read(b []byte) (int, error)  { return s.said.Read(b) }
func (s script) Write(b []byte) (int, error) { return len(b), nil }
func (s script) SetDeadline(time.Time) error { return nil }

func zxid(epoch, counter int64) int64 { return epoch<<32 | counter }

func leads(epoch int64, packets ...packet) net.Conn {
	var said wire.Encoder
	for _, p := range append([]packet{{kind: leaderInfo, zxid: zxid(epoch, 0)}}, packets...) {
		said = said.Int32(int32(p.kind)).Int64(p.zxid).Bytes(p.data).Int32(-1)
	}
	return script{said: bytes.NewBuffer(said)}
}

func deletion(kind packetType, epoch, counter int64) packet {
	z := zxid(epoch, counter)
	return packet{kind, z, wire.Encoder(nil).Int64(7).Int32(1).Int64(z).Int64(0).Int32(int32(wire.OpDelete)).Text("/a")}
}

func mark(kind packetType, epoch, counter int64) packet {
	return packet{kind: kind, zxid: zxid(epoch, counter)}
}

type folder map[string][]byte

func (f folder) List() ([]string, error)          { return slices.Collect(maps.Keys(f)), nil }
func (f folder) Read(name string) ([]byte, error) { return f[name], nil }

func logOf(txns ...packet) []byte {
	file := wire.Encoder("ZKLG").Int32(2).Int64(0)
	for _, txn := range txns {
		file = append(file.Int64(int64(adler32.Checksum(txn.data))).Bytes(txn.data), 'B')
	}
	return append(file, make([]byte, 64)...)
}

func TestWhatIsReportedAcrossLeaders(t *testing.T) {
	synced := packet{kind: upToDate}
	cutShort := deletion(inform, 1, 2)
	cutShort.data = cutShort.data[:len(cutShort.data)-1]
	for name, tc := range map[string]struct {
		next net.Conn
		want string
		disk folder
	}{
		"the old epoch's last writes come before the election": {
			next: leads(2, deletion(proposal, 1, 2), mark(commit, 1, 2), deletion(inform, 2, 1), synced, deletion(inform, 2, 2)),
			want: "deleted 1.2, elected 2 2.0, deleted 2.1, deleted 2.2",
		},
		"a history that no quorum accepted is not reported": {
			next: leads(2, deletion(proposal, 1, 2), mark(commit, 1, 2), mark(newLeader, 2, 0)),
		},
		"a proposal is not a commit": {next: leads(1, deletion(proposal, 1, 2), synced)},
		"a leader that was never met has no name": {
			next: leads(3, deletion(proposal, 2, 1), mark(commit, 2, 1), synced),
			want: "elected 0 2.0, deleted 2.1, elected 2 3.0",
		},
		"a replaced leader is not believed": {next: leads(0, synced, deletion(inform, 1, 2))},
		"a leader that repeats itself is not repeated": {
			next: leads(1, mark(trunc, 1, 0), deletion(proposal, 1, 1), mark(commit, 1, 1), synced, deletion(inform, 1, 2)),
			want: "deleted 1.2",
		},
		"a snapshot is made up for from the leader's logs": {
			next: leads(2, mark(snap, 2, 1)),
			disk: folder{
				"snapshot.0": nil, "snapshot.100000002": nil,
				"log.100000001": logOf(deletion(inform, 1, 1), deletion(inform, 1, 2)),
				"log.200000001": logOf(deletion(inform, 2, 1), deletion(inform, 2, 2)),
			},
			want: "deleted 1.2, elected 2 2.0, deleted 2.1",
		},
		"a leader that was itself given a snapshot has no true logs": {
			next: leads(3, mark(snap, 3, 0)),
			disk: folder{"log.100000001": logOf(deletion(inform, 1, 1), deletion(inform, 1, 2)), "snapshot.200000004": nil},
			want: "elected 2 3.0, missed 3.0",
		},
		"the logs of a leader with no quorum yet are not read": {
			next: leads(2, mark(snap, 1, 2)),
			disk: folder{"log.100000001": logOf(deletion(inform, 1, 1), deletion(inform, 1, 2))},
		},
		"a record that is half written is left for later": {
			next: leads(1, mark(snap, 1, 3)),
			disk: folder{"log.100000002": logOf(deletion(inform, 1, 2), deletion(inform, 1, 3))[:90]},
			want: "deleted 1.2",
		},
		"a new leader that lacks a commit":  {next: leads(2, mark(trunc, 1, 0), synced), want: "missed 1.1, elected 2 2.0"},
		"a gap":                             {next: leads(1, synced, deletion(inform, 1, 3)), want: "missed 1.3, deleted 1.3"},
		"a transaction that cannot be read": {next: leads(1, synced, cutShort), want: "missed 1.2"},
	} {
		t.Run(name, func(t *testing.T) {
			var told []string
			o := New(zxid(1, 0), func(f cluster.Fact) {
				kind := map[cluster.FactKind]string{cluster.Deleted: "deleted", cluster.Missed: "missed", cluster.Elected: fmt.Sprint("elected ", f.Server)}
				told = append(told, fmt.Sprintf("%s %d.%d", kind[f.Kind], Epoch(f.Zxid), counter(f.Zxid)))
			})
			_ = o.Follow(leads(1, synced, deletion(inform, 1, 1)), 1, nil)
			err := o.Follow(tc.next, 2, tc.disk)
			want := strings.TrimSuffix("elected 1 1.0, deleted 1.1, "+tc.want, ", ")
			if got := strings.Join(told, ", "); got != want {
				t.Errorf("got  %s (%v)\nwant %s", got, err, want)
			}
		})
	}
}
