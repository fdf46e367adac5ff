package graph

import (
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/subspace"
)

const (
	// deflated is the eigenvalue that the operator gives √w: below all true ones.
	deflated = -2
	// sharedCacheRows is the panel height from which the cores do better on one panel
	// together than on one each.
	sharedCacheRows = 1 << 16
	// unorderedEntries is the size of block up to which the rows are left in their order.
	unorderedEntries = 3 << 19
)

// Operator is Ā = D^-½ W D^-½ without its known eigenvector √w, with the rows in an
// order of its own. It computes on functions, as D⁻¹W, where a graph without weights
// needs no stored values, and scales by √w only on the way in and out.
type Operator struct {
	graph   *Graph
	packing *packing
}

// Operator returns the operator whose top eigenvectors are the embedding. The width is that of the block that
// will be solved for. A narrow one stays in cache in any order, and is solved before a better order would pay.
func (g *Graph) Operator(width int) *Operator {
	if g.dual == nil && g.Owners().Total()*width <= unorderedEntries {
		return &Operator{g, g.pack(0)}
	}
	return &Operator{g, g.packed()}
}

// Rows returns the row that holds each vertex.
func (o *Operator) Rows() []int32 { return o.packing.hops[0].from.place[:o.Size()] }

// Vertices returns the vertex that each of some rows holds.
func (o *Operator) Vertices(rows []int) []int {
	vertices := make([]int, len(rows))
	for i, row := range rows {
		vertices[i] = int(o.packing.hops[0].from.order[row])
	}
	return vertices
}

// Ghosts returns the number of other ranks' rows that this one reads.
func (o *Operator) Ghosts() (count int) {
	for _, h := range o.packing.hops {
		count += h.from.ghosts.Ghosts()
	}
	return count
}

// Sent returns the bytes that this rank sent in the last product with a panel.
func (o *Operator) Sent() int64 { return o.packing.sent }

// LightRows implements subspace.Weighted. An error in a unit eigenvector grows by 1/√w in the function,
// so these are the vertices with less than a thousandth of the mean weight.
func (o *Operator) LightRows() (rows []int, weights []float64) {
	limit := subspace.LightShare / float64(o.graph.Owners().Total())
	for x, w := range o.graph.Weights() {
		if w < limit {
			rows = append(rows, int(o.Rows()[x]))
			weights = append(weights, w)
		}
	}
	return rows, weights
}

// InverseRoots returns 1/√w by row, which turns an eigenvector into a function.
func (o *Operator) InverseRoots() []float32 { return o.packing.hops[0].from.inverseRoot }

// Size implements subspace.Operator.
func (o *Operator) Size() int { return o.graph.Size() }

// Bounds implements subspace.Operator.
func (o *Operator) Bounds() (lo, hi float64) { return o.graph.LowestEigenvalue(), 1 }

// SideBySide implements subspace.Operator.
func (o *Operator) SideBySide() bool {
	return o.graph.World() == nil && o.Size() < sharedCacheRows && len(o.packing.hops[0].to.order) < sharedCacheRows
}

// NewWorker implements subspace.Operator.
func (o *Operator) NewWorker(lanes int) subspace.Worker { return o.packing.newWalker(lanes) }

// Filter implements subspace.Worker. The walk keeps a function's mean, so subtracting
// the mean that each step would have keeps √w out of the result.
func (w *walker) Filter(x kernel.Panel, steps []subspace.Step) {
	vertices := w.current.layout
	w.current.load(x, vertices.inverseRoot)
	for _, s := range steps {
		b := blend{gain: s.Gain, own: s.Own, old: s.Old}
		for lane := range b.shift {
			b.shift[lane] = -(s.Gain+s.Own)*w.current.mean[lane] - s.Old*w.other.mean[lane]
		}
		w.step(b)
	}
	w.current.store(x, vertices.root)
}

// Apply implements subspace.Worker.
func (w *walker) Apply(x kernel.Panel) kernel.Panel {
	vertices := w.current.layout
	w.current.load(x, vertices.inverseRoot)
	b := blend{gain: 1}
	for lane, mean := range w.current.mean {
		b.shift[lane] = (deflated - 1) * mean
	}
	w.step(b)
	w.current.store(w.current.Panel, vertices.root)
	return w.current.Panel
}
