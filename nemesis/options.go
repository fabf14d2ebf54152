package nemesis

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/zkhavoc/zkhavoc/cluster"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/suggest"
)

// The values of Options.Faults that are not kinds.
const (
	AllFaults = "all"
	NoFaults  = "none"
)

const (
	maxClients = 99
	longest    = 7 * 24 * time.Hour
)

// WithDefaults returns o with the default for each option that is zero.
func WithDefaults(o history.Options) history.Options {
	o.Clients, o.Servers = cmp.Or(o.Clients, 5), cmp.Or(o.Servers, 3)
	o.Duration = cmp.Or(o.Duration, history.Duration(time.Minute))
	o.SessionTimeout = cmp.Or(o.SessionTimeout, history.Duration(4*time.Second))
	o.RegistryTTL = cmp.Or(o.RegistryTTL, history.Duration(30*time.Second))
	o.MaxOutage = cmp.Or(o.MaxOutage, 3*o.SessionTimeout)
	if len(o.Faults) == 0 {
		o.Faults = []string{AllFaults}
	}
	return o
}

// CheckOptions returns a *FieldError for the first option that is out of range.
func CheckOptions(o history.Options) error {
	if o.Clients < 1 || o.Clients > maxClients {
		return wrong("clients", "%d is out of range: give 1 to %d", o.Clients, maxClients)
	}
	if o.Servers != 1 && o.Servers != 3 && o.Servers != 5 {
		return wrong("servers", "%d is not an ensemble's size: give 1, 3 or 5", o.Servers)
	}
	_, err := allowedKinds(o)
	return cmp.Or(
		inRange("duration", o.Duration, time.Millisecond, longest),
		inRange("session_timeout", o.SessionTimeout, 2*cluster.Tick, 10*time.Minute),
		inRange("registry_ttl", o.RegistryTTL, 100*time.Millisecond, 24*time.Hour),
		inRange("max_outage", o.MaxOutage, 10*time.Millisecond, longest),
		err)
}

func inRange(field string, d history.Duration, lo, hi time.Duration) error {
	if d.D() < lo || d.D() > hi {
		return wrong(field, "%v is out of range: give %v to %v", d, lo, hi)
	}
	return nil
}

// allowedKinds returns the kinds that o lets a seed choose from, in the order
// of Kinds however they were listed.
func allowedKinds(o history.Options) ([]Kind, error) {
	named := map[string]bool{}
	for _, name := range o.Faults {
		name = strings.ToLower(strings.TrimSpace(name))
		if known := append(kindNames(), AllFaults, NoFaults); !slices.Contains(known, name) {
			return nil, &FieldError{"faults", suggest.Unknown("fault", name, known)}
		}
		named[name] = true
	}
	switch {
	case named[NoFaults] && len(named) > 1:
		return nil, wrong("faults", "%q cannot be combined with others", NoFaults)
	case named[string(Partition)] && o.Servers == 1:
		return nil, wrong("faults", "one server cannot be partitioned: use 3 or 5, or client-partition")
	}
	return slices.DeleteFunc(Kinds(), func(k Kind) bool {
		return !named[AllFaults] && !named[string(k)] || k == Partition && o.Servers == 1
	}), nil
}
