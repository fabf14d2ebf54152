package history

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
)

const firstWindow = 64 << 10

var (
	errCutOff   = errors.New("the file breaks off before its first event is complete")
	errUnclosed = errors.New("the event is never closed; look for a missing brace or quote")
	errTooLong  = fmt.Errorf("the event is longer than the limit of %d MiB, or lacks a closing brace or quote", MaxEventBytes>>20)
	errTooDeep  = fmt.Errorf("the event nests deeper than the limit of %d levels", MaxDepth)

	// recordTag is what Clojure prints before a record, as in #jepsen.history.Op{…}.
	recordTag = regexp.MustCompile(`^#[A-Za-z][\w.\-/]* ?\{`)
	// laterEvent finds a line that begins another event, or a second process.
	laterEvent = regexp.MustCompile(`(?is)[\r\n][ \t,]*(#\S+ ?)?\{|[:"]process[" ].*[:"]process[" ]`)
)

// source finds the events in a stream of JSON or EDN and keeps count of lines,
// which neither language's decoder does. It holds only a window of the stream.
type source struct {
	in io.Reader
	// rest is the part of window that has not been consumed.
	window, rest []byte
	filled       int64
	ended        bool
	line         int
	// closer is the bracket that will end the vector or list of events, if any.
	closer byte
	// begun is set by the first event or bracket, and closed by the last bracket.
	begun, closed bool
}

// offset is the number of bytes consumed.
func (s *source) offset() int64 { return s.filled - int64(len(s.rest)) }

func (s *source) skip(n int) {
	s.line += bytes.Count(s.rest[:n], []byte{'\n'})
	s.rest = s.rest[n:]
}

// want makes rest at least n bytes long, unless the stream ends first.
func (s *source) want(n int) error {
	if len(s.rest) >= n || s.ended {
		return nil
	}
	if len(s.window) < n {
		s.window = make([]byte, max(n, firstWindow))
	}
	have := copy(s.window, s.rest)
	var err error
	for have < len(s.window) && err == nil {
		var got int
		got, err = s.in.Read(s.window[have:])
		have, s.filled = have+got, s.filled+int64(got)
	}
	s.rest = s.window[:have]
	if s.ended = errors.Is(err, io.EOF); s.ended {
		return nil
	}
	return err
}

// seek goes to the brace that opens the next event, or returns io.EOF.
func (s *source) seek() error {
	const lookahead = 1024
	for comment := false; ; s.rest = s.rest[1:] {
		if err := s.want(lookahead); err != nil {
			return err
		}
		if len(s.rest) == 0 {
			if s.closer != 0 && !s.closed {
				return errCutOff
			}
			return io.EOF
		}
		switch c := s.rest[0]; {
		case c == '\n':
			s.line++
			comment = false
		case c == '\r':
			comment = false
		case comment || c == ' ' || c == '\t' || c == ',':
		case c == ';':
			comment = true
		case s.closed:
			return errors.New("text after the bracket that ends the history; keep each history in a file of its own")
		case c == '{':
			s.begun = true
			return nil
		case c == '[' && !s.begun:
			s.begun, s.closer = true, ']'
		case c == '(' && !s.begun:
			s.begun, s.closer = true, ')'
		case c == s.closer && c != 0:
			s.closed = true
		default:
			tag := recordTag.Find(s.rest[:min(len(s.rest), lookahead)])
			if tag == nil {
				found, _, _ := bytes.Cut(s.rest[:min(len(s.rest), 24)], []byte{'\n'})
				return fmt.Errorf("found %q where an event should begin; events are JSON objects or EDN maps, in braces", found)
			}
			s.rest = s.rest[len(tag)-2:]
		}
	}
}

// frame returns the text of the event that rest begins with.
func (s *source) frame() ([]byte, error) {
	for {
		length, err := closingBrace(s.rest[:min(len(s.rest), MaxEventBytes)])
		switch {
		case err != nil || length > 0:
			return s.rest[:length], err
		case len(s.rest) >= MaxEventBytes:
			return nil, errTooLong
		case s.ended && laterEvent.Match(s.rest):
			// To call this a cut would drop the later events unchecked.
			return nil, errUnclosed
		case s.ended:
			return nil, errCutOff
		}
		if err := s.want(2 * len(s.rest)); err != nil {
			return nil, err
		}
	}
}

// closingBrace returns the length of the map that text begins with, or 0 if
// text ends first. Whether the brackets match is for the decoder to say.
func closingBrace(text []byte) (int, error) {
	depth, quoted, comment := 0, false, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case comment:
			comment = c != '\n'
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == ';':
			comment = true
		case c == '{' || c == '[' || c == '(':
			if depth++; depth > MaxDepth {
				return 0, errTooDeep
			}
		case c == '}' || c == ']' || c == ')':
			if depth--; depth == 0 {
				return i + 1, nil
			}
		}
	}
	return 0, nil
}
