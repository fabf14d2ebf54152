package suite

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/build"
)

// seedsADay keeps the days' seeds apart, and lets the date be read in them: seed
// 42 rolls to 202701040000042 on 4 January 2027.
const seedsADay = 10_000_000

// Selection turns a definition into the suite that one command runs.
type Selection struct {
	Date  time.Time
	Shard history.Shard
	// Place may move a case to another backend, and sets its flags. It returns
	// false to leave the case out.
	Place func(*history.CaseSpec) (bool, error)
	// Only, unless it is empty, keeps the cases whose titles contain one of these.
	Only []string
	// Earlier may be nil.
	Earlier *Earlier
}

// Select returns the suite, with nothing run yet. Its saved plans come first.
func (d *Definition) Select(by Selection) (*history.Suite, error) {
	s := &history.Suite{
		Format: history.Format, Name: d.Name, Description: d.Description, Source: d.Source,
		Date: by.Date.Format(time.DateOnly), Build: build.Version(), Shard: by.Shard, Only: by.Only,
	}
	day := uint64(by.Date.Year()*10000 + int(by.Date.Month())*100 + by.Date.Day())
	var saved, pinned, seeded []history.Case
	taken := map[string]bool{}
	for _, cell := range d.cells {
		c := cell.CaseSpec
		if cell.roll {
			c.FirstSeed += day * seedsADay
		}
		keep, err := by.Place(&c)
		if err != nil {
			return nil, err
		}
		if keep {
			nameApart(&c, taken)
		}
		switch {
		case !keep || !by.wants(&c):
			s.Omitted++
			continue
		case c.Plan != nil:
			pinned = append(pinned, history.Case{CaseSpec: c})
			continue
		}
		seeded = append(seeded, history.Case{CaseSpec: c})
		for _, again := range by.Earlier.retries(&c) {
			nameApart(&again, taken)
			saved = append(saved, history.Case{CaseSpec: again})
		}
	}
	if s.Cases = slices.Concat(saved, pinned, seeded); len(s.Cases) == 0 {
		return nil, errors.New("the flags leave none of the suite's cases: without them, --dry-run shows all")
	}
	if by.Earlier != nil {
		s.Baseline = by.Earlier.baseline
	}
	s.Fingerprint = fingerprint(s)
	judge(s)
	return s, nil
}

func (by *Selection) wants(c *history.CaseSpec) bool {
	title := strings.ToLower(c.Title())
	return len(by.Only) == 0 || slices.ContainsFunc(by.Only, func(part string) bool { return strings.Contains(title, strings.ToLower(part)) })
}

func nameApart(c *history.CaseSpec, taken map[string]bool) {
	for name, n := c.Name, 2; taken[c.Title()]; n++ {
		c.Name = name + " #" + strconv.Itoa(n)
	}
	taken[c.Title()] = true
}

// fingerprint covers all that decides the runs and their judgement.
func fingerprint(s *history.Suite) string {
	hash := sha256.New()
	for i := range s.Cases {
		_ = json.NewEncoder(hash).Encode(&s.Cases[i].CaseSpec) // Every field encodes.
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

// difference says why two suites' runs do not belong together, or returns nil.
func difference(a, b *history.Suite) error {
	switch {
	case a.Name != b.Name:
		return fmt.Errorf("the suite is %q in one and %q in the other", a.Name, b.Name)
	case a.Build != b.Build:
		return fmt.Errorf("the build is %s in one and %s in the other", a.Build, b.Build)
	case a.Shard.Of != b.Shard.Of:
		return fmt.Errorf("the suite is split in %d in one and in %d in the other", a.Shard.Of, b.Shard.Of)
	case a.Fingerprint == b.Fingerprint:
		return nil
	case a.Date != b.Date:
		return fmt.Errorf("the cases differ, and the date is %s in one and %s in the other: give all the same --date", a.Date, b.Date)
	}
	return errors.New("the cases differ: the suite's file, its plans, the flags or the baseline were not the same")
}

// maxShards is far more than there are cases worth a machine each.
const maxShards = 1000

// ParseShard reads "i/n".
func ParseShard(text string) (history.Shard, error) {
	index, of, _ := strings.Cut(text, "/")
	i, err1 := strconv.Atoi(index)
	n, err2 := strconv.Atoi(of)
	if cmp.Or(err1, err2) != nil || i < 1 || i > n || n > maxShards {
		return history.Shard{}, fmt.Errorf("%q is not a shard: write i/n, with i from 1 to n and n at most %d, such as 1/4", text, maxShards)
	}
	return history.Shard{Index: i, Of: n}, nil
}

// portion is the runs of one case that belong to a shard: first, first+step and
// so on, count in all.
type portion struct{ first, step, count int }

// portions deals the runs to the shards like cards, going on from case to case,
// so that even cases of a single run spread evenly. A plan's attempts stay
// together, since each is made only if those before it have found nothing.
func portions(cases []history.Case, shard history.Shard) []portion {
	if !shard.Partial() {
		shard = history.Shard{Index: 1, Of: 1}
	}
	all, dealt := make([]portion, len(cases)), 0
	for i := range cases {
		c, first := &cases[i], (shard.Index-1-dealt+shard.Of)%shard.Of
		if c.Plan == nil {
			all[i], dealt = portion{first, shard.Of, (c.Runs - first + shard.Of - 1) / shard.Of}, (dealt+c.Runs)%shard.Of
			continue
		}
		if dealt = (dealt + 1) % shard.Of; first == 0 {
			all[i] = portion{0, 1, c.Runs}
		}
	}
	return all
}

// at returns the number within the case of the portion's nth run.
func (p portion) at(n int) int { return p.first + n*p.step }
