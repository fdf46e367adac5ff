package augment

import (
	"math"
	"sync"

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

func (d *dice) index(n int) int { return int(d.bits() >> 32 * uint64(n) >> 32) }

const levels = 1 << 12

// quantiles are the middles of equal shares of a standard Gaussian. They end at ±3.67, and
// their variance is within 0.0004 of 1. Looking one up is ten times faster than Box–Muller.
var quantiles = sync.OnceValue(func() *[levels]float32 {
	var values [levels]float32
	for i := range values {
		values[i] = float32(math.Sqrt2 * math.Erfinv((2*float64(i)+1)/levels-1))
	}
	return &values
})
