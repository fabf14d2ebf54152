package lock

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"
)

// Mode says what a lock's life depends on.
type Mode string

// The modes.
const (
	// Stable survives any loss of ZooKeeper alone, and pauses shorter than the
	// Registry's TTL. After a crash, everyone waits that long.
	Stable Mode = "stable"
	// Fast is freed one session timeout after its holder falls silent.
	Fast Mode = "fast"
)

// Limits, in bytes.
const (
	MaxKey         = 512
	MaxDescription = 2048
)

// DefaultPoll is the Poll of Options that name none.
const DefaultPoll = time.Second

// Options configure a Lock. All contenders for a key must share a Namespace, and
// use the same Registry if they have one.
type Options struct {
	// Mode defaults to Stable, which needs a Registry.
	Mode Mode
	// Registry tells which instances are alive. A Fast contender needs one only
	// to break abandoned Stable locks; without, it waits for somebody who can.
	Registry Registry
	// Poll is how often a waiter checks whether the Stable node ahead is abandoned.
	Poll time.Duration
	// Namespace, such as "eu-1/tenant-7", keeps equal keys apart. It lies within
	// the Session's own.
	Namespace string
	// Reentrant lets an owner nest Lock calls on this handle. See WithOwner.
	Reentrant bool
	// Description tells an operator what the lock is for.
	Description string
	// Instance names this process in Info when there is no Registry to do so. It
	// defaults to the host's name and the process id.
	Instance string
}

func (o Options) complete() (Options, error) {
	o.Mode, o.Poll = cmp.Or(o.Mode, Stable), cmp.Or(o.Poll, DefaultPoll)
	switch {
	case o.Mode != Stable && o.Mode != Fast:
		return o, fmt.Errorf("mode %q is neither %q nor %q", o.Mode, Stable, Fast)
	case o.Mode == Stable && o.Registry == nil:
		return o, errors.New("the stable mode needs Options.Registry: pass one, or choose Mode: lock.Fast")
	case o.Poll < 0:
		return o, fmt.Errorf("the poll interval %v is negative", o.Poll)
	case len(o.Description) > MaxDescription:
		return o, fmt.Errorf("the description has %d bytes; shorten it to %d", len(o.Description), MaxDescription)
	case o.Registry != nil:
		o.Instance = o.Registry.Instance()
		return o, checkName("the Registry's instance name", o.Instance)
	case o.Instance == "":
		o.Instance = thisProcess()
	}
	return o, nil
}

func thisProcess() string {
	host, _ := os.Hostname() // the process id alone will do
	return host + ":" + strconv.Itoa(os.Getpid())
}
