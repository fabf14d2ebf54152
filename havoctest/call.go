package havoctest

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/kballard/go-shellquote"
)

// call is one call of Run, known in a way that holds in a copy of the test binary.
type call struct {
	t *testing.T
	// number counts the test's calls, from 1.
	number int
}

// home is the package's folder, wherever a test has gone since.
var home, _ = os.Getwd()

// earlier has the stacks of the calls that each running test has made.
var earlier sync.Map

type stack [32]uintptr

func identify(t *testing.T) (call, error) {
	var here stack
	runtime.Callers(2, here[:])
	stored, known := earlier.Load(t)
	if !known {
		t.Cleanup(func() { earlier.Delete(t) })
	}
	stacks, _ := stored.([]stack)
	if slices.Contains(stacks, here) {
		// A worker might go through the loop in another order, and test another recipe.
		return call{}, errors.New("this test calls Run in a loop: give each round a subtest of its own, with t.Run")
	}
	earlier.Store(t, append(stacks, here))
	return call{t, len(stacks) + 1}, nil
}

func (c call) name() string {
	if c.number == 1 {
		return c.t.Name()
	}
	return c.t.Name() + "+" + strconv.Itoa(c.number)
}

// unsafe matches what may not be in a module's file names, or on some system.
var unsafe = regexp.MustCompile(`[^\pL0-9_+#=,-]`)

// dir is the usual folder of the call's saved plans.
func (c call) dir() string {
	parts := []string{home, "testdata", "zkhavoc"}
	for part := range strings.SplitSeq(c.name(), "/") {
		parts = append(parts, unsafe.ReplaceAllLiteralString(part, "_"))
	}
	return filepath.Join(parts...)
}

// pattern is the value of -run that selects this test alone.
func (c call) pattern() string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(c.t.Name()), "/", "$/^") + "$"
}

// command runs the test again from its package's folder, with a variable set.
func (c call) command(variable, value string) string {
	// Some shells read ^ as a wildcard, so the pattern is always quoted whole.
	command := variable + "=" + shellquote.Join(value) + " go test -count=1 -run '" + strings.ReplaceAll(c.pattern(), "'", `'\''`) + "'"
	if racing() {
		command += " -race"
	}
	return command
}

// brief returns a path as seen from the package's folder, if it lies within.
func brief(path string) string {
	if within, err := filepath.Rel(home, path); err == nil && filepath.IsLocal(within) {
		return within
	}
	return path
}
