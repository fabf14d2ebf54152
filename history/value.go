package history

import (
	"encoding/json"
	"strconv"
	"strings"
)

// Value is an operation's argument or result as canonical JSON text: no white
// space, and object keys sorted. Equal values are therefore equal strings, and
// integers keep all their bits. The zero Value is null.
type Value string

// Null is the absent value.
const Null Value = ""

// Int returns n as a Value.
func Int(n int64) Value { return Value(strconv.FormatInt(n, 10)) }

// Text returns s as a Value.
func Text(s string) Value { return Value(appendString(make([]byte, 0, len(s)+2), s)) }

// List returns the items as one Value.
func List(items ...Value) Value {
	b := []byte{'['}
	for i, item := range items {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(b, item.String()...)
	}
	return Value(append(b, ']'))
}

// String returns the JSON text.
func (v Value) String() string {
	if v == Null {
		return "null"
	}
	return string(v)
}

// Int returns the integer that v is, if it is one.
func (v Value) Int() (int64, bool) {
	if v == Null {
		return 0, false
	}
	n, err := strconv.ParseInt(string(v), 10, 64)
	return n, err == nil
}

// Text returns the string that v is, if it is one.
func (v Value) Text() (string, bool) {
	if len(v) < 2 || v[0] != '"' {
		return "", false
	}
	if !strings.Contains(string(v), `\`) {
		return string(v[1 : len(v)-1]), true
	}
	var s string
	err := json.Unmarshal([]byte(v), &s)
	return s, err == nil
}

// List returns the items of v, if it is a list.
func (v Value) List() ([]Value, bool) {
	if len(v) < 2 || v[0] != '[' {
		return nil, false
	}
	items := make([]Value, 0, 2)
	start, depth, quoted := 1, 0, false
	for i := 1; i < len(v); i++ {
		switch c := v[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '[' || c == '{':
			depth++
		case depth > 0 && (c == ']' || c == '}'):
			depth--
		case depth == 0 && (c == ',' || c == ']') && i > start:
			item := v[start:i]
			if item == "null" {
				item = Null
			}
			items, start = append(items, item), i+1
		}
	}
	return items, true
}

// plain returns the string that v is, or else its JSON text.
func (v Value) plain() string {
	if s, ok := v.Text(); ok {
		return s
	}
	return string(v)
}

// Brief is String cut to a length that fits in a sentence.
func (v Value) Brief() string {
	const longest = 60
	if len(v) <= longest {
		return v.String()
	}
	return strings.ToValidUTF8(string(v[:longest]), "") + "…"
}
