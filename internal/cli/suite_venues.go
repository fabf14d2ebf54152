package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/zkhavoc/zkhavoc/harness/suite"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/suggest"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// suiteVenues has a venue for each backend that a suite uses.
type suiteVenues struct {
	flags  backendFlags
	opened map[string]*venue
}

func (s *suiteVenues) add(cmd *cobra.Command) {
	s.flags.add(cmd)
	s.flags.name, s.opened = "", map[string]*venue{}
	backend, jobs := cmd.Flag("backend"), cmd.Flag("jobs")
	backend.DefValue, backend.Usage = "", "where the cases for real servers run: docker or local; sim leaves them out"
	jobs.Usage = "simulated runs at a time (default: all cores); a real one always runs alone"
}

// place applies --backend to a case, and checks that it can run. It starts nothing.
func (s *suiteVenues) place(cmd *cobra.Command, c *history.CaseSpec) (keep bool, err error) {
	switch to := strings.ToLower(s.flags.name); {
	case to != "" && !slices.Contains(backendNames(), to):
		return false, fmt.Errorf("--backend: %w", suggest.Unknown("backend", to, backendNames()))
	case to == "" || c.Backend == simBackend:
	case to == simBackend:
		return false, nil
	default:
		c.Backend = to
	}
	w, err := workloads.Builtin().Find(c.Recipe)
	if err != nil {
		return false, err
	}
	flags := s.flags
	flags.name = c.Backend
	if _, err := flags.open(cmd, workloads.Catalog{w}); err != nil {
		return false, err
	}
	// Failures on any backend are shrunk in the simulator.
	for _, flags.name = range []string{c.Backend, simBackend} {
		if s.opened[flags.name] != nil {
			continue
		}
		if s.opened[flags.name], err = flags.open(cmd, nil); err != nil {
			return false, err
		}
	}
	c.Flags = s.opened[c.Backend].args()
	return true, nil
}

// checkUsed refuses flags that no case would heed: a suite that seems to have
// tested real servers, and has not, is worse than none.
func (s *suiteVenues) checkUsed() error {
	flags := s.flags
	for _, name := range []string{simBackend, localBackend, dockerBackend} {
		if s.opened[name] != nil {
			flags.name = name
		}
	}
	if flags.name == simBackend && s.flags.name != "" && !strings.EqualFold(s.flags.name, simBackend) {
		return errors.New("--backend moves the cases for real servers, and this suite has none: give its entries a backend, or use 'zkhavoc run'")
	}
	return flags.checkUnused()
}

func (s *suiteVenues) of(c *history.CaseSpec) suite.Venue { return s.on(c.Backend, c.Recipe) }

func (s *suiteVenues) simulator(c *history.CaseSpec) suite.Venue { return s.on(simBackend, c.Recipe) }

func (s *suiteVenues) on(backend, recipe string) suite.Venue {
	v := s.opened[backend]
	if w, err := v.catalog.Find(recipe); err == nil && v.virtual && !w.RealTime {
		return suite.Venue{Runner: v, Virtual: true, Parallel: v.parallel}
	}
	return suite.Venue{Runner: v, Parallel: 1}
}

// args returns the flags that name images and addresses, without any password. A
// folder may have come from anybody, so these are never taken from one.
func (s *suiteVenues) args() []string {
	return (&venue{flags: backendFlags{docker: s.flags.docker}}).args()
}

func (s *suiteVenues) close() (err error) {
	for _, v := range s.opened {
		err = errors.Join(err, v.Close())
	}
	if err != nil {
		return fmt.Errorf("clean up: %w; 'zkhavoc clean' removes what is left", err)
	}
	return nil
}
