package lock

import (
	"fmt"
	"time"

	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// checkSales audits the ticket seller, and sums up what it did.
func (r *run) checkSales(f *checker.Findings) {
	f.Sales = &history.Sales{}
	sold, stock := map[history.Value]int{}, -1
	var lastSale, blocked time.Duration
	for i := range r.h.Events {
		e := &r.h.Events[i]
		if e.Is(history.Harness, history.FactStock) {
			stock = i
		}
		if !sells(e) {
			continue
		}
		f.Sales.Acked++
		lastSale, blocked = e.Time, max(blocked, e.Time-lastSale)
		if first, twice := sold[e.Value]; twice {
			f.Sales.Lost++
			f.Violate(r.h, history.NoLostUpdate, "sold-twice", func() string {
				return checker.Sentence(fmt.Sprintf("%s sold ticket %s at %s, and %s sold it again at %s",
					checker.Who(&r.h.Events[first]), e.Value, r.when(first), checker.Who(e), r.when(i)))
			}, append(r.lastCall(e.Client, i), first, i)...)
		}
		sold[e.Value] = i
	}
	if stock < 0 {
		f.Doubt(history.NoLostUpdate, "the history stops before the final stock was counted")
	} else if count, _ := r.h.Events[stock].Value.Int(); int(count) < f.Sales.Acked {
		if f.Sales.Lost == 0 {
			f.Violate(r.h, history.NoLostUpdate, "stock-short", func() string {
				return fmt.Sprintf("%d sales were acknowledged, but the stock reflects only %d.", f.Sales.Acked, count)
			}, stock)
		}
		f.Sales.Lost = max(f.Sales.Lost, f.Sales.Acked-int(count))
	}
	if len(r.h.Events) > 0 {
		f.Sales.BlockedS = max(blocked, r.h.Events[len(r.h.Events)-1].Time-lastSale).Seconds()
	}
	for i := range r.holds {
		f.Sales.AcquireS += (r.h.Events[r.holds[i].Grant].Time - r.h.Events[r.holds[i].Invoke].Time).Seconds() / float64(len(r.holds))
	}
}

func sells(e *history.Event) bool { return e.Type == history.OK && e.F == history.OpSell }
