package register

import (
	"hash/maphash"
	"math/bits"

	"github.com/zkhavoc/zkhavoc/history"
)

// value stands for a history.Value of one register.
type value int32

const (
	initial  value = 0
	anything value = -1
)

// numbering gives values their numbers, in the order that they appear. With a
// million of them, a map would take ten times the memory of this table.
type numbering struct {
	values []history.Value
	// table is open-addressed, and holds a number plus one, or 0.
	table []value
	seed  maphash.Seed
}

// newNumbering returns a numbering with room for first, which is number 0, and
// for the values of so many operations. Each has at most two.
func newNumbering(first history.Value, operations int) *numbering {
	n := &numbering{
		values: make([]history.Value, 0, operations+1),
		table:  make([]value, 1<<bits.Len(uint(3*operations+1))),
		seed:   maphash.MakeSeed(),
	}
	n.of(first)
	return n
}

func (n *numbering) of(v history.Value) value {
	for hash := maphash.String(n.seed, string(v)); ; hash++ {
		place := &n.table[hash&uint64(len(n.table)-1)]
		if *place == 0 {
			n.values = append(n.values, v)
			*place = value(len(n.values))
		}
		if n.values[*place-1] == v {
			return *place - 1
		}
	}
}
