package suite

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/zkhavoc/zkhavoc/internal/suggest"
)

// The limits on a suite's file.
const (
	maxBytes   = 256 << 10
	maxNesting = 32
	// maxValues counts a value again each time that an alias repeats it.
	maxValues = 100_000
)

type shape string

const (
	scalar  shape = "a single value"
	list    shape = "a list"
	mapping shape = "keys with values"
)

// node is a YAML value that knows its line, with aliases and merges resolved.
// Scalars stay text, so that YAML's guesses at their types change nothing.
type node struct {
	shape shape
	line  int
	text  string
	// key is set in the items of a mapping.
	key   string
	items []node
	// weight counts the values in the node.
	weight int
}

// lineError is an error about one line of a suite's file.
type lineError struct {
	line int
	err  error
}

func (e *lineError) Error() string { return e.err.Error() }

func (n node) errorf(format string, args ...any) error {
	if n.key != "" {
		format, args = "%s: "+format, append([]any{n.key}, args...)
	}
	return &lineError{n.line, fmt.Errorf(format, args...)}
}

func (n node) want(s shape) error {
	switch {
	case n.shape == scalar && n.text == "":
		return n.errorf("the value is missing: give %s", s)
	case n.shape != s:
		return n.errorf("found %s, but expected %s", n.shape, s)
	}
	return nil
}

// alternatives returns the items of a list, or else the node alone.
func (n node) alternatives() ([]node, error) {
	if n.shape != list {
		return []node{n}, nil
	}
	if len(n.items) == 0 {
		return nil, n.errorf("the list is empty: give at least one value")
	}
	items := slices.Clone(n.items)
	for i := range items {
		items[i].key = n.key
	}
	return items, nil
}

// fields returns a mapping's values by key.
func (n node) fields(known []string) (map[string]node, error) {
	if err := n.want(mapping); err != nil {
		return nil, err
	}
	fields := map[string]node{}
	for _, item := range n.items {
		if !slices.Contains(known, item.key) {
			return nil, &lineError{item.line, suggest.Unknown("key", item.key, known)}
		}
		fields[item.key] = item
	}
	return fields, nil
}

func parseYAML(r io.Reader) (node, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	switch {
	case err != nil:
		return node{}, err
	case len(text) > maxBytes:
		return node{}, fmt.Errorf("a suite may have at most %d kB", maxBytes>>10)
	}
	for i, line := range bytes.Split(text, []byte("\n")) {
		if bytes.Contains(line, []byte(":\u00a0")) && !bytes.Contains(line, []byte(": ")) && !bytes.Contains(line, []byte("#")) {
			return node{}, &lineError{i + 1, errors.New("a no-break space follows the colon: type a plain one")}
		}
		if !utf8.Valid(line) {
			return node{}, &lineError{i + 1, errors.New("the line is not valid UTF-8: save the file in that encoding")}
		}
	}
	// The lexer counts a comment that ends in CRLF as two lines.
	tokens := lexer.Tokenize(strings.ReplaceAll(string(text), "\r\n", "\n"))
	if err := checkNesting(tokens); err != nil {
		return node{}, err
	}
	file, err := parser.Parse(tokens, 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok && syntax.GetToken() != nil {
		return node{}, &lineError{syntax.GetToken().Position.Line, fmt.Errorf("not valid YAML: %s", syntax.GetMessage())}
	} else if err != nil {
		return node{}, fmt.Errorf("not valid YAML: %w", err)
	}
	documents := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool { return d.Body == nil || d.Body.Type() == ast.DirectiveType })
	switch len(documents) {
	case 0:
		return node{}, &lineError{1, errors.New("the file is empty: a suite needs a list of entries")}
	case 1:
		return anchors{}.convert(documents[0].Body)
	}
	return node{}, &lineError{documents[1].Body.GetToken().Position.Line, errors.New("a second YAML document begins here: a file holds one suite")}
}

// checkNesting spares the parser, whose time and memory grow with the square of
// the depth. It counts open brackets, and the indentations that enclose a token.
func checkNesting(tokens token.Tokens) error {
	var brackets int
	var columns []int
	for _, t := range tokens {
		switch {
		case t.Type == token.SequenceStartType || t.Type == token.MappingStartType:
			brackets++
		case t.Type == token.SequenceEndType || t.Type == token.MappingEndType:
			brackets = max(0, brackets-1)
		case brackets == 0:
			enclosing, _ := slices.BinarySearch(columns, t.Position.Column)
			columns = append(columns[:enclosing], t.Position.Column)
		}
		if brackets+len(columns) > maxNesting {
			return &lineError{t.Position.Line, fmt.Errorf("values are nested more than %d deep", maxNesting)}
		}
	}
	return nil
}

// anchors are those whose values are complete, so an alias cannot make a cycle.
type anchors map[string]node

func (a anchors) convert(from ast.Node) (n node, err error) {
	n = node{shape: scalar, line: from.GetToken().Position.Line, weight: 1}
	switch from := from.(type) {
	case *ast.NullNode:
	case *ast.LiteralNode:
		n.text = strings.TrimSpace(from.Value.Value)
	case *ast.TagNode:
		return a.convert(from.Value)
	case *ast.AnchorNode:
		n, err = a.convert(from.Value)
		a[from.Name.GetToken().Value] = n
	case *ast.AliasNode:
		anchored, ok := a[from.Value.GetToken().Value]
		if !ok {
			return n, n.errorf("the alias %s comes before the end of its anchor, or has none", from)
		}
		return anchored, nil
	case *ast.SequenceNode:
		n.shape = list
		for _, value := range from.Values {
			item, err := a.convert(value)
			if err != nil {
				return n, err
			}
			n.items, n.weight = append(n.items, item), n.weight+item.weight
		}
	case *ast.MappingNode:
		n.shape = mapping
		err = a.convertPairs(&n, from.Values)
	default:
		n.text = strings.TrimSpace(from.GetToken().Value)
	}
	if err == nil {
		err = n.checkWeight()
	}
	return n, err
}

func (n node) checkWeight() error {
	if n.weight > maxValues {
		return n.errorf("with its aliases written out, this has more than %d values", maxValues)
	}
	return nil
}

func (a anchors) convertPairs(n *node, pairs []*ast.MappingValueNode) error {
	given := map[string]bool{}
	var merged []node
	for _, pair := range pairs {
		item, err := a.convert(pair.Value)
		if err != nil {
			return err
		}
		key := pair.Key.GetToken()
		item.key, item.line = strings.ReplaceAll(strings.ToLower(key.Value), "-", "_"), key.Position.Line
		n.weight += item.weight
		switch {
		case pair.Key.IsMergeKey():
			if merged, err = item.alternatives(); err != nil {
				return err
			}
		case given[item.key]:
			return item.errorf("the key is given twice")
		default:
			given[item.key], n.items = true, append(n.items, item)
		}
	}
	for _, source := range merged {
		if err := errors.Join(source.want(mapping), n.checkWeight()); err != nil {
			return err
		}
		for _, item := range source.items {
			if !given[item.key] {
				given[item.key], n.items = true, append(n.items, item)
			}
		}
	}
	return nil
}
