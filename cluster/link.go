package cluster

import "strconv"

// Admin is the client number of the harness's own connections.
const Admin = 0

// Role is what a node is.
type Role uint8

// The roles.
const (
	ServerRole Role = iota
	ClientRole
	DocStoreRole
)

// Node is an end of a link. Servers and clients are each numbered from 1.
type Node struct {
	Role Role
	ID   int
}

// Server returns the node of a ZooKeeper server.
func Server(id int) Node { return Node{ServerRole, id} }

// Client returns the node of a client.
func Client(id int) Node { return Node{ClientRole, id} }

// DocStore returns the node of the document store, which speaks HTTP.
func DocStore() Node { return Node{DocStoreRole, 1} }

func (n Node) String() string {
	return [...]string{"server-", "client-", "docstore-"}[n.Role] + strconv.Itoa(n.ID)
}

// Link is the traffic from one node to another, whichever of them dialed.
type Link struct{ From, To Node }

// Between returns the links in both directions between each of as and each of bs.
func Between(as, bs []Node) []Link {
	links := make([]Link, 0, 2*len(as)*len(bs))
	for _, a := range as {
		for _, b := range bs {
			links = append(links, Link{a, b}, Link{b, a})
		}
	}
	return links
}
