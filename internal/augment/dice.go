package augment

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/random"
)

// dice draws the members of a key in turn. Unlike a stream, it lives on the stack.
type dice struct {
	key   random.Key
	drawn uint64
}

func (d *dice) bits() uint64 {
	d.drawn++
	return uint64(d.key.At(d.drawn))
}

// uniform draws from [0, 1).
func (d *dice) uniform() float32 { return float32(int32(d.bits()>>40)) / (1 << 24) }

func (d *dice) between(lo, hi float32) float32 { return lo + (hi-lo)*d.uniform() }

// factor draws from 1 ± change.
func (d *dice) factor(change float32) float32 { return d.between(1-change, 1+change) }

func (d *dice) chance(p float32) bool { return p > 0 && d.uniform() < p }

func (d *dice) index(n int) int { return int(d.bits() % uint64(n)) }

// normal draws a standard Gaussian by the Box–Muller transform.
func (d *dice) normal() float32 {
	return float32(math.Sqrt(-2*math.Log(float64(1-d.uniform()))) * math.Cos(2*math.Pi*float64(d.uniform())))
}
