package history

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

type field int

const (
	fieldUnknown field = iota
	fieldProcess
	fieldType
	fieldF
	fieldKey
	fieldValue
	fieldTime
	fieldVersion
	fieldClient
	fieldOnServers
	fieldSession
	fieldZxid
	fieldPath
	fieldError
	fieldNote
	fieldFormat
)

func fieldNamed(name []byte) field {
	switch string(name) {
	case "process":
		return fieldProcess
	case "type":
		return fieldType
	case "f":
		return fieldF
	case "key":
		return fieldKey
	case "value":
		return fieldValue
	case "time":
		return fieldTime
	case "version":
		return fieldVersion
	case "client":
		return fieldClient
	case "on_servers":
		return fieldOnServers
	case "session":
		return fieldSession
	case "zxid":
		return fieldZxid
	case "path":
		return fieldPath
	case "error":
		return fieldError
	case "note":
		return fieldNote
	case "zkhavoc":
		return fieldFormat
	}
	return fieldUnknown
}

// record is one map of a file, whatever its syntax.
type record struct {
	// fields holds canonical JSON, or nil for what is absent or null.
	fields [fieldFormat + 1][]byte
	// scratch is the memory behind fields, which the next record uses again.
	scratch []byte
}

func (r *record) reset() { *r = record{scratch: r.scratch[:0]} }

// set gives a field what scratch has gained since it was from bytes long.
func (r *record) set(f field, from int) {
	if r.fields[f] = r.scratch[from:]; string(r.fields[f]) == "null" {
		r.fields[f] = nil
	}
}

// fill sets e from the record.
func (r *record) fill(e *Event, texts *texts) (err error) {
	if e.Process, err = r.process(); err != nil {
		return err
	}
	if e.Type, err = r.eventType(); err != nil {
		return err
	}
	if e.F = texts.plain(r.fields[fieldF]); e.F == "" && e.Process.IsClient() {
		return misfit("f", r.fields[fieldF], "the name of an operation, such as read")
	}
	e.Key, e.Path = texts.plain(r.fields[fieldKey]), texts.plain(r.fields[fieldPath])
	if e.Note = texts.plain(r.fields[fieldError]); e.Note == "" {
		e.Note = texts.plain(r.fields[fieldNote])
	}
	e.Value = Value(texts.of(r.fields[fieldValue]))
	e.OnServers = string(r.fields[fieldOnServers]) == "true"
	return r.fillNumbers(e)
}

func (r *record) fillNumbers(e *Event) error {
	nanoseconds, ok := parseInt(r.fields[fieldTime])
	if e.Time = time.Duration(nanoseconds); !ok {
		return misfit("time", r.fields[fieldTime], "a whole number of nanoseconds")
	}
	e.HasVersion = r.fields[fieldVersion] != nil
	if e.Version, ok = parseInt(r.fields[fieldVersion]); !ok {
		return misfit("version", r.fields[fieldVersion], "a 64-bit integer")
	}
	if e.Session, ok = parseInt(r.fields[fieldSession]); !ok {
		return misfit("session", r.fields[fieldSession], "a 64-bit integer")
	}
	// Other tools use these two names in their own ways, and no model reads them.
	if client, _ := parseInt(r.fields[fieldClient]); client > 0 && client <= math.MaxInt32 {
		e.Client = int32(client)
	}
	e.Zxid, _ = parseInt(r.fields[fieldZxid])
	return nil
}

func (r *record) process() (Process, error) {
	text := r.fields[fieldProcess]
	if n, ok := parseInt(text); ok && text != nil && n >= 0 {
		return Process(n), nil
	}
	if i := slices.Index(processNames[:], strings.ToLower(strings.Trim(string(text), `"`))); i >= 0 {
		return Nemesis - Process(i), nil
	}
	return 0, misfit("process", text, "a number from 0 up, or nemesis")
}

func (r *record) eventType() (Type, error) {
	if text := r.fields[fieldType]; len(text) > 2 && text[0] == '"' {
		for t := range Info + 1 {
			if name := t.String(); len(name) == len(text)-2 && bytes.EqualFold(text[1:len(text)-1], []byte(name)) {
				return t, nil
			}
		}
	}
	return 0, misfit("type", r.fields[fieldType], "invoke, ok, fail or info")
}

func misfit(name string, text []byte, want string) error {
	if text == nil {
		return fmt.Errorf("the event has no %q, which must be %s", name, want)
	}
	return fmt.Errorf("%q is %s, but must be %s", name, Value(text).Brief(), want)
}

// parseInt returns the integer in a field. An absent one counts as 0.
func parseInt(text []byte) (int64, bool) {
	if text == nil {
		return 0, true
	}
	n, err := strconv.ParseInt(string(text), 10, 64)
	if err != nil {
		return 0, false
	}
	return n, true
}

// texts remembers recent strings, so that events share the ones that they repeat.
type texts struct {
	seed   maphash.Seed
	recent [512]string
}

func (t *texts) of(text []byte) string {
	if len(text) == 0 {
		return ""
	}
	known := &t.recent[maphash.Bytes(t.seed, text)%uint64(len(t.recent))]
	if *known != string(text) {
		*known = string(text)
	}
	return *known
}

// plain returns the contents of a JSON string, and the JSON of anything else.
func (t *texts) plain(text []byte) string { return Value(t.of(text)).plain() }
