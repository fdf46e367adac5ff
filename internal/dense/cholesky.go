package dense

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// SolvePositive returns the X for which A·X = B, where A is symmetric and positive definite. An unknown whose pivot
// is lost to rounding is 0. It costs n³/3 + 2n²·columns operations, nearly all in products of panels.
func SolvePositive(a, b Matrix64) Matrix64 {
	const panel = 8 // rows, and a whole number of vectors
	n := a.Rows
	split := parallel.Chunks(n, panel) * panel
	both := New64(n, split+parallel.Chunks(b.Cols, panel)*panel) // [A B] becomes [R R⁻ᵀB], for A = RᵀR
	both.ColRange(0, n).CopyFrom(a)
	both.ColRange(split, split+b.Cols).CopyFrom(b)
	inverse, scratch := make([]float64, n), New64(panel, both.Cols) // of each pivot; a panel's product
	for lo := 0; lo < n; lo += panel {
		hi, right := min(n, lo+panel), both.ColRange(lo, both.Cols)
		above, product := right.RowRange(0, lo), scratch.RowRange(0, hi-lo).ColRange(0, right.Cols)
		MulT(product, above.ColRange(0, hi-lo), above)
		for i := lo; i < hi; i++ {
			row := right.Row(i)
			kernel.AddScaled(row, -1, product.Row(i-lo))
			for j := lo; j < i; j++ {
				kernel.AddScaled(row, -both.At(j, i), right.Row(j))
			}
			if pivot := row[i-lo]; pivot > 0 {
				inverse[i] = 1 / math.Sqrt(pivot)
			}
			floats.Scale(inverse[i], row)
		}
	}
	x := both.ColRange(split, both.Cols)
	for lo := split - panel; lo >= 0; lo -= panel {
		hi := min(n, lo+panel)
		product := scratch.RowRange(0, hi-lo).ColRange(0, x.Cols)
		Mul(product, both.RowRange(lo, hi).ColRange(hi, n), x.RowRange(hi, n))
		for i := hi - 1; i >= lo; i-- {
			kernel.AddScaled(x.Row(i), -1, product.Row(i-lo))
			for j := i + 1; j < hi; j++ {
				kernel.AddScaled(x.Row(i), -both.At(i, j), x.Row(j))
			}
			floats.Scale(inverse[i], x.Row(i))
		}
	}
	return x.ColRange(0, b.Cols).Clone()
}
