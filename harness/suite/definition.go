// Package suite runs suites: matrices of recipes, faults, backends and options,
// each cell with what is expected of it.
//
// A suite's folder has a journal with a line for each run, and all else is
// computed from that. So a suite that was killed can be resumed, and shards can be
// merged into the very result that one machine would have had. Memory does not
// grow with the number of runs. A run that was not made, or that reached no
// verdict, never counts towards a pass.
package suite

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/suggest"
	"github.com/zkhavoc/zkhavoc/workloads"
)

// Schema is the JSON Schema of a suite's file.
//
//go:embed suite.schema.json
var Schema string

//go:embed builtin
var builtin embed.FS

// Builtin returns the names of the suites that ship with zkhavoc.
func Builtin() []string { return []string{"smoke", "nightly"} }

// maxCases bounds a suite's matrix.
const maxCases = 2000

// Definition is a suite as its file gives it, with the matrix written out.
type Definition struct {
	Name, Description string
	// Source finds the suite again, from any working directory.
	Source string
	cells  []cell
}

// cell is a case whose seeds may have yet to roll.
type cell struct {
	history.CaseSpec
	roll bool
}

// Loader reads suites.
type Loader struct {
	Catalog workloads.Catalog
	// Backends are the names that a suite may use. The first is the default.
	Backends []string
}

// Load reads the built-in suite of that name, or else the file. An error names
// the file, the line and the cause.
func (l Loader) Load(source string) (*Definition, error) {
	if name := strings.ToLower(source); slices.Contains(Builtin(), name) {
		return l.read(name, name+".yaml", func(file string) (fs.File, error) { return builtin.Open(path.Join("builtin", file)) })
	}
	if _, err := os.Stat(source); errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(source, `./\`) {
		return nil, fmt.Errorf("there is no such file, and %w", suggest.Unknown("suite", source, Builtin()))
	}
	absolute, err := filepath.Abs(source)
	if err != nil {
		return nil, err
	}
	return l.read(absolute, source, func(file string) (fs.File, error) { return os.Open(file) })
}

// reader reads one suite, and the plans that it names.
type reader struct {
	Loader
	file string
	open func(file string) (fs.File, error)
}

func (l Loader) read(source, file string, open func(string) (fs.File, error)) (*Definition, error) {
	text, err := open(file)
	if err != nil {
		return nil, err
	}
	defer text.Close()
	d := &Definition{Name: strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)), Source: source}
	err = (&reader{l, file, open}).definition(text, d)
	if located, ok := errors.AsType[*lineError](err); ok {
		return nil, fmt.Errorf("%s:%d: %w", file, located.line, located.err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return d, nil
}

func suiteKeys() []string { return []string{"zkhavoc", "name", "description", "defaults", "entries"} }

func (r *reader) definition(text io.Reader, d *Definition) error {
	root, err := parseYAML(text)
	if err != nil {
		return err
	}
	// A later format may have keys that this one lacks, so its number comes first.
	for _, item := range root.items {
		if item.key != "zkhavoc" {
			continue
		}
		if format, err := item.positive(); err != nil {
			return err
		} else if err := history.CheckFormat("suite", format); err != nil {
			return item.errorf("%v", err)
		}
	}
	top, err := root.fields(suiteKeys())
	if err != nil {
		return err
	}
	if name, given := top["name"]; given {
		d.Name, err = name.words()
	}
	if description, given := top["description"]; given && err == nil {
		d.Description, err = description.words()
	}
	var defaults map[string]node
	if n, given := top["defaults"]; given && err == nil {
		defaults, err = n.fields(entryKeys())
	}
	entries := top["entries"]
	if err == nil && (entries.shape != list || len(entries.items) == 0) {
		err = &lineError{cmp.Or(entries.line, root.line), errors.New("entries: a suite needs a list of entries, each such as '- recipe: lock/fenced'")}
	}
	if err != nil {
		return err
	}
	for _, entry := range entries.items {
		cells, err := r.entry(entry, defaults, maxCases-len(d.cells))
		if err != nil {
			return err
		}
		d.cells = append(d.cells, cells...)
	}
	return nil
}

// words returns a scalar on one line.
func (n node) words() (string, error) {
	return strings.Join(strings.Fields(n.text), " "), n.want(scalar)
}

// HasDriver reports whether the suite starts commands of its own.
func (d *Definition) HasDriver() bool {
	return slices.ContainsFunc(d.cells, func(c cell) bool { return c.Options.Driver != "" })
}
