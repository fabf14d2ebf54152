package observer

import (
	"hash/adler32"
	"slices"
	"strconv"
	"strings"

	"github.com/zkhavoc/zkhavoc/internal/wire"
)

// Disk is the folder in which a server keeps its logs and snapshots.
type Disk interface {
	List() ([]string, error)
	Read(name string) ([]byte, error)
}

// logged returns the transactions after one zxid and up to another that are in a
// server's logs, and whether they are its true history. They are not if it has
// meanwhile been given a snapshot: that leaves a gap in its logs, and may leave
// proposals there that were never committed. Such a snapshot is known by being
// of a transaction that the server did not log.
func logged(disk Disk, after, upTo int64) (txns []packet, whole bool, err error) {
	names, err := disk.List()
	if err != nil {
		return nil, false, err
	}
	logs := numbered(names, "log.")
	for i, first := range logs {
		if first > upTo || i+1 < len(logs) && logs[i+1] <= after {
			continue
		}
		file, err := disk.Read("log." + strconv.FormatInt(first, 16))
		if err != nil {
			return nil, false, err
		}
		txns = append(txns, slices.DeleteFunc(parseLog(file), func(p packet) bool { return p.zxid <= after || p.zxid > upTo })...)
	}
	for _, zxid := range numbered(names, "snapshot.") {
		if zxid > after && zxid <= upTo && !slices.ContainsFunc(txns, func(p packet) bool { return p.zxid == zxid }) {
			return nil, false, nil
		}
	}
	return txns, true, nil
}

// numbered returns, in order, the zxids in the names that have the prefix.
func numbered(names []string, prefix string) (zxids []int64) {
	for _, name := range names {
		if digits, ok := strings.CutPrefix(name, prefix); ok {
			if zxid, err := strconv.ParseInt(digits, 16, 64); err == nil {
				zxids = append(zxids, zxid)
			}
		}
	}
	slices.Sort(zxids)
	return zxids
}

// parseLog reads as far as the padding, or a record that is only partly written.
func parseLog(file []byte) (txns []packet) {
	d := wire.NewDecoder(file)
	_, _, _ = d.Int32(), d.Int32(), d.Int64() // Magic, version and database id.
	for {
		sum, txn, ended := d.Int64(), d.Bytes(), d.Bool()
		if !ended || sum != int64(adler32.Checksum(txn)) {
			return txns
		}
		header := wire.NewDecoder(txn)
		_, _ = header.Int64(), header.Int32() // Session and request number.
		txns = append(txns, packet{inform, header.Int64(), txn})
	}
}
