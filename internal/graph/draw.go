package graph

import (
	"math/rand/v2"
	"sort"

	"github.com/eigenpair/eigenpair/internal/ranks"
)

// Draw returns count independent pairs from W, teleport included. Ranks all take the same
// draws from rng, and get the same pairs, numbered among all vertices.
func (g *Graph) Draw(rng *rand.Rand, count int) [][2]int32 {
	w, byWeight, numbers := g.World(), map[*side]func() int{}, map[*side][]int32{}
	for _, h := range g.hops {
		byWeight[h.from], numbers[h.from] = h.from.sampler(rng), h.from.numbers()
	}
	pairs := make([][2]int32, count)
	for i := range pairs {
		x := byWeight[g.vertices()]()
		pairs[i][0] = int32(x)
		for back := len(g.hops) - 1; back >= 0; back-- {
			h := g.hops[back]
			// What the row's entries leave of x's weight is its teleport.
			draw, next, owner := rng.Float64(), -1, h.to.owners.Owner(x)
			if row := x - h.to.owners[owner]; owner == w.Rank() {
				left := draw * h.to.weight[row] / h.unit
				h.rows().each(row, func(c int, value float64) {
					if left -= value; left < 0 && next < 0 {
						next = int(numbers[h.from][c])
					}
				})
			}
			switch next = ranks.All(w, next)[owner]; {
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
	w, below, total := s.world, make([]float64, len(s.weight)), []float64{0}
	ranks.InTurn(w, func() {
		for x, weight := range s.weight {
			total[0] += weight
			below[x] = total[0]
		}
	}, nil, total)
	return func() int { return ranks.Total(w, sort.SearchFloat64s(below, rng.Float64()*total[0])) }
}
