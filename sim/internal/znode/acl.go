package znode

import (
	"crypto/sha1"
	"encoding/base64"
	"net/netip"
	"slices"
	"strings"

	"github.com/zkhavoc/zkhavoc/internal/wire"
)

// Credentials are the identities that a connection has proved.
type Credentials []wire.Identity

// Loopback returns what every connection starts with: all come from 127.0.0.1.
func Loopback() Credentials { return Credentials{{Scheme: "ip", ID: "127.0.0.1"}} }

// With returns the credentials after an authentication, and whether its scheme is known.
func (c Credentials) With(scheme string, secret []byte) (Credentials, bool) {
	if scheme != "digest" {
		return c, scheme == "ip"
	}
	user, _, _ := strings.Cut(string(secret), ":")
	sum := sha1.Sum(secret)
	id := wire.Identity{Scheme: scheme, ID: user + ":" + base64.StdEncoding.EncodeToString(sum[:])}
	if slices.Contains(c, id) {
		return c, true
	}
	return append(slices.Clip(c), id), true
}

// May reports whether the node grants any of the permissions.
func (c Credentials) May(perms int32, n *Node) bool {
	for i := range n.ACL {
		if a := &n.ACL[i]; a.Perms&perms != 0 && (a.Scheme == "world" || c.match(a.Identity)) {
			return true
		}
	}
	return false
}

func (c Credentials) match(wanted wire.Identity) bool {
	return slices.ContainsFunc(c, func(id wire.Identity) bool {
		if id.Scheme == "ip" && wanted.Scheme == "ip" {
			return network(wanted.ID).Contains(netip.MustParseAddr(id.ID))
		}
		return id == wanted
	})
}

// network parses the id of an ip entry; the result is invalid if that is.
func network(id string) netip.Prefix {
	if !strings.Contains(id, "/") {
		id += "/32"
	}
	if prefix, err := netip.ParsePrefix(id); err == nil && prefix.Addr().Is4() {
		return prefix
	}
	return netip.Prefix{}
}

// VisibleACL returns a node's list, without the password hashes unless the
// caller may administer it.
func (c Credentials) VisibleACL(n *Node) []wire.ACL {
	if c.May(wire.PermAdmin, n) {
		return n.ACL
	}
	list := slices.Clone(n.ACL)
	for i, a := range list {
		if user, _, _ := strings.Cut(a.ID, ":"); a.Scheme == "digest" {
			list[i].ID = user + ":x"
		}
	}
	return list
}

// resolve returns the list to store for one that was asked for, or nil if that
// is invalid. The scheme "auth" stands for each of the caller's digest identities.
func (c Credentials) resolve(asked []wire.ACL) []wire.ACL {
	if len(asked) == 1 && asked[0].Identity == wire.Anyone() {
		return asked
	}
	var list []wire.ACL
	seen := map[wire.ACL]bool{}
	for _, a := range asked {
		if seen[a] {
			continue
		}
		seen[a] = true
		before := len(list)
		switch {
		case a.Identity == wire.Anyone(),
			a.Scheme == "digest" && strings.Count(strings.TrimRight(a.ID, ":"), ":") == 1,
			a.Scheme == "ip" && network(a.ID).IsValid():
			list = append(list, a)
		case a.Scheme == "auth":
			for _, id := range c {
				if id.Scheme == "digest" {
					list = append(list, wire.ACL{Perms: a.Perms, Identity: id})
				}
			}
		}
		if len(list) == before {
			return nil
		}
	}
	return list
}
