package graph

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
)

// Links returns the vertices that x is listed with in a graph of pairs, and the raw
// weights, which are nil if all are 1. The caller must not change them.
func (g *Graph) Links(x int) (vertices []int32, weights []float32) {
	rows := g.hops[0].rows
	if rows.value != nil {
		weights = rows.value[rows.start[x]:rows.start[x+1]]
	}
	return rows.columns(x), weights
}

// Spreader returns a function that replaces a block X of 16 columns by Σ_{j<terms} PʲX,
// where P = D⁻¹W for a graph of pairs. Unlike repeated calls of Walk, it stays in the
// packed order between steps and reuses its panels, so its calls may not overlap.
func (g *Graph) Spreader(terms int) func(block dense.Matrix) {
	hop := g.packed().hops[0]
	source := hop.newPanel(kernel.Lanes)
	scratch := [2]*panel{hop.newPanel(kernel.Lanes), hop.newPanel(kernel.Lanes)}
	ones := slices.Repeat([]float32{1}, g.Size())
	return func(block dense.Matrix) {
		source.eachVertex(func(x int, row *kernel.Row) { *row = kernel.Row(block.Row(x)) })
		source.load(source.Panel, ones)
		sum := source
		for j := range terms - 1 { // Horner's rule: sum ← P·sum + X
			hop.run(scratch[j%2], source, sum, blend{gain: 1, own: 1})
			sum = scratch[j%2]
		}
		sum.eachVertex(func(x int, row *kernel.Row) { copy(block.Row(x), row[:]) })
	}
}
