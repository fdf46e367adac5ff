package graph

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// Links returns the vertices that x is listed with in a graph of pairs, and the raw
// weights, which are nil if all are 1. The caller must not change them.
func (g *Graph) Links(x int) (vertices []int32, weights []float32) {
	rows := g.hops[0].rows()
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
	source, scratch := hop.newPanel(), [2]*panel{hop.newPanel(), hop.newPanel()}
	ones := slices.Repeat([]float32{1}, g.Size())
	eachRow := func(block dense.Matrix, p *panel, visit func(outer, inner *kernel.Row)) {
		parallel.For(block.Rows, chunkEntries, func(lo, hi int) {
			for x := lo; x < hi; x++ {
				visit((*kernel.Row)(block.Row(x)), p.Row(int(p.layout.place[x])))
			}
		})
	}
	return func(block dense.Matrix) {
		eachRow(block, source, func(outer, inner *kernel.Row) { *inner = *outer })
		source.load(source.Panel, ones)
		sum := source
		for j := range terms - 1 { // Horner's rule: sum ← P·sum + X
			hop.run(scratch[j%2], source, sum, blend{gain: 1, own: 1})
			sum = scratch[j%2]
		}
		eachRow(block, sum, func(outer, inner *kernel.Row) { *outer = *inner })
	}
}
