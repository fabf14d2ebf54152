package history

import (
	"fmt"
	"strings"
	"time"
)

// Options are the settings of a run. With a seed they determine its plan.
type Options struct {
	Clients int `json:"clients"`
	Servers int `json:"servers"`
	// Duration is the time under faults; the healed phase follows it.
	Duration       Duration `json:"duration"`
	SessionTimeout Duration `json:"session_timeout"`
	// RegistryTTL is how long a silent instance stays registered.
	RegistryTTL Duration `json:"registry_ttl"`
	// MaxOutage bounds overlapping faults taken together.
	MaxOutage Duration `json:"max_outage"`
	// Faults are the kinds that the plan was drawn from; "all" or "none" alone.
	Faults []string `json:"faults,omitempty"`
	// Require makes promises of properties that are otherwise only measured.
	Require []Property `json:"require,omitempty"`
	// Driver is the command that an external recipe starts for each client.
	Driver string `json:"driver,omitempty"`
}

// Duration is a time.Duration that is stored as text, such as "4s".
type Duration time.Duration

// D returns d as the standard type.
func (d Duration) D() time.Duration { return time.Duration(d) }

func (d Duration) String() string { return d.D().String() }

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := time.ParseDuration(strings.ToLower(string(text)))
	if err != nil {
		return fmt.Errorf("%q is not a duration: write a number and a unit, such as 500ms, 4s or 10m", text)
	}
	*d = Duration(parsed)
	return nil
}
