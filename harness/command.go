package harness

import (
	"slices"
	"strconv"
	"strings"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
)

// Flags returns the command-line flags that give these options, leaving out
// those that have their defaults.
func Flags(o history.Options) (flags []string) {
	usual := nemesis.WithDefaults(history.Options{SessionTimeout: o.SessionTimeout})
	usual.SessionTimeout = nemesis.WithDefaults(history.Options{}).SessionTimeout
	values := func(o history.Options) []string {
		var require []string
		for _, p := range o.Require {
			require = append(require, string(p))
		}
		return []string{
			strings.Join(o.Faults, ","), o.Duration.String(), strconv.Itoa(o.Clients), strconv.Itoa(o.Servers),
			o.SessionTimeout.String(), o.RegistryTTL.String(), o.MaxOutage.String(), strings.Join(require, ","), o.Driver,
		}
	}
	given, defaults := values(o), values(usual)
	for i, name := range []string{"faults", "duration", "clients", "servers", "session-timeout", "registry-ttl", "max-outage", "require", "driver"} {
		if given[i] != defaults[i] {
			flags = append(flags, "--"+name, given[i])
		}
	}
	return flags
}

// RunCommand returns the words of the command that generates a plan again and
// runs it. More are the flags that choose the backend.
func RunCommand(plan nemesis.Plan, more ...string) []string {
	return slices.Concat([]string{"zkhavoc", "run", plan.Recipe, "--seed", strconv.FormatUint(plan.Seed, 10)}, Flags(plan.Options), more)
}

// ReplayCommand returns the words of the command that runs a plan saved at path.
func ReplayCommand(plan nemesis.Plan, path string, more ...string) []string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	words := append([]string{"zkhavoc", "replay", path}, more...)
	if plan.Options.Driver != "" {
		words = append(words, "--driver", plan.Options.Driver)
	}
	return words
}
