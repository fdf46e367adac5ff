package graph

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
)

// Walk sets dst = D⁻¹W·src: each column, a function on the vertices, becomes its mean
// over a vertex's positive pairs. The matrices may be the same. The cost grows with
// each 16 columns.
func (g *Graph) Walk(dst, src dense.Matrix) {
	g.eachPanel(dst, src, func(w *walker) *panel {
		w.step(blend{gain: 1})
		return w.current
	})
}

// Across returns, for each vertex of the dual graph, the mean of src over its members
// or its groups.
func (g *Graph) Across(src dense.Matrix) dense.Matrix {
	dst := dense.New(g.dual.Size(), src.Cols)
	g.eachPanel(dst, src, func(w *walker) *panel {
		w.hops[0].run(w.middle, w.middle, w.current, blend{gain: 1})
		return w.middle
	})
	return dst
}

// eachPanel maps src to dst, both in the order of the vertices, 16 columns at a time.
func (g *Graph) eachPanel(dst, src dense.Matrix, transform func(*walker) *panel) {
	w := g.packed().newWalker(kernel.Lanes)
	ones := slices.Repeat([]float32{1}, src.Rows)
	for first := 0; first < src.Cols; first += kernel.Lanes {
		end := min(src.Cols, first+kernel.Lanes)
		in := w.current
		in.eachVertex(func(x int, row *kernel.Row) {
			copied := copy(row[:], src.Row(x)[first:end])
			clear(row[copied:])
		})
		in.load(in.Panel, ones)
		transform(w).eachVertex(func(x int, row *kernel.Row) { copy(dst.Row(x)[first:end], row[:]) })
	}
}
