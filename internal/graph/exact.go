package graph

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// exactChunk is one task's share of the rows of a float64 product.
const exactChunk = 2048

// Exact is Ā = D^-½ W D^-½ in float64, as a product of hops D_to^-½·J·D_from^-½. It shares
// no arithmetic with the float32 operator, so it can judge what that one computed. It is
// not safe for concurrent use.
type Exact struct{ hops []*exactHop }

// An exactHop has its rows and columns community by community, which keeps most of a
// product's scattered reads in cache.
type exactHop struct {
	*hop
	sorted        *csr
	order, place  []int32   // the vertex of each row; the column of each vertex
	before, after []float64 // 1/√w, of the from and the to side
	scaled        []float64 // the input, by column
}

// Exact returns the float64 operator.
func (g *Graph) Exact() *Exact {
	e, orders := &Exact{}, g.orders()
	for i, h := range g.hops {
		place := make([]int32, len(h.from.weight))
		for column, x := range orders[len(orders)-1-i] {
			place[x] = int32(column)
		}
		e.hops = append(e.hops, &exactHop{
			hop: h, sorted: h.rows().permuted(orders[i], place), order: orders[i], place: place,
			before: h.from.roots(-1), after: h.to.roots(-1),
		})
	}
	return e
}

// Roots returns √w.
func (g *Graph) Roots() []float64 { return g.vertices().roots(1) }

// roots returns √w to the power of 1 or −1.
func (s *side) roots(power float64) []float64 {
	roots := make([]float64, len(s.weight))
	for x, w := range s.weight {
		roots[x] = math.Pow(w, power/2)
	}
	return roots
}

// Apply sets dst = Ā·src. The matrices may be the same.
func (e *Exact) Apply(dst, src dense.Matrix64) {
	first, last := e.hops[0], e.hops[len(e.hops)-1]
	if first != last {
		middle := dense.New64(len(first.order), src.Cols)
		first.apply(middle, src)
		src = middle
	}
	last.apply(dst, src)
}

// apply has a path of its own for a single vector, since Lanczos takes hundreds.
func (h *exactHop) apply(dst, src dense.Matrix64) {
	if len(h.scaled) < src.Rows*src.Cols {
		h.scaled = dense.New64(src.Rows, src.Cols).Data
	}
	scaled, single := dense.Wrap(src.Rows, src.Cols, h.scaled), src.Cols == 1
	landed := parallel.Sum(src.Rows, exactChunk, src.Cols, func(lo, hi int, sums []float64) {
		if single {
			total := 0.0
			for x := lo; x < hi; x++ {
				value := h.before[x] * src.Data[x*src.Stride]
				scaled.Data[h.place[x]], total = value, total+h.from.landing(x)*value
			}
			sums[0] = total
			return
		}
		for x := lo; x < hi; x++ {
			row := scaled.Row(int(h.place[x]))
			for j, value := range src.Row(x) {
				row[j] = h.before[x] * value
			}
			kernel.AddScaled(sums, h.from.landing(x), row)
		}
	})
	parallel.For(dst.Rows, exactChunk, func(lo, hi int) {
		sum := make([]float64, src.Cols)
		for r := lo; r < hi; r++ {
			x := int(h.order[r])
			jump, unit := h.after[x]*h.teleport*h.to.landing(x), h.after[x]*h.unit
			if single {
				dst.Data[x*dst.Stride] = jump*landed[0] + unit*h.sorted.dot(r, scaled.Data)
				continue
			}
			for j, mean := range landed {
				sum[j] = jump * mean
			}
			h.sorted.each(r, func(c int, value float64) { kernel.AddScaled(sum, unit*value, scaled.Row(c)) })
			copy(dst.Row(x), sum)
		}
	})
}

// permuted returns the matrix whose row r is row order[r], with column c moved to place[c].
func (m *csr) permuted(order, place []int32) *csr {
	p := &csr{start: make([]int, len(order)+1), column: dense.Allocate[int32](len(m.column))}
	if m.value != nil {
		p.value = dense.Allocate[float32](len(m.value))
	}
	for r, x := range order {
		p.start[r+1] = p.start[r] + m.length(int(x))
	}
	parallel.For(len(order), exactChunk, func(lo, hi int) {
		for r := lo; r < hi; r++ {
			x := int(order[r])
			for i, c := range m.columns(x) {
				p.column[p.start[r]+i] = place[c]
			}
			if m.value != nil {
				copy(p.value[p.start[r]:], m.value[m.start[x]:m.start[x+1]])
			}
		}
	})
	return p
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
