package simnet

import (
	"math/bits"
	"time"
)

// Dice is randomness without state. Each link and server has its own, and each
// throw depends on that and the time alone: never on who threw first.
type Dice uint64

// Fork returns independent Dice for each key. It is one round of SplitMix64.
func (d Dice) Fork(key uint64) Dice {
	x := uint64(d) + (key+1)*0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return Dice(x ^ x>>31)
}

// At returns the throw for an instant.
func (d Dice) At(t time.Duration) Dice { return d.Fork(uint64(t)) }

// Between reads a throw as an odd number of nanoseconds from lo to about hi.
func (d Dice) Between(lo, hi time.Duration) time.Duration {
	n, _ := bits.Mul64(uint64(d), uint64(hi-lo))
	return (lo + time.Duration(n)) | 1
}

// OneIn reads a throw as a chance, independently of Between.
func (d Dice) OneIn(n uint16) bool { return uint16(d)%n == 0 }

// hop reads a throw as the time that a message takes: mostly a tenth of a
// millisecond, sometimes a scheduler's delay, rarely a short collection.
func (d Dice) hop() time.Duration {
	switch {
	case d.OneIn(512):
		return d.Between(time.Millisecond, 12*time.Millisecond)
	case d.OneIn(16):
		return d.Between(150*time.Microsecond, time.Millisecond)
	default:
		return d.Between(30*time.Microsecond, 150*time.Microsecond)
	}
}
