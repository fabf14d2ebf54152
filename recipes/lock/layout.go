package lock

import (
	"encoding/json"
	"fmt"
	"net/url"
	"path"
	"runtime"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/zkhavoc/zkhavoc/recipes/session"
)

// The folders of a namespace.
const (
	locksFolder     = "/locks"          // a queue for each key
	presenceFolder  = "/lock-sessions"  // an ephemeral node for each session with stable locks
	instancesFolder = "/lock-instances" // the ZooKeeperRegistry's
)

func rootOf(namespace string) string {
	if namespace = strings.Trim(namespace, "/"); namespace == "" {
		return ""
	}
	return "/" + namespace
}

func folderOf(namespace, key string) (string, error) {
	if err := checkName("a key", key); err != nil {
		return "", err
	}
	folder := rootOf(namespace) + locksFolder + "/" + escape(key)
	return folder, session.CheckPath(folder)
}

func checkName(what, name string) error {
	if name == "" || len(name) > MaxKey || !utf8.ValidString(name) {
		return fmt.Errorf("%s must be 1 to %d bytes of UTF-8", what, MaxKey)
	}
	return nil
}

// escape makes one node name of any text.
func escape(text string) string {
	if text == "." || text == ".." {
		return strings.Repeat("%2E", len(text))
	}
	return url.PathEscape(text)
}

func presenceOf(namespace string, id int64) string {
	return rootOf(namespace) + presenceFolder + "/0x" + strconv.FormatUint(uint64(id), 16)
}

const formatVersion = 1

// record is the data of a contender's node.
type record struct {
	Version     int    `json:"version"`
	Description string `json:"description,omitempty"`
	Instance    string `json:"instance"`
	Site        string `json:"site"`
	// Session is set in stable nodes only; the others have an ephemeral owner.
	Session int64 `json:"session,omitempty,string"`

	encoded []byte // without Session
}

func newRecord(opts Options, site uintptr) record {
	frame, _ := runtime.CallersFrames([]uintptr{site}).Next()
	r := record{
		Version: formatVersion, Description: opts.Description, Instance: opts.Instance,
		Site: fmt.Sprintf("%s (%s:%d)", path.Base(frame.Function), path.Base(frame.File), frame.Line),
	}
	r.encoded = r.in(0)
	return r
}

// in encodes the record as owned by a ZooKeeper session.
func (r record) in(session int64) []byte {
	r.Session = session
	data, _ := json.Marshal(r) // strings and numbers cannot fail
	return data
}

// decode reports whether data is a record that this version understands.
func decode(data []byte) (record, bool) {
	var r record
	if json.Unmarshal(data, &r) != nil || r.Version != formatVersion {
		return record{}, false
	}
	return r, true
}
