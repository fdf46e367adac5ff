package spectral

import (
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// Align returns the R with orthonormal rows that minimises ‖source·R − target‖. It is U·Vᵀ, where
// sourceᵀ·target = U·Σ·Vᵀ (Procrustes). The narrower matrix is first widened by zeros. R changes no
// inner product, so it turns a minimiser into another.
func Align(source, target dense.Matrix) (dense.Matrix, error) {
	width := max(source.Cols, target.Cols)
	cross := dense.New64(width, width)
	cross.RowRange(0, source.Cols).ColRange(0, target.Cols).CopyFrom(dense.Gram(source, target))

	var svd mat.SVD
	if !svd.Factorize(mat.NewDense(width, width, cross.Data), mat.SVDFull) {
		return dense.Matrix{}, errors.New("the singular value decomposition for `Align` did not converge")
	}
	var u, v, rotation mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	rotation.Mul(&u, v.T())
	return dense.Convert[float32](dense.Wrap(source.Cols, width, rotation.RawMatrix().Data)), nil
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

// Shared returns the positions, in each, of the ids that both have.
func Shared(a, b *Nodes) (inA, inB []int32) {
	for i, j := range b.Locate(a) {
		if j >= 0 {
			inA = append(inA, int32(i))
			inB = append(inB, j)
		}
	}
	return inA, inB
}
