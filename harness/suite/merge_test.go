package suite_test

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/harness/suite"
	"github.com/zkhavoc/zkhavoc/history"
)

func runShards(t *testing.T, text string, n int, s *stage) (dirs []string, standings []history.Standing) {
	for i := range n {
		f := run(t, suiteOf(t, text, shard(i+1, n)), s.execution())
		// A downloaded folder is not where it was written.
		moved := filepath.Join(t.TempDir(), "moved")
		ok(t, os.Rename(f.Dir, moved))
		dirs, standings = append(dirs, moved), append(standings, f.Suite.Standing)
	}
	return dirs, standings
}

func merge(t *testing.T, dirs []string) *history.Suite {
	merged := must(must(suite.OpenShards(dirs))(t).Merge(t.TempDir()))(t)
	for _, dir := range dirs {
		ok(t, os.RemoveAll(dir))
	}
	return must(suite.Open(merged.Dir))(t).Suite
}

func TestShardsMergeIntoTheUnshardedResult(t *testing.T) {
	want := essence(run(t, suiteOf(t, mixed, suite.Selection{}), mixedStage().execution()).Suite)
	for _, n := range []int{1, 2, 3, 7, 60} {
		dirs, _ := runShards(t, mixed, n, mixedStage())
		slices.Reverse(dirs)
		if got := essence(merge(t, dirs)); got != want {
			t.Errorf("from %d shards:\n%s\nwant:\n%s", n, got, want)
		}
	}
}

func TestOnlyTheMergeCanSayThatNothingWasFound(t *testing.T) {
	const text = "entries: [{recipe: lock/fast, seeds: 1..4, expect: fifo}]"
	for outcome, want := range map[string][]history.Standing{
		"fifo": {history.Met, history.Undecided, history.Met},
		"":     {history.Undecided, history.Undecided, history.Unmet},
	} {
		dirs, got := runShards(t, text, 2, bySeed(outcome))
		if got = append(got, merge(t, dirs).Standing); !slices.Equal(got, want) {
			t.Errorf("with %q, the shards and their merge are %v", outcome, got)
		}
	}
}

func TestShardsThatDoNotAddUpAreRefused(t *testing.T) {
	const text = "entries: [{recipe: id/block, seeds: 1..9, roll: true}]"
	dirs, _ := runShards(t, text, 3, bySeed())
	other := func(text string, by suite.Selection) string {
		return run(t, suiteOf(t, text, by), bySeed().execution()).Dir
	}
	damaged := func(file string, change func(lines [][]byte) [][]byte) string {
		dir := other(text, shard(3, 3))
		lines := bytes.SplitAfter(must(os.ReadFile(filepath.Join(dir, file)))(t), []byte("\n"))
		ok(t, os.WriteFile(filepath.Join(dir, file), bytes.Join(change(lines), nil), 0o666))
		return dir
	}
	tomorrow := shard(3, 3)
	tomorrow.Date = time.Date(2027, 1, 5, 0, 0, 0, 0, time.UTC)
	unfinished := must(suite.Begin(t.TempDir(), suiteOf(t, text, shard(3, 3))))(t)
	defer unfinished.Close()

	_, err := suite.OpenShards(dirs[1:2])
	wantError(t, err, "missing shard 1/3, 3/3")
	_, err = suite.ReadEarlier(dirs[0])
	wantError(t, err, "is shard 1/3 alone")
	for want, third := range map[string]string{
		"shard 2/3 is given twice":           dirs[1],
		"is unfinished":                      unfinished.Dir,
		"give all the same --date":           other(text, tomorrow),
		"split in 3 in one and in 4":         other(text, shard(3, 4)),
		"holds a whole suite":                other(text, suite.Selection{}),
		"the cases differ: the suite's file": other("entries: [{recipe: id/block, seeds: 1..9}]", shard(3, 3)),
		"the folder is incomplete":           damaged(harness.ResultsFile, func(l [][]byte) [][]byte { return l[:2] }),
		"run 2 of \"id/block on sim\" is":    damaged(harness.ResultsFile, func(l [][]byte) [][]byte { return [][]byte{l[0], l[0], l[2]} }),
		"edited or damaged": damaged(suite.File, func(l [][]byte) [][]byte {
			return [][]byte{bytes.Replace(bytes.Join(l, nil), []byte(`"min_runs": 9`), []byte(`"min_runs": 1`), 1)}
		}),
	} {
		_, err := suite.OpenShards([]string{dirs[0], dirs[1], third})
		wantError(t, err, want)
	}
}
