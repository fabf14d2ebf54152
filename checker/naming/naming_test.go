package naming_test

import (
	"testing"

	"github.com/zkhavoc/zkhavoc/checker/internal/tale"
	"github.com/zkhavoc/zkhavoc/checker/naming"
)

const (
	firstJoins = `wire session client=1 session=1; wire session client=2 session=2
		1 join "h1" key=g/a zxid=5 session=1; observer create "ephemeral" path=/r/g/a session=1 zxid=5;`
	secondJoins = `;2 join "h2" key=g/a zxid=9; observer create "ephemeral" path=/r/g/a session=2 zxid=9; harness end`
)

func TestOneOwner(t *testing.T) {
	const secondDeletes, removed = `;observer delete path=/r/g/a session=2 zxid=7`, "one-owner/removed-another"
	tale.Run(t, naming.OneOwner("/r"), []tale.Case{
		{Name: "after the first has left", Steps: firstJoins + `1 leave key=g/a zxid=6; observer delete path=/r/g/a session=1 zxid=6` + secondJoins},
		{Name: "after its session has ended", Steps: firstJoins + `observer session-end session=1 zxid=6` + secondJoins},
		{Name: "the second is refused", Steps: firstJoins + `2 join! "h2" key=g/a zxid=6; harness end`},
		{Name: "refused after the first has left", Steps: firstJoins + `1 leave key=g/a zxid=6; observer delete path=/r/g/a session=1 zxid=6
			2 join! "h2" key=g/a zxid=5; harness end`, Want: "one-owner/refused-a-free-name"},
		{Name: "both are told yes", Steps: firstJoins + `2 join "h2" key=g/a zxid=6; harness end`, Want: "one-owner/not-the-owner"},
		{Name: "on a node that had gone", Steps: firstJoins + `observer session-end session=1 zxid=6; 1 join "h1" key=g/a zxid=8; harness end`, Want: "one-owner/not-the-owner"},
		{Name: "the second takes it by force", Steps: firstJoins + secondDeletes + secondJoins, Want: removed},
		{Name: "the group is deleted", Steps: firstJoins + `2 delete-group key=g zxid=8` + secondDeletes + secondJoins},
		{Name: "by a call that never returns", Steps: firstJoins + `2 delete-group? key=g` + secondDeletes + `; harness end`},
		{Name: "in a later session", Steps: firstJoins + `2 delete-group? key=g; wire session client=2 session=3; 2 delete-group= key=g zxid=8
			observer delete path=/r/g/a session=3 zxid=7; harness end`},
		{Name: "another group is deleted", Steps: firstJoins + `2 delete-group key=other zxid=8` + secondDeletes + secondJoins, Want: removed},
		{Name: "the deletion was over", Steps: firstJoins + `2 delete-group key=g zxid=6` + secondDeletes + secondJoins, Want: removed},
		{Name: "the observer missed some", Steps: firstJoins + `observer gap` + secondJoins, Want: tale.Doubt},
		{Name: "the run was cut short", Steps: firstJoins, Want: tale.Doubt},
	}...)
	tale.Explains(t, naming.OneOwner("/r"), firstJoins+`2 join "h2" key=g/a zxid=6; harness end`,
		"At 5.00 s client 2 was told that it had joined as g/a, but it had no such node at any time during the call. The name had been client 1's since 4.00 s.")
}

func TestListed(t *testing.T) {
	finally := func(members string) string {
		return `; harness heal 30000000000; harness truth ` + members + `; harness settled at=60`
	}
	const listed, missing, ghost = `{"g/a":"h1"}`, "convergence/not-listed", "convergence/still-listed"
	tale.Run(t, naming.Listed, []tale.Case{
		{Name: "joined and listed", Steps: firstJoins + finally(listed)},
		{Name: "left and gone", Steps: firstJoins + `1 leave~ key=g/a` + finally(`{}`)},
		{Name: "evicted", Steps: firstJoins + `2 delete-group key=g` + finally(`{}`)},
		{Name: "joined but missing", Steps: firstJoins + finally(`{}`), Want: missing},
		{Name: "at another address", Steps: firstJoins + finally(`{"g/a":"h9"}`), Want: missing + " " + ghost},
		{Name: "left but listed", Steps: firstJoins + `1 leave key=g/a` + finally(listed), Want: ghost},
		{Name: "crashed but listed", Steps: firstJoins + `nemesis crash "start" client=1` + finally(listed), Want: ghost},
		{Name: "gave up but listed", Steps: `1 join~ "h1" key=g/a` + finally(listed), Want: ghost},
		{Name: "no final state", Steps: firstJoins, Want: tale.Doubt},
	}...)
	tale.Explains(t, naming.Listed, firstJoins+`nemesis crash "start" client=1; 1 join "h1" key=g/a session=3 zxid=7; observer session-end session=1 zxid=8`+finally(`{}`),
		"From 9.00 s to 60.00 s, with no fault in force, ZooKeeper held {}. It lacks g/a, which client 1 was told at 6.00 s that it had joined as, and never left."+
			" The node there at the time belonged to an earlier session, and went when that ended at 7.00 s.")
}
