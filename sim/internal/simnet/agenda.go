package simnet

import "time"

type target interface{ fire() }

type event struct {
	at     time.Duration
	serial uint64
	target target
}

func (e *event) before(other *event) bool {
	return e.at < other.at || e.at == other.at && e.serial < other.serial
}

// agenda is a binary heap of events; those of one instant keep the order in
// which they were added. Package container/heap would allocate for each.
type agenda struct {
	heap   []event
	serial uint64
}

func (a *agenda) next() time.Duration {
	if len(a.heap) == 0 {
		return never
	}
	return a.heap[0].at
}

func (a *agenda) add(at time.Duration, t target) {
	a.serial++
	e := event{at, a.serial, t}
	a.heap = append(a.heap, e)
	i := len(a.heap) - 1
	for ; i > 0 && e.before(&a.heap[(i-1)/2]); i = (i - 1) / 2 {
		a.heap[i] = a.heap[(i-1)/2]
	}
	a.heap[i] = e
}

func (a *agenda) take() event {
	h, n := a.heap, len(a.heap)-1
	first, last := h[0], h[n]
	i := 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && h[child+1].before(&h[child]) {
			child++
		}
		if !h[child].before(&last) {
			break
		}
		h[i], i = h[child], child
	}
	h[i], h[n] = last, event{}
	a.heap = h[:n]
	return first
}
