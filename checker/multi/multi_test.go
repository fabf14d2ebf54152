package multi_test

import (
	"testing"

	"github.com/zkhavoc/zkhavoc/checker/internal/tale"
	"github.com/zkhavoc/zkhavoc/checker/multi"
)

func TestCheck(t *testing.T) {
	const (
		none, both, half = ` [["a",0,""],["b",0,""]];`, ` [["a",1,"x"],["b",1,"x"]];`, ` [["a",1,"x"],["b",0,""]];`
		partial          = "all-or-nothing/partial"
	)
	tale.Run(t, multi.Check, []tale.Case{
		{Name: "all", Steps: `1 transact` + both + `2 snapshot` + both},
		{Name: "nothing", Steps: `1 transact!` + both + `2 snapshot` + none},
		{Name: "unknown, and late", Steps: `1 transact~` + both + `2 snapshot` + none + `2 snapshot` + both},
		{Name: "half overwritten since", Steps: `1 transact` + both + `1 transact [["b",2,"y"]]; 2 snapshot [["a",1,"x"],["b",2,"y"]]`},
		{Name: "a snapshot that began first", Steps: `2 snapshot?; 1 transact` + both + `2 snapshot=` + none + `2 snapshot` + both},
		{Name: "half of an unknown one", Steps: `1 transact~` + both + `2 snapshot` + half, Want: partial},
		{Name: "its other half went to a rival", Steps: `1 transact~` + both + `2 transact [["b",1,"y"]]; 2 snapshot [["a",1,"x"],["b",1,"y"]]`, Want: partial},
		{Name: "half of a refused one", Steps: `1 transact!` + both + `2 snapshot` + half, Want: "all-or-nothing/refused-but-applied"},
		{Name: "acknowledged and missing", Steps: `1 transact` + both + `2 snapshot` + none, Want: "all-or-nothing/lost"},
		{Name: "applied twice", Steps: `1 transact` + both + `2 snapshot [["a",2,"x"],["b",2,"x"]]`, Want: "all-or-nothing/never-written"},
		{Name: "no final snapshot", Steps: `2 snapshot` + none + `1 transact` + both, Want: tale.Doubt},
		{Name: "not cells", Steps: `1 transact [1]; 2 snapshot` + none, Want: tale.Doubt},
	}...)
}
