package layout

import (
	"math"
	"math/rand/v2"

	"github.com/eigenpair/eigenpair/internal/dense"
)

const (
	startColumns = 16
	startWidth   = 10 // of the first guess, in units of d
)

// firstGuess projects the directions of the leading columns on their two principal axes. Two eigenvectors alone
// would put all but three clusters on one spot. It shakes the points, so that equal rows can part.
func firstGuess(rows dense.Matrix, stream *rand.Rand) []Point {
	leading := leadingDirections(rows)
	_, axes := dense.SymmetricEigen(dense.SymmetricGram(leading, leading))
	points := make([]Point, rows.Rows)
	for i := range points {
		for j, value := range leading.Row(i) {
			points[i].X += value * float32(axes.At(j, 0))
			points[i].Y += value * float32(axes.At(j, 1))
		}
	}
	fit(points, startWidth)
	for i := range points {
		points[i].X += 0.01 * float32(stream.NormFloat64())
		points[i].Y += 0.01 * float32(stream.NormFloat64())
	}
	return points
}

// leadingDirections weighs column j by 1/j, scales each row to length 1, and centres the columns.
func leadingDirections(rows dense.Matrix) dense.Matrix {
	leading := dense.New(rows.Rows, startColumns)
	var mean [startColumns]float64
	for i := range rows.Rows {
		row, square := leading.Row(i), 0.0
		for j, value := range rows.Row(i)[1:min(rows.Cols, startColumns+1)] {
			row[j] = value / float32(j+1)
			square += float64(row[j]) * float64(row[j])
		}
		length := max(math.Sqrt(square), 1e-9)
		for j := range row {
			row[j] = float32(float64(row[j]) / length)
			mean[j] += float64(row[j]) / float64(rows.Rows)
		}
	}
	for i := range rows.Rows {
		for j := range mean {
			leading.Row(i)[j] -= float32(mean[j])
		}
	}
	return leading
}
