package workloads

import (
	"slices"
	"strings"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/suggest"
)

// Catalog is a set of workloads, in the order in which they are listed.
type Catalog []*Workload

// Builtin returns the workloads of the recipes that ship with zkhavoc.
func Builtin() Catalog {
	return Catalog{
		fastLock(), stableLock(), fencedLock(), exclusiveLock(), readWriteLock(), reentrantLock(), documentLock(), leaderElection(),
		retryCreateLock(), lostWakeupLock(), noRecheckLock(), blindUnlockLock(), documentCounterLock(), goZooKeeperLock(),
		idSequential(), idBlock(), configAtomic(), namingRegistry(), cacheNode(), cacheChildren(),
		counterShared(), queueFIFO(), storeRegister(), storeMulti(),
		flawedIDReadThenWrite(), flawedIDParentRecreated(), flawedConfigTorn(), flawedConfigDeaf(), flawedNamingNodeExists(),
		externalLock(), externalReadWrite(), externalID(), externalConfig(), externalElection(),
	}
}

// Find returns the workload of the named recipe, in any letter case.
func (c Catalog) Find(name string) (*Workload, error) {
	if i := slices.IndexFunc(c, func(w *Workload) bool { return strings.EqualFold(w.Name, name) }); i >= 0 {
		return c[i], nil
	}
	return nil, suggest.Unknown("recipe", name, c.Names())
}

// Names returns the recipes' names.
func (c Catalog) Names() []string {
	names := make([]string, len(c))
	for i, w := range c {
		names[i] = w.Name
	}
	return names
}

// OptionsFor returns the options of one workload, out of those given for them
// all: a driver is for the driven ones, if there are any.
func (c Catalog) OptionsFor(w *Workload, o history.Options) history.Options {
	if !w.Driven && slices.ContainsFunc(c, func(other *Workload) bool { return other.Driven }) {
		o.Driver = ""
	}
	return o
}
