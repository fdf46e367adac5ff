package graph

import (
	"math/rand/v2"
	"sort"

	"github.com/eigenpair/eigenpair/internal/ranks"
)

// Draw returns count independent pairs from W, teleport included. Ranks all take the same
// draws from rng, and get the same pairs, numbered among all vertices.
func (g *Graph) Draw(rng *rand.Rand, count int) [][2]int32 {
	w := g.World()
	byWeight := map[*side]func() int{}
	numbers := map[*side][]int32{}
	for _, h := range g.hops {
		byWeight[h.from] = h.from.sampler(rng)
		numbers[h.from] = h.from.numbers()
	}
	pairs := make([][2]int32, count)
	for i := range pairs {
		x := byWeight[g.vertices()]()
		pairs[i][0] = int32(x)
		for back := len(g.hops) - 1; back >= 0; back-- {
			h := g.hops[back]
			// What the row's entries leave of x's weight is its teleport.
			draw := rng.Float64()
			owner := h.to.owners.Owner(x)
			next := -1
			if owner == w.Rank() {
				row := x - h.to.owners[owner]
				left := draw * h.to.weight[row] / h.unit
				h.rows.each(row, func(c int, value float64) {
					left -= value
					if left < 0 && next < 0 {
						next = int(numbers[h.from][c])
					}
				})
			}
			next = ranks.All(w, next)[owner]
			switch {
			case next >= 0:
				x = next
			case h.from.uniform:
				x = rng.IntN(h.from.owners.Total())
			default:
				x = byWeight[h.from]()
			}
		}
		pairs[i][1] = int32(x)
	}
	return pairs
}

// sampler returns a function that draws a vertex by its weight.
func (s *side) sampler(rng *rand.Rand) func() int {
	w := s.world
	below := make([]float64, len(s.weight)) // the cumulative weight, over all ranks
	total := []float64{0}
	ranks.InTurn(w, func() {
		for x, weight := range s.weight {
			total[0] += weight
			below[x] = total[0]
		}
	}, nil, total)
	return func() int { return ranks.Total(w, sort.SearchFloat64s(below, rng.Float64()*total[0])) }
}
