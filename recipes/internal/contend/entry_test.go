package contend

import (
	"slices"
	"testing"
)

func TestOrderGoesBySuffixAndPutsExhaustedNodesLast(t *testing.T) {
	want := []string{"write-z-0000000002", "_c_1f-lock-0000000010", "read-a-2147483646", "write-b--2147483640", "write-c-2147483647"}
	var got []string
	for _, e := range Order([]string{want[3], want[4], "notes", "n-000000001", "n+000000001", want[2], want[1], want[0]}) {
		if got = append(got, e.Name); e.Exhausted() != (len(got) > 3) {
			t.Errorf("%s: exhausted is %v", e.Name, e.Exhausted())
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestAnotherLibrarysNodeBlocksAReader(t *testing.T) {
	names := []string{"_c_1f-lock-0000000000", "read-a-0000000001", "read-b-0000000002", "write-c-0000000003"}
	for i, want := range []string{"", names[0], names[0], names[2]} {
		if e, _ := Parse(names[i]); e.blocker(names).Name != want {
			t.Errorf("%s waits for %q, want %q", e.Name, e.blocker(names).Name, want)
		}
	}
}
