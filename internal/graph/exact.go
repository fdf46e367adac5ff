package graph

import (
	"math/rand/v2"
	"sort"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// exactChunk is one task's share of the rows of a float64 product.
const exactChunk = 2048

// Walk64 sets dst = D⁻¹W·src in float64: each column, a function on the vertices,
// becomes its mean over a vertex's positive pairs. It shares no code with the float32
// operator, so it can judge what that one computed.
func (g *Graph) Walk64(dst, src dense.Matrix64) {
	if g.dual != nil {
		middle := dense.New64(g.dual.Size(), src.Cols)
		g.hops[0].average(middle, src)
		src = middle
	}
	g.hops[len(g.hops)-1].average(dst, src)
}

// Across64 returns, for each vertex of the dual graph, the mean of src over its
// members or its groups, in float64.
func (g *Graph) Across64(src dense.Matrix64) dense.Matrix64 {
	dst := dense.New64(g.dual.Size(), src.Cols)
	g.hops[0].average(dst, src)
	return dst
}

func (h *hop) average(dst, src dense.Matrix64) {
	rows := h.rows()
	landed := parallel.Sum(src.Rows, exactChunk, src.Cols, func(lo, hi int, sums []float64) {
		for c := lo; c < hi; c++ {
			landing := h.from.landing(c)
			for j, value := range src.Row(c) {
				sums[j] += landing * value
			}
		}
	})
	parallel.For(dst.Rows, exactChunk, func(lo, hi int) {
		for r := lo; r < hi; r++ {
			sum := dst.Row(r)
			rows.sumRow(sum, r, src)
			jump, scale := h.teleport*h.to.landing(r), 1/h.to.weight[r]
			for j := range sum {
				sum[j] = (h.unit*sum[j] + jump*landed[j]) * scale
			}
		}
	})
}

// sumRow sets sum to row r of the product with src.
func (m *csr) sumRow(sum []float64, r int, src dense.Matrix64) {
	if src.Stride == 1 {
		total := 0.0
		m.each(r, func(c int, value float64) { total += value * src.Data[c] })
		sum[0] = total
		return
	}
	clear(sum)
	m.each(r, func(c int, value float64) { kernel.AddScaled(sum, value, src.Row(c)) })
}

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
