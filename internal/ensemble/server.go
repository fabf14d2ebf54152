package ensemble

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/zkhavoc/zkhavoc/cluster"
)

// settings is the part of zoo.cfg that all servers share. ZooKeeper turns the
// keys that it does not know into system properties.
func settings() []string {
	return []string{
		fmt.Sprint("tickTime=", cluster.Tick.Milliseconds()),
		fmt.Sprint("syncLimit=", cluster.SyncLimit),
		"initLimit=10",
		// The default, a minute, would outlast the faults that caused the election.
		"fastleader.maxNotificationInterval=800",
		"dataDir=./data",
		"clientPortAddress=127.0.0.1",
		"maxClientCnxns=0",
		// The proxy dials one connection at a time, and a frozen server accepts none.
		"clientPortListenBacklog=4096",
		"extendedTypesEnabled=true",
		"maxSessionTimeout=86400000",
		"admin.enableServer=false",
		"4lw.commands.whitelist=*",
		// A single server must be a leader too, for the observer to follow.
		"standaloneEnabled=false",
		// A killed process loses nothing that it has handed to the kernel.
		"forceSync=no",
		"preAllocSize=1024",
		// This much history stays in memory, for the observer to catch up from.
		"commitLogCount=10000",
		// Leaders are not to serve followers from their logs, which can have gaps. By
		// default they hardly ever do, but a small preAllocSize would change that.
		"snapshotSizeFactor=-1",
	}
}

// server is one ZooKeeper server during one run. Kills and freezes add up.
type server struct {
	supervisor *supervisor
	log        *os.File
	// responsive can be read without waiting for an order to be carried out.
	responsive atomic.Bool

	mu              sync.Mutex
	kills, freezes  int
	running, frozen bool
}

func (s *server) boot(id int, config []string, logDir string) error {
	if logDir != "" {
		if err := os.MkdirAll(logDir, 0o777); err != nil {
			return err
		}
		log, err := os.Create(filepath.Join(logDir, s.supervisor.name+".log"))
		if err != nil {
			return err
		}
		s.log = log
		s.supervisor.logTo(log)
	}
	if err := s.supervisor.boot(id, config); err != nil {
		return err
	}
	s.running = true
	s.responsive.Store(true)
	return nil
}

// adjust changes the number of kills and freezes in force, and makes it so.
func (s *server) adjust(kills, freezes int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.kills += kills
	s.freezes += freezes
	s.responsive.Store(s.kills == 0 && s.freezes == 0)
	if s.kills > 0 {
		return s.stop()
	}
	if !s.running {
		s.running = true
		if err := s.supervisor.restart(); err != nil {
			return err
		}
	}
	if s.frozen == (s.freezes > 0) {
		return nil
	}
	if s.frozen = !s.frozen; s.frozen {
		return s.supervisor.freeze()
	}
	return s.supervisor.thaw()
}

func (s *server) stop() error {
	if !s.running {
		return nil
	}
	s.running, s.frozen = false, false
	return s.supervisor.kill()
}

// close ends the server's part in the run, whatever faults are in force.
func (s *server) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.stop()
	s.supervisor.logTo(io.Discard)
	if s.log != nil {
		err = errors.Join(err, s.log.Close())
	}
	return err
}
