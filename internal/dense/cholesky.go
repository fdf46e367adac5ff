package dense

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/kernel"
)

// SolvePositive returns the X for which A·X = B, where A is symmetric and positive definite. It overwrites A with
// its Cholesky factor. An unknown whose pivot is lost to rounding is 0. It costs n³/3 + 2n²·columns operations.
func SolvePositive(a, b Matrix64) Matrix64 {
	n := a.Rows
	inverse := make([]float64, n) // of each pivot
	for i := range n {
		row := a.Row(i)
		for j := range i {
			row[j] = (row[j] - kernel.Dot(row[:j], a.Row(j))) * inverse[j]
		}
		if pivot := row[i] - kernel.Dot(row[:i], row); pivot > 0 {
			inverse[i] = 1 / math.Sqrt(pivot)
		}
	}
	solutions := b.Transposed()
	for c := range solutions.Rows {
		x := solutions.Row(c)
		for i := range n {
			x[i] = (x[i] - kernel.Dot(x[:i], a.Row(i))) * inverse[i]
		}
		for i := n - 1; i >= 0; i-- {
			x[i] *= inverse[i]
			kernel.AddScaled(x[:i], -x[i], a.Row(i)[:i])
		}
	}
	return solutions.Transposed()
}
