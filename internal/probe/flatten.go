package probe

import (
	"math"
	"math/rand/v2"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// A flattening is the symmetric map I + axes·cutAxes, which shortens the directions in which rows vary most.
//
// Where many columns say much the same, those directions make up most of a row's length. They then keep the steps of a
// [dual] short, and it is slow to learn what the other directions say. To shorten a direction is to narrow its weight's
// prior. Each keeps enough variance for the labels to outweigh that.
type flattening struct {
	axes, cutAxes dense.Matrix // columns × directions, and its transpose with each row times a number in (−1, 0]
}

// flatten finds that map, and applies it to the rows. It returns nil if they are few, narrow or sparse.
// It reads no label.
func (d *dual) flatten(columns int, stream *rand.Rand) *flattening {
	const directions, sampleRows, powerSteps = 32, 1024, 2
	const leastSquares = 30_000 // that the rows keep along a direction
	entries := 0
	for _, row := range d.rows {
		entries += len(row.Starts)
	}
	if min(columns, len(d.rows)) <= 2*directions || 2*entries < len(d.rows)*columns {
		return nil
	}
	rows, width := dense.New(len(d.rows), columns), int32(d.width())
	for i, row := range d.rows {
		for at, start := range row.Starts {
			rows.Set(i, int(start/width), row.Values[at])
		}
	}
	step := parallel.Chunks(rows.Rows, sampleRows)
	sample := dense.Matrix{Data: rows.Data, Rows: rows.Rows / step, Cols: columns, Stride: step * rows.Stride}
	axes := dense.New(columns, directions)
	for i := range axes.Data {
		axes.Data[i] = float32(stream.NormFloat64())
	}
	for range powerSteps {
		image := dense.Orthonormal(dense.Product(sample, axes))
		axes = dense.Orthonormal(dense.Convert[float32](dense.Gram(sample, image)))
	}
	image := dense.Product(sample, axes)
	squares, rotation := dense.SymmetricEigen(dense.SymmetricGram(image, image))
	f := &flattening{axes: dense.Product(axes, dense.Convert[float32](rotation))}
	f.cutAxes = f.axes.Transposed()
	kept := max(1, leastSquares/float64(rows.Rows)) * float64(sample.Rows)
	for i, square := range squares {
		scale(f.cutAxes.Row(i), float32(math.Sqrt(kept/max(square, kept))-1))
	}
	dense.AddMul(rows, dense.Product(rows, f.axes), f.cutAxes)
	all := d.allStarts(columns)
	for i := range d.rows {
		d.rows[i].Picked = kernel.Picked{Starts: all, Values: rows.Row(i)}
	}
	return f
}

// restore turns weights for flattened rows into those for the given ones.
func (f *flattening) restore(weights dense.Matrix) {
	dense.AddMul(weights, f.axes, dense.Product(f.cutAxes, weights))
}
