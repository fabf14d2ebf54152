// Package nemesis makes plans and carries them out. A plan is plain data, a pure
// function of a seed and options, and means the same on every backend: its
// faults name roles and moments, such as "the holder" or "after its next
// create", rather than count on the luck of timing.
package nemesis

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/zkhavoc/zkhavoc/history"
)

// Plan is all that decides a run.
type Plan struct {
	Format int    `json:"zkhavoc"`
	Recipe string `json:"recipe"`
	// Seed drives the workload and the simulator.
	Seed    uint64          `json:"seed"`
	Options history.Options `json:"options"`
	// Sequence, if not 0, presets the recipe's sequence counter. Only the
	// simulator can.
	Sequence int32   `json:"sequence,omitempty"`
	Faults   []Fault `json:"faults,omitempty"`
}

// Clone returns a copy whose faults may be changed.
func (p Plan) Clone() Plan {
	p.Faults = slices.Clone(p.Faults)
	return p
}

// Check reports the first thing that is wrong with the plan.
func (p Plan) Check() error {
	if err := CheckOptions(p.Options); err != nil {
		return err
	}
	for i, f := range p.Faults {
		if err := f.check(p.Options); err != nil {
			return fmt.Errorf("fault %d: %w", i+1, err)
		}
	}
	return nil
}

// Text returns the plan as its file has it: JSON, with a fault on each line.
func (p Plan) Text() []byte {
	faults := p.Faults
	p.Format, p.Faults = history.Format, nil
	var b bytes.Buffer
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	_ = enc.Encode(p) // Every field encodes, and a buffer takes all.
	b.Truncate(b.Len() - len("\n}\n"))
	b.WriteString(",\n  \"faults\": [")
	enc.SetIndent("", "")
	for i, f := range faults {
		if i > 0 {
			b.WriteByte(',')
		}
		b.WriteString("\n    ")
		_ = enc.Encode(f)
		b.Truncate(b.Len() - 1)
	}
	b.WriteString("\n  ]\n}\n")
	return b.Bytes()
}

// Digest is a hash of what the plan says, however its file was laid out.
func (p Plan) Digest() string {
	sum := sha256.Sum256(p.Text())
	return hex.EncodeToString(sum[:8])
}

// FieldError says which field of a plan, or which flag, is wrong.
type FieldError struct {
	// Field is the name in a plan file, such as "session_timeout".
	Field string
	Err   error
}

func (e *FieldError) Error() string { return e.Field + ": " + e.Err.Error() }

func (e *FieldError) Unwrap() error { return e.Err }

func wrong(field, format string, args ...any) error {
	return &FieldError{field, fmt.Errorf(format, args...)}
}
