// Package build tells which build of zkhavoc is running.
package build

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
)

const module = "github.com/zkhavoc/zkhavoc"

// commit is set by the Makefile, for builds that the go command does not stamp.
var commit string

// Version returns the module's version, which names the commit, and Go's.
var Version = sync.OnceValue(func() string {
	version := ""
	if info, ok := debug.ReadBuildInfo(); ok {
		modules := append([]*debug.Module{&info.Main}, info.Deps...)
		if i := slices.IndexFunc(modules, func(m *debug.Module) bool { return m.Path == module && m.Version != "(devel)" }); i >= 0 {
			version = modules[i].Version
		}
	}
	return cmp.Or(version, commit, "(unknown commit)") + " " + runtime.Version()
})
