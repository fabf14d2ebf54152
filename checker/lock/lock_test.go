package lock

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

const (
	twoHolders = "mutual-exclusion/two-holders"
	twoLive    = "live-exclusion/two-live-holders"
	notLinear  = "linearizable/granted-while-held"
	notAtHead  = "ownership/not-at-head"
	overtaking = "fifo/overtaking"
)

func TestTakingTurnsBreaksNothing(t *testing.T) {
	f := newStory().take(1).queue(2).sell(1, 1).release(1).grant(2).sell(2, 2).release(2).breaks(t)
	if f.Sales.Acked != 2 || f.Sales.Lost != 0 || f.Sales.Overlaps != 0 {
		t.Errorf("%+v", f.Sales)
	}
}

func TestAHolderPausedPastItsSessionBreaksOnlyWhatNoLeaseCanKeep(t *testing.T) {
	f := newStory().take(1).fault(1, "pause", "client 1 was paused").queue(2).expire(1).grant(2).sell(2, 1).release(2).
		sell(1, 1).op(1, history.Invoke, history.OpRelease, "").op(1, history.Info, history.OpRelease, "").
		breaks(t, twoHolders, "no-lost-update/sold-twice")
	const want = "Client 1 took the lock at 0.05 s with token 1; client 1 was paused at 0.06 s; client 1's session ended at 0.09 s; " +
		"client 2 took the lock at 0.10 s with token 2; client 1 went on holding it until 0.18 s; both sold ticket 1."
	if !slices.ContainsFunc(f.Violations, func(v history.Violation) bool { return v.Explanation == want }) || f.Sales.Lost != 1 || f.Sales.Overlaps != 1 {
		t.Errorf("%+v %+v", f.Violations, f.Sales)
	}
}

func TestAGrantPastALiveHolderIsABug(t *testing.T) {
	newStory().take(1).take(2).release(1).release(2).breaks(t, twoHolders, twoLive, notLinear, notAtHead, overtaking)
}

func TestAnExpiryAfterTheSecondGrantExcusesNothing(t *testing.T) {
	newStory().take(1).take(2).expire(1).release(2).breaks(t, twoHolders, twoLive, notLinear, notAtHead, overtaking)
}

func TestOvertakingAWaiterBreaksFIFOWithoutAnOverlap(t *testing.T) {
	newStory().queue(1).take(2).release(2).grant(1).release(1).breaks(t, notAtHead, overtaking)
}

func TestAGrantThatWasGoodWhenSentMayArriveLate(t *testing.T) {
	newStory().queue(1).queue(2).expire(1).grant(2).grant(1).release(2).breaks(t, twoHolders)
}

func TestAGrantTakenInANewSessionWithoutANodeIsABug(t *testing.T) {
	newStory().queue(1).queue(2).expire(1).grant(2).connect(1).list(1).grant(1).release(2).
		breaks(t, twoHolders, "live-exclusion/holder-without-node", notLinear)
}

func TestAGrantWithNoNodeAtAllBreaksOwnership(t *testing.T) {
	s := newStory().take(1).release(1).ask(1)
	s.tokens[1] = 99
	s.grant(1).breaks(t, "ownership/no-node")
}

func TestRemovingALiveHoldersNodeBreaksOwnership(t *testing.T) {
	newStory().take(1).ask(2).remove(2, 1).op(2, history.Fail, history.OpAcquire, "").breaks(t, "ownership/node-removed")
}

func TestAStableHolderIsLiveAgainOnceItHasClaimedItsNode(t *testing.T) {
	expired := func() *story { return newStory().takeStable(1).queue(2).expire(1).connect(1) }
	broken := func(s *story) *story { return s.remove(2, 1).grant(2).release(2) }
	broken(expired()).breaks(t, twoHolders)
	broken(expired().touch(2, 1)).breaks(t, twoHolders)
	broken(expired().claim(2)).breaks(t, twoHolders)
	broken(expired().claim(1).expire(1)).breaks(t, twoHolders)
	broken(expired().claim(1)).breaks(t, twoHolders, twoLive, notLinear, "ownership/node-removed")
	broken(expired().claim(1).expire(1).connect(1).claim(1)).breaks(t, twoHolders, twoLive, notLinear, "ownership/node-removed")
}

func TestACrashEndsAHoldButNotItsLease(t *testing.T) {
	newStory().take(1).queue(2).fault(1, history.FaultCrash, "").expire(1).grant(2).release(2).breaks(t)
	newStory().take(1).queue(2).fault(1, history.FaultCrash, "").grant(2).release(2).expire(1).breaks(t, notLinear, notAtHead, overtaking)
}

func TestAWaiterThatCrashesGoesWithItsSession(t *testing.T) {
	newStory().take(1).queue(2).queue(3).fault(2, history.FaultCrash, "").release(1).expire(2).grant(3).release(3).breaks(t)
}

func TestANoticeOfDeletionIsGroundEnoughForAGrant(t *testing.T) {
	s := newStory().take(1).queue(2)
	seen := s.zxid
	s.op(1, history.Invoke, history.OpRelease, "").remove(1, 1)
	s.add(history.Event{Process: history.Wire, F: history.FactNotice, Client: 2, Path: s.nodes[1], Zxid: seen}).grant(2)
	s.h.Events[len(s.h.Events)-1].Zxid = seen
	s.op(1, history.OK, history.OpRelease, "").release(2).breaks(t)
}

func TestReadersShareButWaitForWriters(t *testing.T) {
	newStory().take(3).release(3).queueToRead(1).grantRead(1).queueToRead(2).grantRead(2).breaks(t)
	newStory().take(3).release(3).queueToRead(1).grantRead(1).queue(3).queueToRead(2).grantRead(2).breaks(t, notAtHead, overtaking)
	newStory().queueToRead(1).grantRead(1).take(2).breaks(t, twoHolders, twoLive, notAtHead, overtaking)
}

func TestADowngradeMayPassAWriterButMustKeepItOut(t *testing.T) {
	downgrade := func() (*story, string) {
		s := newStory().take(1).queue(2)
		write := s.nodes[1]
		return s.queueToRead(1).grantRead(1), write
	}
	s, _ := downgrade()
	s.breaks(t)
	s, write := downgrade()
	s.nodes[1] = write
	s.release(1).grant(2).breaks(t, twoHolders, twoLive)
}

func TestTokensMustRiseAndDiffer(t *testing.T) {
	s := newStory().take(1).release(1).take(1).release(1).queue(2)
	s.tokens[2] = 2
	s.grant(2).release(2).breaks(t, "token-order/not-rising")

	s = newStory().queue(1).queue(2).grant(1).release(1)
	s.tokens[2] = s.tokens[1]
	s.grant(2).release(2).breaks(t, "token-order/given-twice")
}

func TestANodeThatNobodyAnswersForIsAnOrphan(t *testing.T) {
	const orphan = "no-orphans/orphan"
	newStory().take(1).queue(2).breaks(t)
	newStory().take(1).release(1).queue(1).create(1).breaks(t, orphan)
	newStory().take(1).release(1).queue(2).op(2, history.Fail, history.OpAcquire, "").breaks(t, orphan)
	newStory().take(1).fault(1, history.FaultCrash, "").connect(1).ask(1).breaks(t, orphan)
}

func TestAStockThatFallsShortIsALostUpdate(t *testing.T) {
	s := newStory().take(1).sell(1, 1).sell(1, 2).release(1)
	s.stock = 1
	s.breaks(t, "no-lost-update/stock-short")
}

func TestWhatCannotBeSeenIsDoubtedAndNeverBlamed(t *testing.T) {
	gap := newStory().take(1).release(1).add(history.Event{Process: history.Observer, F: history.FactGap}).ask(2)
	gap.tokens[2] = 9
	cut := newStory().take(1).release(1).ask(2)
	cut.zxid++
	cut.tokens[2] = cut.zxid
	nodeless := newStory().ask(1).grant(1)
	for doubted, s := range map[history.Property]*story{
		history.LiveExclusion: gap.grant(2).finish(), history.NoOrphans: cut.grant(2), history.Ownership: nodeless.finish(),
	} {
		f, broken := check(&s.h)
		if len(broken) > 0 || !slices.ContainsFunc(f.Doubts, func(d checker.Doubt) bool { return d.Property == doubted }) {
			t.Errorf("%s: broken %v, doubts %v", doubted, broken, f.Doubts)
		}
	}
}

func TestViewDrawsTheGrants(t *testing.T) {
	s := newStory().take(1).take(2).finish()
	var page strings.Builder
	if err := (Checker{}).View(&page, &s.h, nil); err != nil || !strings.Contains(page.String(), "held by client 1, token 1") {
		t.Errorf("%v, in a page of %d bytes", err, page.Len())
	}
}

func BenchmarkCheck(b *testing.B) {
	for _, turns := range []int{10_000, 100_000} {
		s := newStory().queue(1).queue(2).queue(3)
		for i := range turns {
			s.grant(1+i%3).sell(1+i%3, int64(i+1)).release(1 + i%3).queue(1 + i%3)
		}
		s.finish()
		b.Run(strconv.Itoa(turns), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, broken := check(&s.h); len(broken) > 0 {
					b.Fatal(broken)
				}
			}
		})
	}
}
