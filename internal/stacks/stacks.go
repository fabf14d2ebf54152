// Package stacks finds, in the runtime's dumps of goroutines, the line that a
// user should look at.
package stacks

import (
	"strings"
)

// Site returns the file and line of the innermost frame of one goroutine's stack
// that is neither the standard library's nor the ZooKeeper client's.
func Site(stack string) string {
	lines := strings.Split(stack, "\n")
	first := "an unknown line"
	for i := len(lines) - 1; i > 0; i-- {
		if place, ok := place(lines[i]); ok {
			first = place
		}
	}
	for i := 1; i < len(lines); i++ {
		if place, ok := place(lines[i]); ok && !plumbing(lines[i-1], place) {
			return place
		}
	}
	return first
}

// PanicSite returns the Site of the panic in a stack that was taken while
// recovering from it, or printed by a process that died of it.
func PanicSite(dump string) string {
	if _, after, ok := strings.Cut(dump, "\ngoroutine "); ok && !strings.HasPrefix(dump, "goroutine ") {
		dump, _, _ = strings.Cut(after, "\n\n")
	}
	if i := strings.LastIndex(dump, "\npanic("); i >= 0 {
		dump = dump[i+1:]
	}
	return Site(dump)
}

func place(line string) (string, bool) {
	line, ok := strings.CutPrefix(line, "\t")
	line, _, _ = strings.Cut(line, " +0x")
	return line, ok && strings.Contains(line, ".go:")
}

// plumbing reports whether a frame is the standard library's, whose files lie
// under their import path in a folder named src, or the client library's.
func plumbing(function, place string) bool {
	function = strings.TrimPrefix(function, "created by ")
	for _, prefix := range []string{"panic(", "runtime.", "runtime/", "sync.", "sync/", "internal/", "testing.", "testing/", "time.", "context.", "github.com/go-zookeeper/zk."} {
		if strings.HasPrefix(function, prefix) {
			return true
		}
	}
	return strings.Contains(place, "/go/src/") && !strings.Contains(place, "/go/src/github.com/")
}
