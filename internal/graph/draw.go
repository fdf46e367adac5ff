package graph

import (
	"math/rand/v2"
	"sort"
)

// Draw returns count independent pairs from W, teleport included.
func (g *Graph) Draw(rng *rand.Rand, count int) [][2]int32 {
	byWeight := map[*side]func() int{}
	for _, h := range g.hops {
		byWeight[h.from] = sampler(rng, h.from.weight)
	}
	pairs := make([][2]int32, count)
	for i := range pairs {
		x := byWeight[g.vertices()]()
		pairs[i][0] = int32(x)
		for back := len(g.hops) - 1; back >= 0; back-- {
			h := g.hops[back]
			// What the row's entries leave of x's weight is its teleport.
			left, next := rng.Float64()*h.to.weight[x]/h.unit, -1
			h.rows().each(x, func(c int, value float64) {
				if left -= value; left < 0 && next < 0 {
					next = c
				}
			})
			switch {
			case next >= 0:
				x = next
			case h.from.uniform:
				x = rng.IntN(len(h.from.weight))
			default:
				x = byWeight[h.from]()
			}
		}
		pairs[i][1] = int32(x)
	}
	return pairs
}

// sampler returns a function that draws an index with probability weight[index].
func sampler(rng *rand.Rand, weight []float64) func() int {
	below, total := make([]float64, len(weight)), 0.0
	for x, w := range weight {
		total += w
		below[x] = total
	}
	return func() int { return sort.SearchFloat64s(below, rng.Float64()*total) }
}
