package nemesis

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/zkhavoc/zkhavoc/history"
	"github.com/zkhavoc/zkhavoc/internal/suggest"
)

// maxPlanBytes is more than a generated plan of the longest duration takes.
const maxPlanBytes = 32 << 20

// ReadFile reads and checks a plan. Options that it leaves out get their
// defaults. An error names the file, the line and the cause. KnownRecipe, unless
// it is nil, judges the recipe's name.
func ReadFile(path string, knownRecipe func(name string) error) (Plan, error) {
	file, err := os.Open(path)
	if err != nil {
		return Plan{}, err
	}
	defer file.Close()
	return Read(file, path, knownRecipe)
}

// Read is ReadFile for a plan that is already open. Errors call it path.
func Read(file io.Reader, path string, knownRecipe func(name string) error) (Plan, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxPlanBytes+1))
	if err != nil {
		return Plan{}, err
	}
	if len(text) > maxPlanBytes {
		return Plan{}, fmt.Errorf("%s: a plan may have at most %d MB", path, maxPlanBytes>>20)
	}
	r := &reader{dec: json.NewDecoder(bytes.NewReader(text))}
	plan, err := r.plan(text, knownRecipe)
	if err != nil {
		return Plan{}, fmt.Errorf("%s:%d: %w", path, 1+bytes.Count(text[:r.blame], []byte("\n")), err)
	}
	return plan, nil
}

// reader walks a plan's JSON, to know where each field stands.
type reader struct {
	dec *json.Decoder
	// blame is the offset that an error is about.
	blame int64
}

// places has the offset of each field of an object, and under "" its own.
type places map[string]int64

func (r *reader) plan(text []byte, knownRecipe func(string) error) (Plan, error) {
	var head struct {
		Format int `json:"zkhavoc"`
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &head)); ok {
		r.blame = max(0, syntax.Offset-1)
		return Plan{}, fmt.Errorf("not valid JSON: %w", syntax)
	}
	if err := history.CheckFormat("plan", head.Format); err != nil {
		return Plan{}, err
	}
	plan := Plan{Options: WithDefaults(history.Options{})}
	var options places
	var faults []places
	top, err := object(r, &plan, map[string]func() error{
		"options": func() (err error) {
			options, err = object(r, &plan.Options, nil)
			return err
		},
		"faults": func() (err error) {
			plan.Faults, faults, err = r.faults()
			return err
		},
	})
	if err != nil {
		return plan, err
	}
	if _, given := options["max_outage"]; !given {
		plan.Options.MaxOutage = 0
		plan.Options.MaxOutage = WithDefaults(plan.Options).MaxOutage
	}
	if plan.Format = history.Format; plan.Recipe == "" {
		return plan, r.locate(top, wrong("recipe", `a plan needs this field, such as "recipe": "lock/fast"`))
	}
	if plan.Sequence < 0 {
		return plan, r.locate(top, wrong("sequence", "a counter cannot be negative"))
	}
	if knownRecipe != nil {
		if err := knownRecipe(plan.Recipe); err != nil {
			return plan, r.locate(top, &FieldError{"recipe", err})
		}
	}
	if err := CheckOptions(plan.Options); err != nil {
		return plan, r.locate(options, err)
	}
	for i, f := range plan.Faults {
		if _, given := faults[i]["at"]; !given {
			return plan, r.locate(faults[i], wrong("at", "every fault needs this field"))
		}
		if err := f.check(plan.Options); err != nil {
			return plan, r.locate(faults[i], err)
		}
	}
	return plan, nil
}

func (r *reader) locate(in places, err error) error {
	r.blame = in[""]
	if field, ok := errors.AsType[*FieldError](err); ok && in[field.Field] > 0 {
		r.blame = in[field.Field]
	}
	return err
}

func (r *reader) faults() (faults []Fault, at []places, err error) {
	if err := r.open('[', "a list of faults"); err != nil {
		return nil, nil, err
	}
	for r.dec.More() {
		var f Fault
		fields, err := object(r, &f, nil)
		if err != nil {
			return nil, nil, err
		}
		f.Kind, f.When = Kind(strings.ToLower(string(f.Kind))), strings.ToLower(f.When)
		f.Shape, f.Mode = strings.ToLower(f.Shape), strings.ToLower(f.Mode)
		faults, at = append(faults, f), append(at, fields)
	}
	_, err = r.dec.Token()
	return faults, at, err
}

func (r *reader) open(delim json.Delim, what string) error {
	token, err := r.dec.Token()
	if r.blame = r.dec.InputOffset(); err == nil && token != delim {
		return fmt.Errorf("expected %s here, beginning with %v", what, delim)
	}
	return err
}

// object reads a JSON object into the struct. Nested reads the fields it names.
func object[T any](r *reader, into *T, nested map[string]func() error) (places, error) {
	if err := r.open('{', "an object"); err != nil {
		return nil, err
	}
	fields := reflect.ValueOf(into).Elem()
	names := make([]string, fields.NumField())
	for i := range names {
		names[i], _, _ = strings.Cut(fields.Type().Field(i).Tag.Get("json"), ",")
	}
	at := places{"": r.blame}
	for r.dec.More() {
		key, _ := r.dec.Token() // The text is known to be valid.
		name := strings.ToLower(fmt.Sprint(key))
		r.blame = r.dec.InputOffset()
		i := slices.Index(names, name)
		if i < 0 {
			return nil, suggest.Unknown("field", name, names)
		}
		if _, twice := at[name]; twice {
			return nil, wrong(name, "the field is given twice")
		}
		at[name] = r.blame
		read := nested[name]
		if read == nil {
			read = func() error { return r.value(name, fields.Field(i)) }
		}
		if err := read(); err != nil {
			return nil, err
		}
	}
	_, err := r.dec.Token()
	return at, err
}

func (r *reader) value(name string, field reflect.Value) error {
	err := r.dec.Decode(field.Addr().Interface())
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		want := map[reflect.Kind]string{
			reflect.Int64: `a duration in quotes, such as "4s"`, reflect.String: "text in quotes",
			reflect.Bool: "true or false", reflect.Slice: "a list of names in quotes",
		}[field.Kind()]
		if want == "" {
			want = "a whole number that fits"
		}
		return wrong(name, "found %s, but expected %s", mismatch.Value, want)
	}
	if err != nil {
		return &FieldError{name, err}
	}
	return nil
}
