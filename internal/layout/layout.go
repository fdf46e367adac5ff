// Package layout places vectors on a plane so that neighbours stay together.
//
// It descends the negative-sampling loss of the t-SNE family. Two points at distance d
// are taken to be neighbours with probability 1/(1 + c(1 + d²)); each point is pulled
// towards its neighbours and pushed from random points. Lowering c from 1 first gathers
// the clusters, as UMAP does, and then opens them out, as t-SNE does.
package layout

import (
	"context"
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/nearest"
	"github.com/eigenpair/eigenpair/internal/random"
)

// NeighborCount is the most neighbours that pull a point.
const NeighborCount = 12

// BytesPerPoint bounds the memory of Plane, beside the rows.
const BytesPerPoint = 1000

// Point is a place on the plane.
type Point struct{ X, Y float32 }

// Options are the settings of Plane. The zero value is the defaults.
type Options struct {
	// Neighbors has a list for each row. If its Count is 0, they are searched for among the rows.
	Neighbors nearest.Neighbors
	// Partners lists pairs of rows that pull each other too, such as a graph's edges. Their weights do not count.
	Partners           graph.Entries
	Seed               uint64
	Searching, Placing func(done, total int64) // may be nil
}

// Plane returns a place in the unit square for each row. The rows must be finite. Their first column is left
// out of the first guess, and the next few should be leading eigenvectors. The cost is linear in the rows.
func Plane(ctx context.Context, rows dense.Matrix, options Options) ([]Point, error) {
	if rows.Rows < 2 {
		return make([]Point, rows.Rows), nil
	}
	// Among few rows, the full count would make neighbours of them all.
	count := min(NeighborCount, 1+rows.Rows/5)
	neighbors := options.Neighbors
	if neighbors.Count == 0 {
		var err error
		if neighbors, err = nearest.Rough(ctx, rows, count, options.Seed, options.Searching); err != nil {
			return nil, err
		}
	}
	key := random.NewKey(options.Seed, "layout")
	pulls := newPulls(rows.Rows, neighbors, min(count, neighbors.Count), options.Partners, key)
	d := newDescent(firstGuess(rows, key.Stream()), pulls, key)
	for epoch := range d.epochs {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		d.step(epoch)
		if options.Placing != nil {
			options.Placing(int64(epoch+1), int64(d.epochs))
		}
	}
	places := d.places()
	fit(places, 1)
	return places, nil
}

// fit centres the points in the square [0, width]², and scales them to span it one way.
func fit(points []Point, width float32) {
	low, high := points[0], points[0]
	for _, p := range points {
		low = Point{min(low.X, p.X), min(low.Y, p.Y)}
		high = Point{max(high.X, p.X), max(high.Y, p.Y)}
	}
	span := max(high.X-low.X, high.Y-low.Y, math.SmallestNonzeroFloat32)
	scale := func(value, low, high float32) float32 { return width * max(0, min(1, 0.5+(value-(low+high)/2)/span)) }
	for i, p := range points {
		points[i] = Point{scale(p.X, low.X, high.X), scale(p.Y, low.Y, high.Y)}
	}
}
