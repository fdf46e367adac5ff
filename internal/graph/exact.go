package graph

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// exactChunk is one task's share of the rows of a float64 product.
const exactChunk = 2048

// Exact is Ā = D^-½ W D^-½ in float64, for blocks of one width. It shares no code with
// the float32 operator, so it can judge what that one computed.
type Exact struct {
	hops   []*hop
	root   []float64        // √w
	inputs []dense.Matrix64 // of each hop
}

// Exact returns the operator for blocks of at most this many columns.
func (g *Graph) Exact(width int) *Exact {
	e := &Exact{hops: g.hops, root: g.Roots()}
	for _, h := range g.hops {
		e.inputs = append(e.inputs, dense.New64(len(h.from.weight), width))
	}
	return e
}

// Roots returns √w.
func (g *Graph) Roots() []float64 {
	roots := make([]float64, g.Size())
	for x, w := range g.Weights() {
		roots[x] = math.Sqrt(w)
	}
	return roots
}

// Apply sets dst = Ā·src. The matrices may be the same.
func (e *Exact) Apply(dst, src dense.Matrix64) {
	scaleRows := func(dst, src dense.Matrix64, factor func(x int) float64) {
		parallel.For(src.Rows, exactChunk, func(lo, hi int) {
			for x := lo; x < hi; x++ {
				row, scale := dst.Row(x), factor(x)
				for j, value := range src.Row(x) {
					row[j] = scale * value
				}
			}
		})
	}
	in := e.inputs[0].ColRange(0, src.Cols)
	scaleRows(in, src, func(x int) float64 { return 1 / e.root[x] })
	if len(e.hops) == 2 {
		middle := e.inputs[1].ColRange(0, src.Cols)
		e.hops[0].average(middle, in)
		in = middle
	}
	e.hops[len(e.hops)-1].average(dst, in)
	scaleRows(dst, dst, func(x int) float64 { return e.root[x] })
}

// average applies the hop to functions on its from side.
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
