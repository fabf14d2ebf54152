package lock

import (
	"github.com/zkhavoc/zkhavoc/checker"
	"github.com/zkhavoc/zkhavoc/history"
)

// checkTokens decides token order, for the grants that bear a token.
func (r *run) checkTokens(f *checker.Findings) {
	type grant struct {
		token int64
		hold  *hold
	}
	type lock struct {
		// records are the grants that raised the highest token, in order.
		records   []grant
		exclusive map[int64]*hold
	}
	locks := map[string]*lock{}
	for i := range r.holds {
		h := &r.holds[i]
		e := &r.h.Events[h.Grant]
		token, ok := e.Value.Int()
		if !ok || h.downgrade {
			continue
		}
		l := locks[e.Key]
		if l == nil {
			l = &lock{exclusive: map[int64]*hold{}}
			locks[e.Key] = l
		}
		// Going back through the records is quick: in a sound history the first
		// one looked at is lower already.
		for at := len(l.records) - 1; at >= 0 && l.records[at].token >= token; at-- {
			if earlier := l.records[at].hold; earlier.Grant < h.Invoke {
				f.Violate(r.h, history.TokenOrder, "not-rising", func() string {
					return checker.Sentence(r.tellGrant(earlier), r.tellGrant(h)+", though it asked only afterwards, at "+r.when(h.Invoke))
				}, earlier.Grant, h.Invoke, h.Grant)
				break
			}
		}
		if len(l.records) == 0 || token > l.records[len(l.records)-1].token {
			l.records = append(l.records, grant{token, h})
		}
		if earlier := l.exclusive[token]; earlier != nil && !h.Shared {
			f.Violate(r.h, history.TokenOrder, "given-twice", func() string {
				return checker.Sentence(r.tellGrant(earlier), r.tellGrant(h)+" as well")
			}, earlier.Grant, h.Grant)
		} else if !h.Shared {
			l.exclusive[token] = h
		}
	}
	if len(locks) == 0 {
		f.Doubt(history.TokenOrder, "no grant came with a token")
	}
}
