package nemesis

import (
	"slices"
	"strings"

	"github.com/zkhavoc/zkhavoc/history"
)

// Kind is what a fault does.
type Kind string

// The kinds of fault.
const (
	Partition         Kind = "partition"
	ClientPartition   Kind = "client-partition"
	RegistryPartition Kind = "registry-partition"
	Isolate           Kind = "isolate"
	Expire            Kind = "expire"
	SessionKill       Kind = "session-kill"
	Pause             Kind = "pause"
	Crash             Kind = history.FaultCrash
	Kill              Kind = "kill"
	ServerPause       Kind = "server-pause"
	Latency           Kind = "latency"
	Reset             Kind = "reset"
	LostRequest       Kind = "lost-request"
	LostReply         Kind = "lost-reply"
)

// kindSpec is all that the package knows of one kind. A new fault is a row in
// kindSpecs, with its two functions.
type kindSpec struct {
	kind    Kind
	summary string
	// needs and takes list the fields that the kind requires and allows, beyond
	// those that every fault takes.
	needs, takes string
	// draw fills in a fault of a generated plan.
	draw func(g *generator, f *Fault)
	// strike brings the fault about. Its effect is nil if there was nothing to strike.
	strike func(s *strike) (*effect, error)
}

var kindSpecs = []kindSpec{
	{Partition, "servers split: one isolated, a minority, a bridge, or one direction only", "for", "server shape", drawPartition, (*strike).partition},
	{ClientPartition, "a client loses every server, or just one", "for", "server", drawClientPartition, (*strike).clientPartition},
	{RegistryPartition, "a client loses the service registry", "for", "", drawOutage, (*strike).registryPartition},
	{Isolate, "a client loses both ZooKeeper and the service registry", "for", "", drawOutage, (*strike).isolate},
	{Expire, "a client's links are held until the ensemble has expired its session", "for", "", drawExpire, (*strike).expire},
	{SessionKill, "a session is closed at once, behind its client's back", "", "", drawAim, (*strike).sessionKill},
	{Pause, "a client freezes, as in a long garbage collection", "for", "", drawOutage, (*strike).pause},
	{Crash, "a client dies without releasing, and comes back as a new instance", "for", "", drawOutage, (*strike).crash},
	{Kill, "a server, or all, are killed and restarted with their data", "for", "server", drawServerOutage, (*strike).kill},
	{ServerPause, "a server, or all, are frozen", "for", "server", drawServerOutage, (*strike).serverPause},
	{Latency, "a client's links, or a server's links to its peers, are slow", "for delay", "server", drawLatency, (*strike).latency},
	{Reset, "a client's connections, or a server's to its peers, are reset", "", "server for mode", drawReset, (*strike).reset},
	{LostRequest, "the connection breaks just before the server applies a request", "", "for mode", drawLostRequest, (*strike).lost},
	{LostReply, "the connection breaks just after the server has applied a request", "", "for mode", drawLostReply, (*strike).lost},
}

// Kinds returns every kind of fault.
func Kinds() []Kind {
	var kinds []Kind
	for _, spec := range kindSpecs {
		kinds = append(kinds, spec.kind)
	}
	return kinds
}

func kindNames() []string {
	var names []string
	for _, k := range Kinds() {
		names = append(names, string(k))
	}
	return names
}

// Summary says in a line what the kind does.
func (k Kind) Summary() string { return k.spec().summary }

// spec is zero for an unknown kind.
func (k Kind) spec() kindSpec {
	if i := slices.IndexFunc(kindSpecs, func(s kindSpec) bool { return s.kind == k }); i >= 0 {
		return kindSpecs[i]
	}
	return kindSpec{}
}

func lists(fields, field string) bool { return slices.Contains(strings.Fields(fields), field) }
