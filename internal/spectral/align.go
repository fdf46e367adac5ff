package spectral

import (
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/eigenpair/eigenpair/internal/dense"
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

// Shared returns the positions, in each, of the ids that both have.
func Shared(a, b *Nodes) (inA, inB []int32) {
	for i, id := range a.IDs {
		if j, known := b.Find(id); known {
			inA = append(inA, int32(i))
			inB = append(inB, int32(j))
		}
	}
	return inA, inB
}
