package checker

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/zkhavoc/zkhavoc/history"
)

// Account words the explanation of a violation, and remembers the operations
// that it mentions.
type Account struct {
	History *history.History
	events  []int
}

// Mention returns a phrase for the operation between two events, such as "read
// of 5 by client 2 (lines 7-9, 1.2034 s to 1.2051 s)", where what is "read of
// 5". Only its first mention says where it is.
func (a *Account) Mention(what string, invoke, ret int) string {
	began := &a.History.Events[invoke]
	phrase := what + " by " + Who(began)
	if slices.Contains(a.events, invoke) {
		return phrase
	}
	a.events = append(a.events, invoke)
	if ret == Never {
		return fmt.Sprintf("%s (%s, outcome unknown)", phrase, span(began, began, invoke, invoke))
	}
	a.events = append(a.events, ret)
	return fmt.Sprintf("%s (%s)", phrase, span(began, &a.History.Events[ret], invoke, ret))
}

// Violate notes a violation shown by the operations that explanation mentions.
func (a *Account) Violate(f *Findings, p history.Property, kind, explanation string) {
	f.Violate(a.History, p, kind, func() string {
		if len(a.events) > 0 && a.History.Events[a.events[0]].Key != "" {
			return fmt.Sprintf("Key %s: %s", history.Text(a.History.Events[a.events[0]].Key).Brief(), explanation)
		}
		return explanation
	}, a.events...)
}

// span places two events by what is known of them: lines, times, or else their numbers.
func span(from, to *history.Event, fromIndex, toIndex int) string {
	var parts []string
	switch {
	case from.Line > 0 && from.Line != to.Line:
		parts = append(parts, fmt.Sprintf("lines %d-%d", from.Line, to.Line))
	case from.Line > 0 && from == to:
		parts = append(parts, fmt.Sprintf("line %d", from.Line))
	case from.Line > 0 || to.Time == 0: // The whole file may be one line.
		parts = append(parts, fmt.Sprintf("events %d-%d", fromIndex+1, toIndex+1))
	}
	switch {
	case to.Time == 0:
	case from == to:
		parts = append(parts, "from "+instant(from.Time))
	default:
		parts = append(parts, instant(from.Time)+" to "+instant(to.Time))
	}
	return strings.Join(parts, ", ")
}

// instant is finer than Seconds, since single operations take a millisecond or less.
func instant(t time.Duration) string {
	if t < 10*time.Millisecond {
		return t.String()
	}
	return fmt.Sprintf("%.4f s", t.Seconds())
}

// Enumerate joins phrases as in "a, b and c".
func Enumerate(phrases []string) string {
	if len(phrases) < 2 {
		return strings.Join(phrases, "")
	}
	return strings.Join(phrases[:len(phrases)-1], ", ") + " and " + phrases[len(phrases)-1]
}
