package graph

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

const (
	// exactChunk is the number of rows in one task of a float64 product.
	exactChunk = 512
	// Strip is the number of columns that such a product takes at once: a cache line.
	Strip = 8
)

// Exact is Ā = D^-½ W D^-½ in float64, as a product of hops D_to^-½·J·D_from^-½. It shares
// no arithmetic with the float32 operator, so it can judge what that one computed. It is
// not safe for concurrent use.
type Exact struct{ hops []*exactHop }

// An exactHop has its rows and columns community by community, which keeps most of a
// product's scattered reads in cache.
type exactHop struct {
	*hop
	sorted          *csr
	ghosts          *ranks.Halo // by column, after the own vertices
	row, column     []int32     // of each vertex
	before, after   []float64   // 1/√w, of the from and the to side
	scaled, product []float64   // scratch, by column and by row
}

// Exact returns the float64 operator.
func (g *Graph) Exact() *Exact {
	e, orders := &Exact{}, g.orders(g.usualPasses())
	places := make([][]int32, len(orders))
	for i, order := range orders {
		places[i] = make([]int32, len(order))
		for place, x := range order {
			places[i][x] = int32(place)
		}
	}
	for i, h := range g.hops {
		column := places[len(places)-1-i]
		ghosts, ghostColumns := h.from.halo.Permuted(column)
		e.hops = append(e.hops, &exactHop{
			hop:    h,
			sorted: h.rows.permuted(orders[i], withGhostPlaces(column, ghostColumns, len(column))),
			ghosts: ghosts,
			row:    places[i],
			column: column,
			before: h.from.roots(-1),
			after:  h.to.roots(-1),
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
		middle := dense.New64(len(first.row), src.Cols)
		first.apply(middle, src)
		src = middle
	}
	last.apply(dst, src)
}

// apply makes three passes: into the sorted order, the product, and back.
func (h *exactHop) apply(dst, src dense.Matrix64) {
	width := src.Cols
	if columns := src.Rows + h.ghosts.Ghosts(); len(h.scaled) < columns*width {
		h.scaled, h.product = dense.New64(columns, width).Data, dense.New64(dst.Rows, width).Data
	}
	landed := parallel.Sum(src.Rows, exactChunk, width, func(lo, hi int, sums []float64) {
		for j := range width {
			in, scaled := src.Data[j:], h.scaled[j:]
			total := 0.0
			for x := lo; x < hi; x++ {
				value := h.before[x] * in[x*src.Stride]
				scaled[int(h.column[x])*width] = value
				total += h.from.landing(x) * value
			}
			sums[j] = total
		}
	})
	ranks.Sum(h.from.world, landed)
	ranks.Fill(h.ghosts, h.scaled[src.Rows*width:], h.scaled, width)
	parallel.For(dst.Rows, exactChunk, func(lo, hi int) {
		for r := lo; r < hi; r++ {
			j := 0
			for ; j+Strip <= width; j += Strip {
				h.sorted.dotStrip(r, (*[Strip]float64)(h.product[r*width+j:]), h.scaled[j:], width)
			}
			for ; j < width; j++ {
				h.product[r*width+j] = h.sorted.dot(r, h.scaled[j:], width)
			}
		}
	})
	parallel.For(dst.Rows, exactChunk, func(lo, hi int) {
		for j, mean := range landed {
			// A loop that only fetches has more cache misses under way at once.
			var fetched [exactChunk]float64
			for i, r := range h.row[lo:hi] {
				fetched[i] = h.product[int(r)*width+j]
			}
			out, jump := dst.Data[j:], h.teleport*mean
			for x := lo; x < hi; x++ {
				out[x*dst.Stride] = h.after[x] * (h.unit*fetched[x-lo] + jump*h.to.landing(x))
			}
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

// dot returns the product of row r with a vector whose entries lie stride apart.
func (m *csr) dot(r int, vector []float64, stride int) (sum float64) {
	columns := m.columns(r)
	if m.value == nil {
		for _, c := range columns {
			sum += vector[int(c)*stride]
		}
		return sum
	}
	for i, value := range m.value[m.start[r]:][:len(columns)] {
		sum += float64(value) * vector[int(columns[i])*stride]
	}
	return sum
}

// dotStrip is dot for Strip vectors that lie side by side.
func (m *csr) dotStrip(r int, sums *[Strip]float64, vectors []float64, stride int) {
	var s0, s1, s2, s3, s4, s5, s6, s7 float64 // the compiler keeps no array in registers
	for i, c := range m.columns(r) {
		v, value := (*[Strip]float64)(vectors[int(c)*stride:]), 1.0
		if m.value != nil {
			value = float64(m.value[m.start[r]+i])
		}
		s0 += value * v[0]
		s1 += value * v[1]
		s2 += value * v[2]
		s3 += value * v[3]
		s4 += value * v[4]
		s5 += value * v[5]
		s6 += value * v[6]
		s7 += value * v[7]
	}
	*sums = [Strip]float64{s0, s1, s2, s3, s4, s5, s6, s7}
}
