package familiar

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// An Ellipsoid measures the Mahalanobis distance from a set of rows, and holds none of them.
type Ellipsoid struct {
	Center    dense.Matrix // 1 × k
	Whitening dense.Matrix // k × k
}

// Fit returns the ellipsoid of some rows. Their covariance is shrunk, so that few rows will do.
func Fit(rows dense.Matrix) *Ellipsoid {
	const shrinkage, rounding = 0.01, 1e-9
	centred := dense.Convert[float64](rows)
	center := dense.New64(1, rows.Cols)
	for i := range rows.Rows {
		kernel.AddScaled(center.Data, 1/float64(rows.Rows), centred.Row(i))
	}
	for i := range rows.Rows {
		kernel.AddScaled(centred.Row(i), -1, center.Data)
	}
	scatter := dense.SymmetricGram(centred, centred)
	trace := rounding
	for j := range rows.Cols {
		trace += scatter.At(j, j)
	}
	for j := range rows.Cols {
		scatter.Row(j)[j] += shrinkage * trace / float64(rows.Cols)
	}
	whitening := dense.Whiten(scatter, rounding, 1/rounding).Factor
	return &Ellipsoid{dense.Convert[float32](center), dense.Convert[float32](whitening)}
}

// Distances returns that of each row, up to a common factor. A row costs 2k² operations.
// A nil Ellipsoid finds them all 0.
func (e *Ellipsoid) Distances(rows dense.Matrix) []float32 {
	distances := make([]float32, rows.Rows)
	if e == nil {
		return distances
	}
	parallel.For(rows.Rows, 256, func(lo, hi int) {
		centred := rows.RowRange(lo, hi).Clone()
		for i := range centred.Rows {
			for j, center := range e.Center.Data {
				centred.Row(i)[j] -= center
			}
		}
		whitened := dense.Product(centred, e.Whitening)
		for i := range whitened.Rows {
			square := 0.0
			for _, value := range whitened.Row(i) {
				square += float64(value) * float64(value)
			}
			distances[lo+i] = float32(math.Sqrt(square))
		}
	})
	return distances
}
