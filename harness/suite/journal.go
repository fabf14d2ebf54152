package suite

import (
	"bufio"
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
)

// reopenJournal returns a journal to add to, which has only whole lines. The
// errors with which a case broke off are taken out, so that those runs are made
// again: the user has had the chance to free the disk, or to start Docker. An
// error that later runs got past stays, since no cure explains it.
func reopenJournal(path string) (*os.File, error) {
	lastJudged := map[string]int{}
	err := harness.ReadResults(path, func(run *history.SuiteRun) error {
		if run.Error == "" {
			lastJudged[titleOf(run)] = run.Run
		}
		return nil
	})
	if err == nil {
		err = rewrite(path, func(run *history.SuiteRun) bool {
			last, judged := lastJudged[titleOf(run)]
			return run.Error == "" || judged && run.Run < last
		})
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
}

// rewrite leaves the journal either with the runs to keep, or as it was.
func rewrite(path string, keep func(*history.SuiteRun) bool) error {
	file, err := os.Create(path + ".partial")
	if err != nil {
		return err
	}
	lines := bufio.NewWriter(file)
	err = harness.ReadResults(path, func(run *history.SuiteRun) error {
		if !keep(run) {
			return nil
		}
		return json.NewEncoder(lines).Encode(run)
	})
	if err = errors.Join(err, lines.Flush(), file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	return os.Rename(file.Name(), path)
}
