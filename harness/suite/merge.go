package suite

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
)

// Shards are all the parts of one suite, each once, in order.
type Shards []*Folder

// OpenShards reads the folders. It is an error if a shard is missing, doubled,
// unfinished or another suite's. One folder that holds a whole suite will do.
func OpenShards(dirs []string) (Shards, error) {
	var first *Folder
	var shards Shards
	for _, dir := range dirs {
		f, err := Open(dir)
		if err != nil {
			return nil, err
		}
		shard := f.Suite.Shard
		switch {
		case !shard.Partial() && len(dirs) == 1:
			return Shards{f}, nil
		case !shard.Partial():
			return nil, fmt.Errorf("%s holds a whole suite, so it cannot be merged with others: to compare two, use --baseline", dir)
		case first == nil:
			first, shards = f, make(Shards, shard.Of)
		}
		if err := difference(first.Suite, f.Suite); err != nil {
			return nil, fmt.Errorf("%s and %s are not shards of one suite: %w", first.Dir, dir, err)
		}
		if twin := shards[shard.Index-1]; twin != nil {
			return nil, fmt.Errorf("shard %s is given twice: as %s and as %s", shard, twin.Dir, dir)
		}
		shards[shard.Index-1] = f
	}
	var absent []string
	for i, f := range shards {
		if f == nil {
			absent = append(absent, history.Shard{Index: i + 1, Of: len(shards)}.String())
		}
	}
	if len(absent) > 0 {
		return nil, fmt.Errorf("missing shard %s of the suite %q: give the folders of all %d", strings.Join(absent, ", "), first.Suite.Name, len(shards))
	}
	return shards, nil
}

// Merge makes dir, which holds no results, the folder of the whole suite. It is
// complete without the shards' folders, and they are left as they were.
func (shards Shards) Merge(dir string) (*Folder, error) {
	whole := *shards[0].Suite
	whole.Shard.Index = 0
	merged := &Folder{Dir: dir, Suite: &whole}
	journal, err := os.Create(merged.path(harness.ResultsFile))
	if err != nil {
		return nil, err
	}
	for _, shard := range shards {
		err = errors.Join(err, shard.copyInto(merged, json.NewEncoder(journal)))
	}
	if err = errors.Join(err, journal.Close()); err != nil {
		return nil, fmt.Errorf("merge the shards: %w", err)
	}
	if err := merged.replay(); err != nil {
		return nil, err
	}
	return merged, merged.Save()
}

func (f *Folder) copyInto(merged *Folder, journal *json.Encoder) error {
	if _, err := os.Stat(f.path(runsFolder)); !errors.Is(err, fs.ErrNotExist) {
		if err := os.CopyFS(merged.path(runsFolder), os.DirFS(f.path(runsFolder))); err != nil {
			return err
		}
	}
	byTitle := indexByTitle(f.Suite)
	return harness.ReadResults(f.path(harness.ResultsFile), func(run *history.SuiteRun) error {
		merged.locate(byTitle[titleOf(run)], run)
		return journal.Encode(run)
	})
}
