package nemesis

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/suggest"
)

// Fault is one line of a plan. docs/plans.md describes the fields.
type Fault struct {
	// At is when the fault strikes, or begins to wait for its moment.
	At   history.Duration `json:"at"`
	Kind Kind             `json:"kind"`
	// For is how long it lasts: at most, for an expiry; and for a broken
	// connection, the outage that follows.
	For    history.Duration `json:"for,omitempty"`
	Client Target           `json:"client,omitempty"`
	// When is the moment to wait for, and Within how long to wait. If it does
	// not come, the fault strikes then, unless it needs a request to lose.
	When   string           `json:"when,omitempty"`
	Within history.Duration `json:"within,omitempty"`
	// Busy makes the holder's guarded work last as long as the fault does.
	Busy   bool             `json:"busy,omitempty"`
	Server Target           `json:"server,omitempty"`
	Shape  string           `json:"shape,omitempty"`
	Mode   string           `json:"mode,omitempty"`
	Delay  history.Duration `json:"delay,omitempty"`
}

// Target is a role, or the number of a client or server.
type Target string

// The roles of clients, and of servers.
const (
	// Any is the first client to come to the moment.
	Any Target = "any"
	// Holder is the next client to begin guarded work.
	Holder Target = "holder"
	// Waiter is the next client to set a watch.
	Waiter Target = "waiter"

	Leader   Target = "leader"
	Follower Target = "follower"
	// Own is the server that the fault's client is connected to.
	Own Target = "own"
	All Target = "all"
)

// Numbered returns the target with the given number.
func Numbered(n int) Target { return Target(strconv.Itoa(n)) }

// Number returns the target's number, or 0 for a role.
func (t Target) Number() int {
	if t == "" || t[0] > '9' {
		return 0
	}
	n, _ := strconv.Atoi(string(t))
	return n
}

// MarshalJSON writes a number as one.
func (t Target) MarshalJSON() ([]byte, error) {
	if n := t.Number(); n > 0 {
		return json.Marshal(n)
	}
	return json.Marshal(string(t))
}

// UnmarshalJSON takes a number or a word; Plan.Check judges it.
func (t *Target) UnmarshalJSON(text []byte) error {
	*t = Target(strings.ToLower(strings.Trim(string(text), `"`)))
	return nil
}

// The shapes of a partition, each around the fault's server.
const (
	shapeIsolate  = "isolate"
	shapeMinority = "minority"
	shapeBridge   = "bridge"
	shapeInbound  = "inbound"
	shapeOutbound = "outbound"
)

func shapes() []string {
	return []string{shapeIsolate, shapeMinority, shapeBridge, shapeInbound, shapeOutbound}
}

// The modes of the outage that follows a broken connection.
const (
	Refuse = "refuse"
	Silent = "silent"
)

const (
	holding       = "holding"
	defaultWithin = 2 * time.Second
)

func moments() map[string]cluster.Moment {
	named := map[string]cluster.Moment{holding: {Ops: cluster.Holding, After: true}}
	for name, ops := range map[string]cluster.Ops{
		"create": cluster.Create, "delete": cluster.Delete, "set": cluster.Set, "write": cluster.Write,
		"list": cluster.List, "read": cluster.Read, "watch": cluster.Watch, "any": cluster.AnyRequest,
	} {
		named["before-"+name], named["after-"+name] = cluster.Moment{Ops: ops}, cluster.Moment{Ops: ops, After: true}
	}
	return named
}

// moment names what the fault waits for, or is empty.
func (f Fault) moment() string {
	switch f.Client {
	case Holder:
		return holding
	case Waiter:
		return "after-watch"
	}
	return f.When
}

// window is how long the fault may wait for its moment.
func (f Fault) window() time.Duration {
	if f.moment() == "" {
		return 0
	}
	return cmp.Or(f.Within.D(), defaultWithin)
}

// End is the latest time at which the fault can be over.
func (f Fault) End() time.Duration { return f.At.D() + f.window() + f.For.D() }

func (f Fault) check(o history.Options) error {
	spec := f.Kind.spec()
	if spec.kind == "" {
		return &FieldError{"kind", suggest.Unknown("fault", string(f.Kind), kindNames())}
	}
	given := map[string]bool{
		"for": f.For != 0, "server": f.Server != "", "shape": f.Shape != "", "mode": f.Mode != "", "delay": f.Delay != 0,
	}
	for _, field := range slices.Sorted(maps.Keys(given)) {
		switch needed := lists(spec.needs, field); {
		case needed && !given[field]:
			return wrong(field, "a fault of kind %s needs this field", f.Kind)
		case given[field] && !needed && !lists(spec.takes, field):
			return wrong(field, "a fault of kind %s does not take this field", f.Kind)
		}
	}
	return cmp.Or(
		inRange("at", f.At, 0, longest), inRange("for", f.For, 0, longest),
		inRange("within", f.Within, 0, longest), inRange("delay", f.Delay, 0, time.Minute),
		checkTarget("client", f.Client, o.Clients, Any, Holder, Waiter),
		checkTarget("server", f.Server, o.Servers, Leader, Follower, Own, All),
		oneOf("when", f.When, slices.Sorted(maps.Keys(moments()))),
		oneOf("shape", f.Shape, shapes()),
		oneOf("mode", f.Mode, []string{Refuse, Silent}),
		f.checkSense(o))
}

// checkSense finds fields that contradict each other or the options.
func (f Fault) checkSense(o history.Options) error {
	switch {
	case f.At+f.For > o.Duration:
		return wrong("at", "the fault lasts until %v, but the duration is %v: raise it, or move the fault", f.At+f.For, o.Duration)
	case f.When != "" && f.When != f.moment():
		return wrong("when", "the %s has a moment of its own: give a client's number, or %q", f.Client, Any)
	case f.Kind == LostRequest && !strings.HasPrefix(f.When, "before-"):
		return wrong("when", `say which request is lost, such as "before-create"`)
	case f.Kind == LostReply && !strings.HasPrefix(f.When, "after-"):
		return wrong("when", `say which reply is lost, such as "after-create"`)
	case f.Within != 0 && f.moment() == "":
		return wrong("within", `there is no moment to wait for: add "when", or aim at the holder or the waiter`)
	case f.Busy && (f.moment() != holding || f.For == 0):
		return wrong("busy", `only a holder can be kept busy, and only "for" a time`)
	case f.Mode != "" && f.For == 0:
		return wrong("mode", `there is no outage: add "for"`)
	case f.Kind == Reset && f.Server != "" && f.For != 0:
		return wrong("for", "no outage can follow the reset of a server's links: use a partition")
	case f.Kind == Partition && f.Server == All:
		return wrong("server", "a partition is drawn around one server")
	case o.Servers == 1 && (f.Kind == Partition || f.Server != "" && (f.Kind == Latency || f.Kind == Reset)):
		return wrong("kind", "one server has no peers to lose: use 3 or 5 servers")
	}
	return nil
}

func checkTarget(field string, t Target, count int, roles ...Target) error {
	if n := t.Number(); t == "" || 1 <= n && n <= count || slices.Contains(roles, t) {
		return nil
	}
	return wrong(field, "%q is no %s of this run: give a number from 1 to %d, or one of %q", t, field, count, roles)
}

func oneOf(field, value string, known []string) error {
	if value == "" || slices.Contains(known, value) {
		return nil
	}
	return &FieldError{field, suggest.Unknown("value", value, known)}
}
