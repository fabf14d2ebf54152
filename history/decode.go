package history

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"olympos.io/encoding/edn"
)

// decode sets the record from any JSON object or EDN map.
func (r *record) decode(text []byte) error {
	if !utf8.Valid(text) {
		return errors.New("the event is not valid UTF-8; save the file in that encoding")
	}
	var decoded any
	if bytes.HasPrefix(bytes.TrimSpace(text[1:]), []byte{'"'}) {
		if err := decodeJSON(text, &decoded); err != nil {
			return fmt.Errorf("bad JSON: %w", err)
		}
	} else if err := edn.Unmarshal(text, &decoded); err != nil {
		return fmt.Errorf("bad EDN, or JSON whose first name lacks double quotes: %w", err)
	}
	r.reset()
	members := membersOf(decoded)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if f := fieldNamed([]byte(strings.ToLower(name))); f != fieldUnknown {
			from := len(r.scratch)
			r.scratch = append(r.scratch, canonical(members[name]).String()...)
			r.set(f, from)
		}
	}
	return nil
}

func decodeJSON(text []byte, into *any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// ParseValue returns the Value that a JSON text stands for.
func ParseValue(text string) (Value, error) {
	var decoded any
	if !json.Valid([]byte(text)) || decodeJSON([]byte(text), &decoded) != nil {
		return Null, fmt.Errorf(`%q is not JSON; write a value such as 0, null or '"text"'`, text)
	}
	return canonical(decoded), nil
}

// membersOf returns a decoded map of either language by the names of its keys.
func membersOf(decoded any) map[string]any {
	members, ok := decoded.(map[string]any)
	if !ok {
		members = map[string]any{}
		ednMap, _ := decoded.(map[any]any)
		for key, member := range ednMap {
			members[canonical(key).plain()] = member
		}
	}
	return members
}

// canonical returns what either decoder produced as a Value. EDN's keywords and
// symbols become strings, its sets become sorted lists, and its tags are dropped.
func canonical(decoded any) Value {
	switch v := decoded.(type) {
	case nil:
		return Null
	case bool:
		return Value(strconv.FormatBool(v))
	case string:
		return Text(v)
	case edn.Keyword:
		return Text(string(v))
	case edn.Symbol:
		return Text(string(v))
	case rune:
		return Text(string(v))
	case int64:
		return Int(v)
	case big.Int:
		return number(v.String())
	case float64:
		return number(strconv.FormatFloat(v, 'f', -1, 64))
	case json.Number:
		return number(string(v))
	case edn.Tag:
		return canonical(v.Value)
	case *any: // A list or map that is a key.
		return canonical(*v)
	case []any:
		return List(canonicalItems(v)...)
	case map[any]bool:
		return List(slices.Sorted(slices.Values(canonicalItems(slices.Collect(maps.Keys(v)))))...)
	case map[string]any, map[any]any:
		return object(membersOf(v))
	}
	return Text(fmt.Sprint(decoded))
}

func canonicalItems(decoded []any) []Value {
	items := make([]Value, len(decoded))
	for i, item := range decoded {
		items[i] = canonical(item)
	}
	return items
}

// number drops the zeros that end a fraction, so that 2.0 equals 2.
func number(text string) Value {
	if strings.Contains(text, ".") && !strings.ContainsAny(text, "eE") {
		text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
	}
	if text == "-0" {
		return "0"
	}
	return Value(text)
}

func object(members map[string]any) Value {
	b := []byte{'{'}
	for i, name := range slices.Sorted(maps.Keys(members)) {
		if i > 0 {
			b = append(b, ',')
		}
		b = append(append(appendString(b, name), ':'), canonical(members[name]).String()...)
	}
	return Value(append(b, '}'))
}
