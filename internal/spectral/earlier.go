package spectral

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/subspace"
)

const (
	// leastSpareVertices is the size of graph from which a solve takes long enough for spares to be worth keeping.
	leastSpareVertices = 10_000
	// spareZero is the code of 0.
	spareZero = 128
)

// Spares are the solver's rough columns beyond the k-th. Without them, a later solve would spend most of its
// time on finding them again. Entry j of vertex x is the function value (Codes[x·len(Values) + j] − 128)·Scales[x].
type Spares struct {
	Values []float64
	Codes  []uint8
	Scales []float32
}

// spares returns nil if there are none to keep.
func (s *Solution) spares(found *eigenpairs) *Spares {
	n, count := len(found.rows), found.Spares.Cols
	if count == 0 || n < leastSpareVertices || s.problem.Job.World() != nil || s.Rank() < len(s.Values) {
		return nil
	}
	kept := &Spares{Values: found.SpareValues, Codes: make([]uint8, n*count), Scales: make([]float32, n)}
	parallel.For(n, rowChunk, func(lo, hi int) {
		for x := lo; x < hi; x++ {
			row, largest := found.Spares.Row(int(found.rows[x])), math.Float32bits(1e-30)
			for _, value := range row { // without its sign, a float32 is ordered as its bits are
				largest = max(largest, math.Float32bits(value)&^(1<<31))
			}
			codes, factor := kept.Codes[x*count:][:len(row)], (spareZero-1)/math.Float32frombits(largest)
			for j, value := range row {
				codes[j] = uint8(value*factor + spareZero + 0.5)
			}
			kept.Scales[x] = found.toFunction[found.rows[x]] / factor
		}
	})
	return kept
}

// Earlier is the solution of a graph that has since changed.
type Earlier struct {
	Nodes *Nodes
	Spectrum
	Spares *Spares // may be nil
}

// start turns the earlier vectors into a start for the problem's operator, or returns nil if there are none.
// A new vertex keeps its noise, and the first products give it the mean of its neighbours.
func (p Problem) start(operator *graph.Operator) *subspace.Start {
	old := p.Earlier
	if old == nil || old.Rank() == 1 {
		return nil
	}
	start := &subspace.Start{Values: slices.Clone(old.NonZero()[1:])}
	factors := make([]float32, len(start.Values))
	for j, value := range start.Values {
		factors[j] = float32(1 / math.Sqrt(value))
	}
	if old.Spares != nil {
		start.Values = append(start.Values, old.Spares.Values...)
	}
	start.Fill = func(columns dense.Matrix) {
		positions := old.Nodes.Locate(p.Nodes)
		parallel.For(operator.Size(), rowChunk, func(lo, hi int) {
			for x := lo; x < hi; x++ {
				if position := positions[p.Nodes.FirstAt(x)]; position >= 0 {
					row := operator.Rows()[x]
					old.write(columns.Row(int(row)), int(position), 1/operator.InverseRoots()[row], factors)
				}
			}
		})
	}
	return start
}

// write turns a node's vector, and then its spares, into a row of eigenvectors. Root is that of its new weight.
func (e *Earlier) write(row []float32, position int, root float32, factors []float32) {
	own := min(len(row), len(factors))
	for j, value := range e.Nodes.Vectors.Row(position)[1 : 1+own] {
		row[j] = root * factors[j] * value
	}
	if row = row[own:]; len(row) > 0 {
		x := e.Nodes.VertexOf(position)
		scale := root * e.Spares.Scales[x]
		for j, code := range e.Spares.Codes[x*len(e.Spares.Values):][:len(row)] {
			row[j] = scale * float32(int(code)-spareZero)
		}
	}
}
