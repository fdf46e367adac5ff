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
// the float32 operator, so it can judge what that one computed. It is a product of
// normalised hops D_to^-½·J·D_from^-½.
type Exact struct {
	hops         []*hop
	inverseRoots map[*side][]float64 // 1/√w
	inputs       []dense.Matrix64    // of each hop
}

// Exact returns the operator for blocks of at most this many columns.
func (g *Graph) Exact(width int) *Exact {
	e := &Exact{hops: g.hops, inverseRoots: map[*side][]float64{}}
	for _, h := range g.hops {
		inverse := make([]float64, len(h.from.weight))
		for x, w := range h.from.weight {
			inverse[x] = 1 / math.Sqrt(w)
		}
		e.inverseRoots[h.from], e.inputs = inverse, append(e.inputs, dense.New64(len(inverse), width))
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
	for i, h := range e.hops {
		out := dst
		if i+1 < len(e.hops) {
			out = e.inputs[i+1].ColRange(0, src.Cols)
		}
		e.hop(h, out, src, e.inputs[i].ColRange(0, src.Cols))
		src = out
	}
}

// hop sets dst = D_to^-½·J·D_from^-½·src, by way of scaled, which may be src.
func (e *Exact) hop(h *hop, dst, src, scaled dense.Matrix64) {
	rows, before, after := h.rows(), e.inverseRoots[h.from], e.inverseRoots[h.to]
	single := scaled.Stride == 1 // Lanczos takes hundreds of these
	landed := parallel.Sum(src.Rows, exactChunk, src.Cols, func(lo, hi int, sums []float64) {
		if single {
			total := 0.0
			for c := lo; c < hi; c++ {
				scaled.Data[c] = before[c] * src.Data[c*src.Stride]
				total += h.from.landing(c) * scaled.Data[c]
			}
			sums[0] = total
			return
		}
		for c := lo; c < hi; c++ {
			row := scaled.Row(c)
			for j, value := range src.Row(c) {
				row[j] = before[c] * value
			}
			kernel.AddScaled(sums, h.from.landing(c), row)
		}
	})
	parallel.For(dst.Rows, exactChunk, func(lo, hi int) {
		for r := lo; r < hi; r++ {
			jump, unit := after[r]*h.teleport*h.to.landing(r), after[r]*h.unit
			if single {
				dst.Data[r*dst.Stride] = jump*landed[0] + unit*rows.dot(r, scaled.Data)
				continue
			}
			sum := dst.Row(r)
			for j, mean := range landed {
				sum[j] = jump * mean
			}
			rows.each(r, func(c int, value float64) { kernel.AddScaled(sum, unit*value, scaled.Row(c)) })
		}
	})
}

// dot returns the product of row r with a vector.
func (m *csr) dot(r int, vector []float64) (sum float64) {
	columns := m.columns(r)
	if m.value == nil {
		for _, c := range columns {
			sum += vector[c]
		}
		return sum
	}
	for i, value := range m.value[m.start[r]:][:len(columns)] {
		sum += float64(value) * vector[columns[i]]
	}
	return sum
}
