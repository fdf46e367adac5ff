package spectral

import (
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// Overlap returns AᵀB, where A and B hold the vectors that two sets of nodes have for the same ids.
// It also returns the number of those ids.
func Overlap(a, b *Nodes) (_ dense.Matrix64, shared int) {
	var inA, inB []int32
	for i, j := range b.Locate(a) {
		if j >= 0 {
			inA, inB = append(inA, int32(i)), append(inB, j)
		}
	}
	return dense.SelectedGram(a.Vectors, inA, b.Vectors, inB), len(inA)
}

// Align takes sourceᵀ·target = U·Σ·Vᵀ. It returns the R with orthonormal rows that minimises ‖source·R − target‖,
// which is U·Vᵀ (Procrustes). The narrower matrix is first widened by zeros. R changes no inner product, so it
// turns a minimiser into another.
func Align(overlap dense.Matrix64) (dense.Matrix, error) {
	width := max(overlap.Rows, overlap.Cols)
	cross := dense.New64(width, width)
	cross.RowRange(0, overlap.Rows).ColRange(0, overlap.Cols).CopyFrom(overlap)

	var svd mat.SVD
	if !svd.Factorize(mat.NewDense(width, width, cross.Data), mat.SVDFull) {
		return dense.Matrix{}, errors.New("the singular value decomposition for `Align` did not converge")
	}
	var u, v, rotation mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	rotation.Mul(&u, v.T())
	return dense.Convert[float32](dense.Wrap(overlap.Rows, width, rotation.RawMatrix().Data)), nil
}

// Locate returns the position of each of the other nodes among these, or −1.
func (n *Nodes) Locate(other *Nodes) []int32 {
	positions := make([]int32, len(other.IDs))
	parallel.For(len(positions), rowChunk, func(lo, hi int) {
		next := lo // ids mostly keep their order, which spares a look-up
		for i := lo; i < hi; i++ {
			position, known := next, next < len(n.IDs) && n.IDs[next] == other.IDs[i]
			if !known {
				position, known = n.Find(other.IDs[i])
			}
			positions[i] = -1
			if known {
				positions[i], next = int32(position), position+1
			}
		}
	})
	return positions
}
