package augment

import (
	"math"
	"sync"

	"github.com/eigenpair/eigenpair/internal/random"
)

// A generator draws random numbers from a key's members in turn. Unlike a stream, it lives on the stack.
type generator struct {
	key   random.Key
	drawn uint64
}

func (g *generator) bits() uint64 {
	g.drawn++
	return uint64(g.key.At(g.drawn))
}

// uniform draws from [0, 1).
func (g *generator) uniform() float32 { return float32(int32(g.bits()>>40)) / (1 << 24) }

func (g *generator) between(lo, hi float32) float32 { return lo + (hi-lo)*g.uniform() }

// factor draws from 1 ± change.
func (g *generator) factor(change float32) float32 { return g.between(1-change, 1+change) }

func (g *generator) chance(p float32) bool { return p > 0 && g.uniform() < p }

func (g *generator) index(n int) int { return int(g.bits() >> 32 * uint64(n) >> 32) }

const levels = 1 << 12

// quantiles are the middles of equally likely intervals of a standard Gaussian. They end at ±3.67, and
// their variance is within 0.0004 of 1. Looking one up is ten times faster than Box–Muller.
var quantiles = sync.OnceValue(func() *[levels]float32 {
	var values [levels]float32
	for i := range values {
		values[i] = float32(math.Sqrt2 * math.Erfinv((2*float64(i)+1)/levels-1))
	}
	return &values
})
