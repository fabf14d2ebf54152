package harness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/zkhavoc/zkhavoc/history"
)

// The files of a run's folder.
const (
	PlanFile    = "plan.json"
	HistoryFile = "history.jsonl"
	// ResultFile is written last, and whole or not at all.
	ResultFile = "result.json"
	logsFolder = "logs"
)

// folder saves one run. Until it is opened, nothing is on disk.
type folder struct {
	job    Job
	file   *os.File
	events *history.Writer
}

func (f *folder) path(name string) string { return filepath.Join(f.job.Dir, name) }

func (f *folder) open(header *history.Header) (err error) {
	if err = os.MkdirAll(f.job.Dir, 0o777); err == nil {
		f.file, err = os.OpenFile(f.path(HistoryFile), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	}
	if err != nil {
		return fmt.Errorf("save the run: %w", err)
	}
	if f.events, err = history.NewWriter(f.file, header); err == nil {
		err = os.WriteFile(f.path(PlanFile), f.job.Plan.Text(), 0o666)
	}
	if err != nil {
		return fmt.Errorf("save the run: %w", errors.Join(err, f.file.Close()))
	}
	return nil
}

func (f *folder) logs() string {
	if f.file == nil {
		return ""
	}
	return f.path(logsFolder)
}

// close completes the folder and notes it in the result, or leaves none.
func (f *folder) close(h *history.History, result *history.Result) error {
	keep := f.job.Keep == KeepAll || f.job.Keep == KeepFailures && result.Verdict != history.Passed
	var err error
	switch {
	case f.file != nil && !keep:
		err = errors.Join(f.file.Close(), os.Remove(f.path(HistoryFile)), os.Remove(f.path(PlanFile)), os.RemoveAll(f.path(logsFolder)))
		_ = os.Remove(f.job.Dir) // It stays if it holds anything else.
		return err
	case f.file == nil && (!keep || result.Error == ErrInterrupted.Error()):
		return nil
	case f.file == nil:
		if err := f.open(h.Header); err != nil {
			return err
		}
		err = h.Write(f.file)
	}
	result.Dir, result.PlanDigest = f.job.Dir, f.job.Plan.Digest()
	if err = errors.Join(err, f.file.Close()); err == nil {
		err = WriteJSON(f.path(ResultFile), result)
	}
	if err != nil {
		return fmt.Errorf("save the run: %w", err)
	}
	return nil
}
