package suite

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
	"github.com/kballard/go-shellquote"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/nemesis"
)

// The files of a suite's folder, beside its journal, harness.ResultsFile.
const (
	// File has the history.Suite. It is written whole or not at all.
	File = "suite.json"
	// lockFile is locked by the process that is adding to the folder.
	lockFile   = ".lock"
	runsFolder = "runs"
)

// Folder is a suite on disk. The paths in Suite lead into Dir, wherever the
// folder was when it was written.
type Folder struct {
	Dir   string
	Suite *history.Suite

	// These are set from Begin to Close.
	lock    *flock.Flock
	journal *os.File
}

// ReadHead reads a folder's suite as it was last saved, without its journal.
func ReadHead(dir string) (*history.Suite, error) {
	path := filepath.Join(dir, File)
	s, err := harness.ReadJSON[history.Suite](path)
	if err != nil {
		return nil, err
	}
	if shard := s.Shard; len(s.Cases) == 0 || len(s.Cases) > 4*maxCases || s.Fingerprint != fingerprint(s) ||
		shard.Index < 0 || shard.Of < max(1, shard.Index) || shard.Of > maxShards {
		return nil, fmt.Errorf("%s has been edited or damaged: its cases or its shard are not those of any suite that was run", path)
	}
	return s, nil
}

// Open reads the folder of a suite or shard that has finished.
func Open(dir string) (*Folder, error) {
	s, err := ReadHead(dir)
	if err != nil {
		return nil, err
	}
	if !s.Finished {
		return nil, fmt.Errorf("%s is unfinished: if it is not still running, finish it with: %s", dir, shellquote.Join("zkhavoc", "suite", "--resume", dir))
	}
	f, recorded := &Folder{Dir: dir, Suite: s}, s.Night().Runs
	if err := f.replay(); err != nil {
		return nil, err
	}
	if found := s.Night().Runs; found != recorded {
		return nil, fmt.Errorf("%s has %d runs, but %s counts %d: the folder is incomplete", f.path(harness.ResultsFile), found, File, recorded)
	}
	return f, nil
}

// Begin takes dir for running s. If s has been begun there before, it goes on
// from the runs that the journal has. The caller closes the folder.
func Begin(dir string, s *history.Suite) (_ *Folder, err error) {
	f := &Folder{Dir: dir, Suite: s, lock: flock.New(filepath.Join(dir, lockFile))}
	if locked, err := f.lock.TryLock(); !locked {
		return nil, cmp.Or(err, fmt.Errorf("another process is running the suite in %s: wait for it, or give another --out", dir))
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, f.Close())
		}
	}()
	switch begun, err := ReadHead(dir); {
	case errors.Is(err, fs.ErrNotExist):
		// A journal with no suite beside it could not be resumed.
		if err := f.Save(); err != nil {
			return nil, err
		}
	case err != nil:
		return nil, err
	case begun.Shard.Index == 0:
		return nil, fmt.Errorf("%s was made by 'zkhavoc report': resume the folders that it was made from", dir)
	case begun.Shard != s.Shard:
		return nil, fmt.Errorf("%s holds shard %s, not %s", dir, begun.Shard, s.Shard)
	case difference(begun, s) != nil:
		return nil, fmt.Errorf("%s was begun by another command than this: %w", dir, difference(begun, s))
	}
	if f.journal, err = reopenJournal(f.path(harness.ResultsFile)); err != nil {
		return nil, err
	}
	if err = f.replay(); err != nil {
		return nil, err
	}
	return f, f.Save()
}

// Save writes the suite as it stands.
func (f *Folder) Save() error {
	if f.journal != nil {
		if err := f.journal.Sync(); err != nil {
			return err
		}
	}
	return harness.WriteJSON(f.path(File), f.Suite)
}

// Close lets others add to the folder.
func (f *Folder) Close() (err error) {
	if f.journal != nil {
		err = f.journal.Close()
	}
	f.journal = nil
	return errors.Join(err, f.lock.Unlock())
}

// record adds a run to the journal, and then to its case.
func (f *Folder) record(c *history.Case, run *history.SuiteRun) error {
	if err := json.NewEncoder(f.journal).Encode(run); err != nil {
		return fmt.Errorf("record a run: %w", err)
	}
	tally(c, run)
	return nil
}

// replay computes the suite from its journal. Each shard makes each case's runs
// in order, so a count is enough to notice one that is missing or doubled.
func (f *Folder) replay() error {
	s := f.Suite
	type lane struct {
		portion
		seen int
	}
	byTitle, lanes := indexByTitle(s), make([][]lane, len(s.Cases))
	for shard := (history.Shard{Index: 1, Of: s.Shard.Of}); shard.Index <= shard.Of; shard.Index++ {
		if s.Shard.Index == 0 || shard == s.Shard {
			for i, p := range portions(s.Cases, shard) {
				lanes[i] = append(lanes[i], lane{portion: p})
			}
		}
	}
	for i := range s.Cases {
		s.Cases[i].Tally = history.Tally{}
	}
	journal := f.path(harness.ResultsFile)
	err := harness.ReadResults(journal, func(run *history.SuiteRun) error {
		title := titleOf(run)
		if i, known := byTitle[title]; known {
			for j := range lanes[i] {
				if l := &lanes[i][j]; l.seen < l.count && l.at(l.seen) == run.Run {
					l.seen++
					f.locate(i, run)
					tally(&s.Cases[i], run)
					return nil
				}
			}
		}
		return fmt.Errorf("%s: run %d of %q is doubled, follows a gap or is another suite's", journal, run.Run, title)
	})
	for i := range s.Cases {
		f.findShrunk(&s.Cases[i])
	}
	judge(s)
	return err
}

func indexByTitle(s *history.Suite) map[string]int {
	index := map[string]int{}
	for i := range s.Cases {
		index[s.Cases[i].Title()] = i
	}
	return index
}

func titleOf(run *history.SuiteRun) string {
	return (&history.CaseSpec{Name: run.Case, Backend: run.Backend}).Title()
}

// locate points a run that was read at where its files are now.
func (f *Folder) locate(i int, run *history.SuiteRun) {
	c := &f.Suite.Cases[i]
	if c.Plan != nil {
		run.Reproduce = replayCommand(c, filepath.Join(f.caseDir(i), harness.PlanFile))
	}
	if run.Dir == "" {
		return
	}
	if run.Dir = f.runDir(i, run.Run); !hasResult(run.Dir) {
		run.Dir = ""
	}
}

func hasResult(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, harness.ResultFile))
	return err == nil
}

func (f *Folder) findShrunk(c *history.Case) {
	c.Shrunk = map[string]*history.Result{}
	for _, failure := range c.Unexpected() {
		dir := shrunkDir(&failure)
		if r, err := harness.ReadJSON[history.Result](filepath.Join(dir, harness.ResultFile)); err == nil && failure.First.Dir != "" {
			r.Dir, r.Reproduce = dir, replayCommand(c, dir)
			c.Shrunk[history.FailureName(failure.Violation)] = r
		}
	}
}

func replayCommand(c *history.Case, path string) string {
	return shellquote.Join(harness.ReplayCommand(nemesis.Plan{Options: c.Options}, path, c.Flags...)...)
}

func (f *Folder) path(name string) string { return filepath.Join(f.Dir, name) }

func (f *Folder) caseDir(i int) string {
	return filepath.Join(f.Dir, runsFolder, fmt.Sprintf("%02d-%s", i+1, slug(f.Suite.Cases[i].Title())))
}

func (f *Folder) runDir(i, run int) string {
	c := &f.Suite.Cases[i]
	if c.Plan != nil {
		return filepath.Join(f.caseDir(i), "attempt-"+strconv.Itoa(run+1))
	}
	return filepath.Join(f.caseDir(i), "seed-"+strconv.FormatUint(c.FirstSeed+uint64(run), 10))
}

func shrunkDir(f *history.Failure) string {
	return filepath.Join(f.First.Dir, "shrunk-"+slug(history.FailureName(f.Violation)))
}

var notInSlug = regexp.MustCompile(`[^a-z0-9]+`)

// slug makes any text a short name for a folder.
func slug(text string) string {
	text = notInSlug.ReplaceAllString(strings.ToLower(text), "-")
	return strings.Trim(text[:min(len(text), 60)], "-")
}
