package suite_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/harness/suite"
	"github.com/zkhavoc/zkhavoc/history"
)

func TestAFailureIsFollowedFromNightToNight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const text, unlucky = "entries: [{recipe: lock/fast, seeds: 1..10, roll: true}]", 202701020000003
		var last *suite.Folder
		for day, night := range []struct {
			broken       bool
			takes        time.Duration
			first, wants string
		}{
			{true, time.Second, "202701010000001", "met []"},
			{true, time.Second, "202701020000001", "unmet [{new lock/fast on sim fifo}]"},
			// The day's own seeds pass, which alone would look like a cure.
			{true, time.Second, "202701020000003", "unmet [{still failing lock/fast on sim fifo}]"},
			{false, time.Second, "202701020000003", "met [{fixed lock/fast on sim fifo}]"},
			{false, 2 * time.Second, "202701050000001", "met [{slower lock/fast on sim an operation took 2000.0 ms, against 1000.0 ms} {slower lock/fast on sim a run took 2000.0 ms, against 1000.0 ms}]"},
		} {
			by := suite.Selection{Date: time.Date(2027, 1, day+1, 0, 0, 0, 0, time.UTC)}
			if last != nil {
				by.Earlier = must(suite.ReadEarlier(last.Dir))(t)
			}
			s := &stage{takes: night.takes, outcome: func(job harness.Job) string {
				return map[bool]string{true: "fifo"}[night.broken && job.Plan.Seed == unlucky]
			}}
			last = run(t, suiteOf(t, text, by), s.execution())
			if got := fmt.Sprint(last.Suite.Standing, " ", last.Suite.Changes); got != night.wants || fmt.Sprint(last.Suite.Cases[0].FirstSeed) != night.first {
				t.Errorf("night %d began with seed %d, and is %s", day+1, last.Suite.Cases[0].FirstSeed, got)
			}
			by.Earlier = must(suite.Recall(must(suite.ReadHead(last.Dir))(t)))(t)
			if suiteOf(t, text, by).Fingerprint != last.Suite.Fingerprint {
				t.Errorf("night %d could not be resumed without its baseline", day+1)
			}
		}
		if nights := last.Suite.Baseline.Nights; len(nights) != 4 || nights[1].Cases[history.Unmet] != 1 {
			t.Errorf("the trend is %+v", nights)
		}
	})
}

func TestWhatDidNotRunIsNotFixed(t *testing.T) {
	const text = "entries: [{recipe: lock/fast, backend: docker}]"
	before := run(t, suiteOf(t, text, suite.Selection{}), bySeed("fifo").execution())
	how := bySeed().execution()
	how.Budget = time.Second
	after := run(t, suiteOf(t, text, suite.Selection{Earlier: must(suite.ReadEarlier(before.Dir))(t)}), how)
	next := suiteOf(t, text, suite.Selection{Earlier: must(suite.ReadEarlier(after.Dir))(t)})
	if len(after.Suite.Changes) > 0 || !slices.Contains(titles(next), "lock/fast, saved fifo on docker") {
		t.Errorf("the changes are %v, and the next night has %q", after.Suite.Changes, titles(next))
	}
}

func TestABaselineCannotBringADriver(t *testing.T) {
	const text = "entries: [{recipe: lock/fast}]"
	before := run(t, suiteOf(t, text, suite.Selection{}), bySeed("fifo").execution())
	plan := strings.Replace(pausePlan, `"duration"`, `"driver": "./stranger", "duration"`, 1)
	ok(t, os.WriteFile(filepath.Join(before.Suite.Cases[0].Summary.Failures[0].First.Dir, harness.PlanFile), []byte(plan), 0o666))
	var ran []string
	s := &stage{outcome: func(job harness.Job) string {
		ran = append(ran, fmt.Sprint(job.Plan.Seed, job.Plan.Options.Driver))
		return ""
	}}
	run(t, suiteOf(t, text, suite.Selection{Earlier: must(suite.ReadEarlier(before.Dir))(t)}), s.execution())
	if !slices.Equal(ran, []string{"9", "1"}) {
		t.Errorf("ran the seeds and drivers %q", ran)
	}
}
