package wire

// MaxFrame is the longest frame body that a server accepts: jute.maxbuffer's default.
const MaxFrame = 1<<20 - 1

// Code is the outcome in a reply's header.
type Code int32

// The outcomes.
const (
	OK                      Code = 0
	RuntimeInconsistency    Code = -2
	MarshallingError        Code = -5
	Unimplemented           Code = -6
	BadArguments            Code = -8
	NoNode                  Code = -101
	NoAuth                  Code = -102
	BadVersion              Code = -103
	NoChildrenForEphemerals Code = -108
	NodeExists              Code = -110
	NotEmpty                Code = -111
	SessionExpired          Code = -112
	InvalidACL              Code = -114
	AuthFailed              Code = -115
	SessionMoved            Code = -118
	NoWatcher               Code = -121
)

// EventType is what a watch notification tells of.
type EventType int32

// The types of notification.
const (
	NodeCreated EventType = iota + 1
	NodeDeleted
	NodeDataChanged
	NodeChildrenChanged
)

// Identity is who somebody is under an authentication scheme.
type Identity struct{ Scheme, ID string }

// ACL is one entry of an access control list.
type ACL struct {
	Perms int32
	Identity
}

// The permissions.
const (
	PermRead int32 = 1 << iota
	PermWrite
	PermCreate
	PermDelete
	PermAdmin
	PermAll = 1<<iota - 1
)

// Stat is a node's metadata as clients see it.
type Stat struct {
	Czxid, Mzxid, Ctime, Mtime  int64
	Version, Cversion, Aversion int32
	EphemeralOwner              int64
	DataLength, NumChildren     int32
	Pzxid                       int64
}

// Stat appends a node's metadata.
func (e Encoder) Stat(s Stat) Encoder {
	return e.Int64(s.Czxid).Int64(s.Mzxid).Int64(s.Ctime).Int64(s.Mtime).
		Int32(s.Version).Int32(s.Cversion).Int32(s.Aversion).Int64(s.EphemeralOwner).
		Int32(s.DataLength).Int32(s.NumChildren).Int64(s.Pzxid)
}

// ACL appends an access control list.
func (e Encoder) ACL(list []ACL) Encoder {
	e = e.Int32(int32(len(list)))
	for _, a := range list {
		e = e.Int32(a.Perms).Text(a.Scheme).Text(a.ID)
	}
	return e
}

// Texts appends a list of strings.
func (e Encoder) Texts(list []string) Encoder {
	e = e.Int32(int32(len(list)))
	for _, s := range list {
		e = e.Text(s)
	}
	return e
}

// Reply appends a reply's header.
func (e Encoder) Reply(xid int32, zxid int64, code Code) Encoder {
	return e.Int32(xid).Int64(zxid).Int32(int32(code))
}

// Notification appends a watch event, header and all.
func (e Encoder) Notification(event EventType, path string) Encoder {
	const connected = 3
	return e.Reply(XidNotification, -1, OK).Int32(int32(event)).Int32(connected).Text(path)
}

// Part appends the header of one part of a multi.
func (e Encoder) Part(op Op) Encoder { return e.Int32(int32(op)).Bool(false).Int32(0) }

// FailedPart appends the whole result of a part that had no effect.
func (e Encoder) FailedPart(code Code) Encoder {
	return e.Int32(int32(OpError)).Bool(false).Int32(int32(code)).Int32(int32(code))
}

// EndParts appends what follows the last part of a multi.
func (e Encoder) EndParts() Encoder { return e.Int32(-1).Bool(true).Int32(-1) }
