package equal

import "github.com/eigenpair/eigenpair/internal/dense"

// Repeats says which rows of a table are equal. Equal rows share one vertex of the graph.
type Repeats struct {
	Vertex   []int32 // of each row; vertices are numbered in order of first appearance
	FirstRow []int32 // of each vertex
}

// NewRepeats takes the vertex of each row.
func NewRepeats(vertex []int32) *Repeats {
	r := &Repeats{Vertex: vertex}
	for row, x := range vertex {
		if int(x) == len(r.FirstRow) {
			r.FirstRow = append(r.FirstRow, int32(row))
		}
	}
	return r
}

// FindRepeats finds the equal rows of a matrix.
func FindRepeats(rows dense.Matrix) *Repeats {
	vertex, _ := Number(Rows(rows))
	return NewRepeats(vertex)
}

// Count returns the number of rows that repeat an earlier one. A nil Repeats has none.
func (r *Repeats) Count() int {
	if r == nil {
		return 0
	}
	return len(r.Vertex) - len(r.FirstRow)
}

// Copies returns the number of rows at each vertex.
func (r *Repeats) Copies() []int32 {
	copies := make([]int32, len(r.FirstRow))
	for _, x := range r.Vertex {
		copies[x]++
	}
	return copies
}

// Distinct takes a row for each thing, and returns one for each vertex. Without repeats that is the same matrix.
func (r *Repeats) Distinct(rows dense.Matrix) dense.Matrix {
	if r.Count() == 0 {
		return rows
	}
	return rows.SelectRows(r.FirstRow)
}

// Expand is the inverse of Distinct.
func (r *Repeats) Expand(rows dense.Matrix) dense.Matrix {
	if r.Count() == 0 {
		return rows
	}
	return rows.SelectRows(r.Vertex)
}

// Divide divides the weight of each vertex among its rows.
func (r *Repeats) Divide(weights []float64) []float64 {
	if r.Count() == 0 {
		return weights
	}
	copies := r.Copies()
	divided := make([]float64, len(r.Vertex))
	for row, x := range r.Vertex {
		divided[row] = weights[x] / float64(copies[x])
	}
	return divided
}
