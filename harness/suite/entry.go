package suite

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/zkhavoc/zkhavoc/harness"
	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/suggest"
	"github.com/zkhavoc/zkhavoc/nemesis"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// role says how a key is used.
type role int

const (
	// axis: a list gives a case for each of its values.
	axis role = 1 << iota
	// seeded: the key goes into making plans, so it has no place beside a saved one.
	seeded
)

// key is one key of an entry. A new one is a row in keys, and in the schema.
type key struct {
	name string
	role role
	set  func(d *draft, n node) error
}

// keys are in the order in which they are applied.
func keys() []key {
	duration := func(field func(*draft) *history.Duration) func(*draft, node) error {
		return func(d *draft, n node) (err error) {
			if err = n.want(scalar); err != nil {
				return err
			}
			if err = field(d).UnmarshalText([]byte(n.text)); err == nil && *field(d) <= 0 {
				err = fmt.Errorf("%s is out of range: give more than zero", n.text)
			}
			return err
		}
	}
	count := func(field func(*draft) *int) func(*draft, node) error {
		return func(d *draft, n node) (err error) {
			*field(d), err = n.positive()
			return err
		}
	}
	return []key{
		{"name", 0, func(d *draft, n node) (err error) { d.Name, err = n.words(); return err }},
		{"recipe", axis | seeded, (*draft).setRecipe},
		{"plan", axis, (*draft).setPlan},
		{"backend", axis, (*draft).setBackend},
		{"faults", axis | seeded, func(d *draft, n node) (err error) { d.Options.Faults, err = n.names(); return err }},
		{"duration", axis | seeded, duration(func(d *draft) *history.Duration { return &d.Options.Duration })},
		{"clients", axis | seeded, count(func(d *draft) *int { return &d.Options.Clients })},
		{"servers", axis | seeded, count(func(d *draft) *int { return &d.Options.Servers })},
		{"session_timeout", axis | seeded, duration(func(d *draft) *history.Duration { return &d.Options.SessionTimeout })},
		{"registry_ttl", axis | seeded, duration(func(d *draft) *history.Duration { return &d.Options.RegistryTTL })},
		{"max_outage", axis | seeded, duration(func(d *draft) *history.Duration { return &d.Options.MaxOutage })},
		{"driver", axis, func(d *draft, n node) error { d.Options.Driver = n.text; return n.want(scalar) }},
		{"seeds", seeded, (*draft).setSeeds},
		{"roll", seeded, (*draft).setRoll},
		{"min_runs", seeded, count(func(d *draft) *int { return &d.MinRuns })},
		{"attempts", 0, (*draft).setAttempts},
		{"require", 0, (*draft).setRequire},
		{"expect", 0, (*draft).setExpect},
		{"allow", 0, (*draft).setAllow},
	}
}

func entryKeys() (names []string) {
	for _, k := range keys() {
		names = append(names, k.name)
	}
	return names
}

// entry returns the cases of one entry, if there are no more than room.
func (r *reader) entry(n node, defaults map[string]node, room int) ([]cell, error) {
	given, err := n.fields(entryKeys())
	if err != nil {
		return nil, err
	}
	fields := map[string]node{}
	maps.Copy(fields, defaults)
	maps.Copy(fields, given)
	_, pinned := fields["plan"]
	if _, named := fields["recipe"]; !named && !pinned {
		return nil, n.errorf("an entry needs a recipe, such as 'recipe: lock/fenced', or a plan")
	}
	if attempts, ok := given["attempts"]; ok && !pinned {
		return nil, attempts.errorf("only a plan is attempted again: give seeds for more runs of a recipe")
	}
	drafts := []draft{{reader: r, cell: cell{CaseSpec: history.CaseSpec{Backend: r.Backends[0], FirstSeed: 1, Runs: 1}}}}
	for _, k := range keys() {
		value, ok := fields[k.name]
		if _, own := given[k.name]; pinned && k.role&seeded != 0 {
			if own {
				return nil, value.errorf("the entry has a plan, which settles this: change the plan's file instead")
			}
			continue
		}
		if ok {
			if drafts, err = multiply(drafts, k, value, room); err != nil {
				return nil, err
			}
		}
	}
	cells := make([]cell, len(drafts))
	for i := range drafts {
		// A default driver is for the recipes that take one.
		if _, own := given["driver"]; !own && !drafts[i].workload.Driven {
			drafts[i].Options.Driver = ""
		}
		if err := drafts[i].finish(); err != nil {
			if wrong, ok := errors.AsType[*nemesis.FieldError](err); ok && fields[wrong.Field].line > 0 {
				n = fields[wrong.Field]
			}
			return nil, &lineError{n.line, err}
		}
		cells[i] = drafts[i].cell
	}
	return cells, nil
}

// multiply returns each draft with each of the key's values.
func multiply(drafts []draft, k key, value node, room int) (product []draft, err error) {
	values := []node{value}
	if k.role&axis != 0 {
		if values, err = value.alternatives(); err != nil {
			return nil, err
		}
	}
	if len(drafts)*len(values) > room {
		return nil, value.errorf("the matrix has more than %d cases: split the suite", maxCases)
	}
	for _, before := range drafts {
		for _, v := range values {
			d := before
			if err := k.set(&d, v); err != nil {
				if _, located := errors.AsType[*lineError](err); !located {
					err = v.errorf("%w", err)
				}
				return nil, err
			}
			d.label(k.name, v, len(values) > 1)
			product = append(product, d)
		}
	}
	return product, nil
}

// draft is a case being read. Its copies share no slice that is yet to grow.
type draft struct {
	*reader
	cell
	workload *workloads.Workload
	plan     *nemesis.Plan
}

// label adds to the name what tells the case from its neighbours.
func (d *draft) label(key string, value node, varies bool) {
	switch unnamed := d.Name == ""; {
	case key == "recipe" && (unnamed || varies):
		d.Name += " " + d.Recipe
	case key == "plan" && (unnamed || varies):
		d.Name += " " + d.Recipe + " plan=" + strings.TrimSuffix(value.text, ".json")
	case key == "faults" && (varies || d.Options.Faults[0] != nemesis.AllFaults):
		d.Name += " faults=" + strings.Join(d.Options.Faults, ",")
	case varies && key != "backend":
		d.Name += " " + key + "=" + value.text
	}
	d.Name = strings.TrimSpace(d.Name)
}

func (d *draft) setRecipe(n node) error {
	if err := n.want(scalar); err != nil {
		return err
	}
	return d.findRecipe(n.text)
}

func (d *draft) findRecipe(name string) (err error) {
	if d.workload, err = d.Catalog.Find(name); err == nil {
		d.Recipe = d.workload.Name
	}
	return err
}

func (d *draft) setPlan(n node) error {
	if err := n.want(scalar); err != nil {
		return err
	}
	path := n.text
	if !filepath.IsAbs(path) {
		path = filepath.ToSlash(filepath.Join(filepath.Dir(d.file), path))
	}
	file, err := d.open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder: name the %s in it", path, harness.PlanFile)
	}
	plan, err := nemesis.Read(file, path, d.findRecipe)
	d.plan, d.Options, d.FirstSeed = &plan, plan.Options, plan.Seed
	// A plan may have come from anybody, so a command runs only if the suite gives it.
	d.Options.Driver = ""
	return err
}

func (d *draft) setBackend(n node) error {
	if d.Backend = strings.ToLower(n.text); n.shape == scalar && n.text != "" && !slices.Contains(d.Backends, d.Backend) {
		return suggest.Unknown("backend", n.text, d.Backends)
	}
	return n.want(scalar)
}

func (d *draft) setSeeds(n node) error {
	if n.shape != scalar {
		return errors.New("give one range, such as 1..1000, or one seed")
	}
	seeds, err := harness.ParseSeeds(n.text)
	d.FirstSeed, d.Runs = seeds.First, seeds.Len()
	return err
}

func (d *draft) setRoll(n node) error {
	if d.roll = strings.EqualFold(n.text, "true"); !d.roll && !strings.EqualFold(n.text, "false") {
		return errors.New("give true or false")
	}
	if d.roll && (d.FirstSeed >= seedsADay || d.FirstSeed+uint64(d.Runs) > seedsADay) {
		return fmt.Errorf("seeds that roll must be below %d", seedsADay)
	}
	return nil
}

func (d *draft) setAttempts(n node) error {
	attempts, err := n.positive()
	if d.plan != nil {
		d.Runs = attempts
	}
	return err
}

func (d *draft) setRequire(n node) error {
	names, err := n.names()
	for _, name := range names {
		err = cmp.Or(err, d.require(history.Property(name)))
	}
	return err
}

// require makes a promise of a property, if it is not one already.
func (d *draft) require(p history.Property) error {
	if !slices.Contains(d.workload.Promises, p) && !slices.Contains(d.Options.Require, p) {
		d.Options.Require = append(slices.Clip(d.Options.Require), p)
	}
	_, err := d.workload.Required(d.Options.Require)
	return err
}

func (d *draft) setExpect(n node) (err error) {
	if strings.EqualFold(n.text, "pass") {
		return nil
	}
	if strings.EqualFold(n.text, "fail") {
		return fmt.Errorf("name the property that should break, one of %v", d.workload.Promises)
	}
	d.Expect, err = n.expectations(d.require)
	return err
}

// setAllow takes the properties of any recipe, since one list may serve many.
func (d *draft) setAllow(n node) (err error) {
	known := []history.Property{history.Progress, history.Property(history.AnyViolation)}
	for _, w := range d.Catalog {
		known = slices.Concat(known, w.Promises, w.Measured)
	}
	d.Allow, err = n.expectations(func(p history.Property) error {
		if !slices.Contains(known, p) {
			return suggest.Unknown("property", p, known)
		}
		return nil
	})
	return err
}

func (d *draft) finish() error {
	d.Options = nemesis.WithDefaults(d.Options)
	if d.plan != nil {
		if saved := d.plan.Options.Driver; saved != "" && d.Options.Driver == "" {
			return &nemesis.FieldError{Field: "plan", Err: fmt.Errorf("it starts a command for each client; if you trust it, add to the entry: driver: %q", saved)}
		}
		d.Plan, d.MinRuns = planText(*d.plan, &d.CaseSpec), d.Runs
	}
	if d.workload.Driven && d.Options.Driver == "" {
		return fmt.Errorf("%s needs the command to start for each client: add 'driver: COMMAND' to the entry", d.Recipe)
	}
	if d.MinRuns = cmp.Or(d.MinRuns, d.Runs); d.MinRuns > d.Runs {
		return &nemesis.FieldError{Field: "min_runs", Err: fmt.Errorf("%d is more than the entry's %d seeds", d.MinRuns, d.Runs)}
	}
	return cmp.Or(nemesis.CheckOptions(d.Options), d.workload.Accepts(d.Options))
}

// planText returns a plan as the case runs it.
func planText(plan nemesis.Plan, c *history.CaseSpec) []byte {
	plan.Recipe, plan.Options.Driver, plan.Options.Require = c.Recipe, c.Options.Driver, c.Options.Require
	return plan.Text()
}

func (n node) positive() (int, error) {
	number, err := strconv.ParseInt(n.text, 10, 32)
	if err != nil || number < 1 {
		return 0, cmp.Or(n.want(scalar), n.errorf("%q is not a whole number of 1 or more", n.text))
	}
	return int(number), nil
}

// names returns the names in a list, or between commas, in lower case.
func (n node) names() (names []string, err error) {
	items, err := n.alternatives()
	for _, item := range items {
		text, wrong := item.words()
		for name := range strings.SplitSeq(text, ",") {
			names = append(names, strings.ToLower(strings.TrimSpace(name)))
		}
		err = cmp.Or(err, wrong)
	}
	return names, err
}

func (n node) expectations(check func(history.Property) error) (all []history.Expectation, err error) {
	names, err := n.names()
	for _, name := range names {
		for alternative := range strings.SplitSeq(name, " or ") {
			property, _, _ := strings.Cut(alternative, "/")
			err = cmp.Or(err, check(history.Property(property)))
		}
		all = append(all, history.Expectation(name))
	}
	return all, err
}
