package suite

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
)

// Venue is where a case's runs are made.
type Venue struct {
	harness.Runner
	// Virtual says that runs are cheap and repeatable. Parallel of them are made at
	// once; any other run has the machine to itself, since a starved server or
	// client would suffer faults that are in no plan.
	Virtual  bool
	Parallel int
}

// Execution says how a suite is run.
type Execution struct {
	// Venue returns the venue for a case.
	Venue func(*history.CaseSpec) Venue
	// Simulator returns the venue in which to shrink a case's failures.
	Simulator func(*history.CaseSpec) Venue
	// Budget, unless it is 0, is the time after which no run is begun.
	Budget time.Duration
	// Keep says which runs get a folder. Its zero keeps the first of each kind of
	// failure, and the unexpected ones that could not be made again.
	Keep harness.Keep
	// Ran is told of each run once it is in the journal, and Ended of each case
	// that has no more to run. Either may be nil.
	Ran   func(*history.SuiteRun) error
	Ended func(*history.Case)
}

// Run makes the runs that the journal lacks, and saves the suite. If it returns
// an error, the suite is unfinished and can be begun again.
func (f *Folder) Run(ctx context.Context, how Execution) error {
	r := &running{Execution: how, folder: f, began: time.Now()}
	for i, p := range portions(f.Suite.Cases, f.Suite.Shard) {
		if c := &f.Suite.Cases[i]; p.count > 0 {
			v := how.Venue(&c.CaseSpec)
			spent := time.Duration(c.Summary.WallS / float64(max(1, v.Parallel)) * float64(time.Second))
			r.tracks = append(r.tracks, &track{Case: c, index: i, portion: p, venue: v, spent: spent, shrinkTried: map[string]bool{}})
		}
	}
	err := r.all(ctx)
	f.Suite.Finished = err == nil
	judge(f.Suite)
	return cmp.Or(err, f.Save())
}

type running struct {
	Execution
	folder *Folder
	began  time.Time
	// tracks are the cases that have not ended.
	tracks []*track
}

// track is a case as it is being run.
type track struct {
	*history.Case
	index   int
	portion portion
	venue   Venue
	// spent is the case's part of the time so far.
	spent        time.Duration
	errorsInARow int
	shrinkTried  map[string]bool
}

// A case is given up after so many errors in a row: its backend is then broken.
const giveUpReal, giveUpVirtual = 3, 20

var errGivenUp = errors.New("too many errors in a row")

func (t *track) over() bool {
	return due(t.Case, t.portion) == 0 || t.errorsInARow >= giveUpVirtual || t.errorsInARow >= giveUpReal && !t.venue.Virtual
}

func (r *running) all(ctx context.Context) error {
	for {
		r.endIf(ctx, (*track).over)
		if ctx.Err() != nil {
			return harness.ErrInterrupted
		}
		t := r.next()
		if t == nil {
			r.endIf(ctx, func(*track) bool { return true })
			return nil
		}
		began := time.Now()
		if err := r.turn(ctx, t); err != nil && !errors.Is(err, errGivenUp) {
			return err
		}
		r.shrink(ctx, t)
		judgeCase(t.Case, t.portion)
		t.spent += time.Since(began)
	}
}

func (r *running) endIf(ctx context.Context, over func(*track) bool) {
	r.tracks = slices.DeleteFunc(r.tracks, func(t *track) bool {
		if !over(t) {
			return false
		}
		// A failure from before a resumption may have yet to be shrunk.
		r.shrink(ctx, t)
		_ = os.Remove(r.folder.caseDir(t.index)) // It stays if it holds a run.
		if r.Ended != nil {
			r.Ended(t.Case)
		}
		return true
	})
}

// turn makes a case's next runs: one, or in simulation as many as its turn has
// time for.
func (r *running) turn(ctx context.Context, t *track) error {
	ends, made := time.Now().Add(r.cost(t)), t.Summary.Runs
	var prepareErr error
	jobs := func(yield func(harness.Job) bool) {
		for n := made; n < t.portion.count; n++ {
			var job harness.Job
			if job, prepareErr = r.job(t, t.portion.at(n)); prepareErr != nil || !yield(job) {
				return
			}
			if !t.venue.Virtual || t.Plan != nil || r.Budget > 0 && !time.Now().Before(ends) {
				return
			}
		}
	}
	err := harness.Sweep(ctx, t.venue, max(1, t.venue.Parallel), jobs, func(job harness.Job, result *history.Result) error {
		run := &history.SuiteRun{Result: *result, Case: t.Name, Run: t.portion.at(t.Summary.Runs)}
		// An interruption can cut one run short and let the next one finish.
		if job.Dir != r.folder.runDir(t.index, run.Run) {
			return harness.ErrInterrupted
		}
		if err := r.keep(ctx, t, job, &run.Result); err != nil {
			return err
		}
		return r.note(t, run)
	})
	return cmp.Or(err, prepareErr)
}

func (r *running) job(t *track, run int) (harness.Job, error) {
	plan, err := planOf(&t.CaseSpec, run)
	job := harness.Job{Plan: plan, Dir: r.folder.runDir(t.index, run), Keep: r.Keep, Reproduce: shellquote.Join(harness.RunCommand(plan, t.Flags...)...)}
	if r.Keep == "" && !t.venue.Virtual {
		job.Keep = harness.KeepFailures
	}
	if t.Plan != nil && err == nil {
		path := filepath.Join(filepath.Dir(job.Dir), harness.PlanFile)
		job.Reproduce = replayCommand(t.Case, path)
		err = cmp.Or(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, plan.Text(), 0o666))
	}
	// The run is not in the journal, so its folder is what a kill left half done.
	return job, cmp.Or(err, os.RemoveAll(job.Dir))
}

// keep sees to it that a run has a folder if it is worth one, and not otherwise.
// Saving a simulated run takes as long as making it, so the few that are worth it
// are made again.
func (r *running) keep(ctx context.Context, t *track, job harness.Job, result *history.Result) error {
	if r.Keep != "" || result.Error != "" {
		return nil
	}
	first := result.Verdict == history.Unknown && t.Summary.Unknown == 0 || slices.ContainsFunc(result.Violations, func(v history.Violation) bool {
		return !slices.ContainsFunc(t.Summary.Failures, func(f history.Failure) bool { return v.SameKind(f.Violation) })
	})
	switch {
	case t.venue.Virtual && first:
		job.Keep = harness.KeepAll
		again := t.venue.Run(ctx, job)
		switch {
		case ctx.Err() != nil:
			return harness.ErrInterrupted
		case again.Error != "" && again.Dir == "":
			*result = again
			return os.RemoveAll(job.Dir)
		case again.Error == "" && again.Digest != result.Digest:
			// A history that differs must not stand in for the one that was judged.
			return os.RemoveAll(job.Dir)
		}
		*result = again
	case !first && result.Verdict == history.Failed && result.Dir != "" && !surprising(t.Case, result):
		result.Dir = ""
		return os.RemoveAll(job.Dir)
	}
	return nil
}

func (r *running) note(t *track, run *history.SuiteRun) error {
	err := r.folder.record(t.Case, run)
	if err == nil && r.Ran != nil {
		err = r.Ran(run)
	}
	if t.errorsInARow++; run.Error == "" {
		t.errorsInARow = 0
	} else if err == nil && t.over() {
		return errGivenUp
	}
	return err
}
