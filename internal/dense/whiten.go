package dense

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/kernel"
)

// Whitening is Gram–Schmidt on columns known only through their Gram matrix.
type Whitening struct {
	// Factor is upper triangular, and X·Factor has orthonormal columns, but for the
	// dependent ones, which are zero.
	Factor Matrix64
	// Growth[j] is by how much column j magnifies errors in X, relative to the lengths
	// of X's columns; errors in the Gram matrix grow by its square. It is 1 for a column
	// orthogonal to those before it and +Inf for a dependent one.
	Growth []float64
}

// Whiten inverts the Cholesky factor of gram = XᵀX, after adding shift times its
// diagonal. A column counts as dependent when its growth would exceed maxGrowth.
// It costs n³ operations.
func Whiten(gram Matrix64, shift, maxGrowth float64) Whitening {
	n := gram.Rows
	const block = 24 // columns that are set against all the earlier blocks by two products
	// Row j of basis is column j of the factor.
	basis := New64(n, n)
	growth := make([]float64, n)
	overlaps, earlier := make([]float64, n), New64(n, block)
	for j := range n {
		lo := j - j%block
		if j == lo {
			hi, done := min(n, lo+block), basis.RowRange(0, lo).ColRange(0, lo)
			earlier = earlier.ColRange(0, hi-lo)
			Mul(earlier.RowRange(0, lo), done, gram.RowRange(lo, hi).ColRange(0, lo).Transposed())
			MulT(basis.RowRange(lo, hi).ColRange(0, lo), earlier.RowRange(0, lo), done)
		}
		row, against := basis.Row(j)[:j+1], gram.Row(j)
		row[j] = 1
		for i := range lo {
			overlaps[i], row[i] = earlier.At(i, j-lo), -row[i]
		}
		for i := lo; i < j; i++ {
			overlaps[i] = kernel.Dot(basis.Row(i)[:i+1], against)
			kernel.AddScaled(row, -overlaps[i], basis.Row(i)[:i+1])
		}
		length := math.Sqrt(against[j]*(1+shift) - kernel.Dot(overlaps[:j], overlaps))
		for i := range row {
			row[i] /= length
			growth[j] += row[i] * row[i] * gram.At(i, i)
		}
		growth[j] = math.Sqrt(growth[j])
		if !(growth[j] <= maxGrowth) {
			growth[j] = math.Inf(1)
			clear(row)
		}
	}
	return Whitening{Factor: basis.Transposed(), Growth: growth}
}

// Independent returns the factor without the dependent columns.
func (w Whitening) Independent() Matrix64 {
	columns, kept := w.Factor.Transposed(), 0
	for j, growth := range w.Growth {
		if !math.IsInf(growth, 1) {
			copy(columns.Row(kept), columns.Row(j))
			kept++
		}
	}
	return columns.RowRange(0, kept).Transposed()
}

// Orthonormal returns a basis of the span of some columns.
func Orthonormal(m Matrix) Matrix {
	const mostGrowth = 1e3 // beyond it a column is only the rounding of the others
	return Product(m, Convert[float32](Whiten(SymmetricGram(m, m), 0, mostGrowth).Independent()))
}
