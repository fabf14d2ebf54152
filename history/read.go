package history

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"io/fs"
	"math"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The limits of a history file. A file past one is refused.
const (
	// MaxEventBytes bounds one event, and so a line that holds one.
	MaxEventBytes = 1 << 20
	// MaxDepth bounds the nesting of lists and maps in an event, itself included.
	MaxDepth = 64
)

// LineError is a mistake in a history file.
type LineError struct {
	File string
	Line int
	Err  error
}

func (e *LineError) Error() string {
	if e.File == "" {
		return fmt.Sprintf("line %d: %v", e.Line, e.Err)
	}
	return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Err)
}

func (e *LineError) Unwrap() error { return e.Err }

// ReadFile reads the history in a file. See Read.
func ReadFile(path string) (*History, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return Read(file, path)
}

// Read reads a history whose events are JSON objects or EDN maps, one after the
// other or in one vector or list. It holds at least one event, and each
// completion in it follows its invocation. A file that breaks off is read up to
// the break, which CutOff then names. Any other flaw is a *LineError, in which
// the file is called name.
func Read(in io.Reader, name string) (*History, error) {
	text := transform.NewReader(bufio.NewReaderSize(in, firstWindow), unicode.BOMOverride(transform.Nop))
	r := &reader{source: source{in: text, line: 1}, size: sizeOf(in), texts: texts{seed: maphash.MakeSeed()}, open: map[Process]int{}}
	if err := r.readAll(); err != nil {
		return nil, &LineError{name, r.line, err}
	}
	// A copy, so that the reader's buffers can go.
	return new(r.history), nil
}

// sizeOf returns the length of in if it is a file, or else 0.
func sizeOf(in io.Reader) int64 {
	if file, ok := in.(fs.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return info.Size()
		}
	}
	return 0
}

type reader struct {
	source
	size    int64
	history History
	record  record
	texts   texts
	// open holds the index of each invocation that awaits its completion.
	open map[Process]int
}

func (r *reader) readAll() error {
	for {
		err := r.readOne()
		if err == nil {
			continue
		}
		switch {
		case errors.Is(err, errCutOff) && len(r.history.Events) > 0:
			r.history.CutOff = r.line
		case !errors.Is(err, io.EOF):
			return err
		case len(r.history.Events) == 0:
			r.line = 1
			return errors.New("the file holds no events; a history is one JSON object or EDN map for each invocation and completion")
		}
		return nil
	}
}

func (r *reader) readOne() error {
	if err := r.seek(); err != nil {
		return err
	}
	length := r.record.scanPlain(r.rest[:min(len(r.rest), MaxEventBytes)])
	if length > 0 {
		err := r.add()
		r.rest = r.rest[length:]
		return err
	}
	text, err := r.frame()
	if err != nil {
		return err
	}
	if err = r.record.decode(text); err != nil {
		return err
	}
	if r.record.fields[fieldFormat] != nil {
		err = r.setHeader(text)
	} else {
		err = r.add()
	}
	if err == nil {
		r.skip(len(text))
	}
	return err
}

func (r *reader) setHeader(text []byte) error {
	if r.history.Header != nil || len(r.history.Events) > 0 {
		return errors.New("a header in the middle of the file; keep each history in a file of its own")
	}
	format, ok := parseInt(r.record.fields[fieldFormat])
	if !ok || format < 1 {
		return fmt.Errorf(`the header's "zkhavoc" is %s, but must be a format version, such as %d`, Value(r.record.fields[fieldFormat]).Brief(), Format)
	}
	if err := CheckFormat("history", int(format)); err != nil {
		return err
	}
	r.history.Header = &Header{}
	if err := json.Unmarshal(text, r.history.Header); err != nil {
		return fmt.Errorf("bad header: %w", err)
	}
	return nil
}

// add appends the event that the record describes.
func (r *reader) add() error {
	e := r.grow()
	e.Line = int32(min(r.line, math.MaxInt32))
	if err := r.record.fill(e, &r.texts); err != nil {
		return err
	}
	if !e.Process.IsClient() {
		return nil
	}
	if e.Client == 0 && r.history.Header != nil && e.Process <= math.MaxInt32 {
		e.Client = int32(e.Process)
	}
	return r.pair(e)
}

// grow appends a blank event. Events are most of what checking keeps in memory,
// so rather than copy them again and again it makes room for the whole file, at
// the rate of bytes to events seen so far. Room that stays unused costs nothing.
func (r *reader) grow() *Event {
	const sample, mostAhead = 512, 1 << 23
	events := r.history.Events
	if n := len(events); n == cap(events) {
		ahead := 3 * float64(n)
		if n >= sample && r.size > r.offset() {
			ahead = 1.1 * float64(n) * float64(r.size-r.offset()) / float64(r.offset())
		}
		events = append(make([]Event, 0, n+int(min(ahead, mostAhead))+sample), events...)
	}
	r.history.Events = events[:len(events)+1]
	return &r.history.Events[len(events)]
}

// pair checks that the latest event continues what its process was doing.
func (r *reader) pair(e *Event) error {
	at, busy := r.open[e.Process]
	switch {
	case e.Type == Invoke && !busy:
		r.open[e.Process] = len(r.history.Events) - 1
		return nil
	case !busy:
		return fmt.Errorf("process %d completes %s, which it has not invoked; an event of type invoke must come first", e.Process, Text(e.F).Brief())
	}
	began := &r.history.Events[at]
	switch {
	case e.Type == Invoke:
		return fmt.Errorf("process %d invokes %s while its %s of line %d is under way; complete that first, with type info if its outcome is unknown",
			e.Process, Text(e.F).Brief(), Text(began.F).Brief(), began.Line)
	case e.F != began.F:
		return fmt.Errorf("process %d completes %s, but on line %d it invoked %s", e.Process, Text(e.F).Brief(), began.Line, Text(began.F).Brief())
	case e.Key != began.Key && e.Key != "":
		return fmt.Errorf("process %d completes an operation on key %s, but on line %d it invoked one on key %s",
			e.Process, Text(e.Key).Brief(), began.Line, Text(began.Key).Brief())
	}
	delete(r.open, e.Process)
	return nil
}
