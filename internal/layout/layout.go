// Package layout places vectors on a plane so that neighbours stay together.
//
// It descends the negative-sampling loss of the t-SNE family. Two points at distance d
// are taken to be neighbours with probability 1/(1 + c(1 + d²)); each point is pulled
// towards its nearest rows and pushed from random ones. Lowering c from 1 first gathers
// the clusters, as UMAP does, and then opens them out, as t-SNE does.
package layout

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/nearest"
	"github.com/eigenpair/eigenpair/internal/random"
)

const (
	neighborCount = 15
	pushesPerPull = 4
	epochs        = 200
	finalCohesion = 0.06 // c in the last epoch
	startRate     = 0.8  // at 1, a pull would merge close neighbours for good
	startWidth    = 10   // of the first guess, in units of d
)

// Point is a place on the plane.
type Point struct{ X, Y float64 }

// Plane returns a place in the unit square for each row. The rows must be finite, and
// the same rows get the same places. Beyond the search for neighbours, the cost is linear.
func Plane(ctx context.Context, rows dense.Matrix) ([]Point, error) {
	if rows.Rows < 2 {
		return make([]Point, rows.Rows), nil
	}
	// Among few rows, the full count would make neighbours of them all.
	neighbors, err := nearest.Exact(ctx, rows, min(neighborCount, 1+rows.Rows/5), nil)
	if err != nil {
		return nil, err
	}
	stream := random.NewKey(0, "layout").Stream()
	points := firstGuess(rows, stream)
	for epoch := range epochs {
		progress := float64(epoch) / epochs
		descend(points, neighbors, math.Pow(finalCohesion, progress), startRate*(1-progress), stream)
	}
	fit(points, 1)
	return points, nil
}

// firstGuess projects the rows on two random directions, so that a cluster starts in one
// piece, and shakes them so that equal rows can part.
func firstGuess(rows dense.Matrix, stream *rand.Rand) []Point {
	directions := make([]Point, rows.Cols)
	for j := range directions {
		directions[j] = Point{stream.NormFloat64(), stream.NormFloat64()}
	}
	points := make([]Point, rows.Rows)
	for i := range points {
		for j, value := range rows.Row(i) {
			points[i].move(directions[j], float64(value))
		}
	}
	fit(points, startWidth)
	for i := range points {
		points[i].move(Point{stream.NormFloat64(), stream.NormFloat64()}, 0.01)
	}
	return points
}

// descend takes a stochastic gradient step for each pair of neighbours.
func descend(points []Point, neighbors nearest.Neighbors, cohesion, rate float64, stream *rand.Rand) {
	for pair, j := range neighbors.Index {
		p := &points[pair/neighbors.Count]
		neighbor := &points[j]
		away, spread := p.from(*neighbor)
		pull := rate * cohesion / (1 + cohesion*spread)
		p.move(away, -pull)
		neighbor.move(away, pull)

		// The pushes are summed before they are applied, so that their divisions overlap.
		var push Point
		for range pushesPerPull {
			away, spread := p.from(points[stream.IntN(len(points))])
			push.move(away, 1/(spread*(1+cohesion*spread)))
		}
		p.move(push, 2*rate)
	}
}

// from returns p − q and 1 + |p − q|².
func (p *Point) from(q Point) (away Point, spread float64) {
	away = Point{p.X - q.X, p.Y - q.Y}
	return away, 1 + away.X*away.X + away.Y*away.Y
}

func (p *Point) move(direction Point, step float64) {
	p.X += step * direction.X
	p.Y += step * direction.Y
}

// fit centres the points in the square [0, width]², and scales them to span it one way.
func fit(points []Point, width float64) {
	low, high := points[0], points[0]
	for _, p := range points {
		low = Point{min(low.X, p.X), min(low.Y, p.Y)}
		high = Point{max(high.X, p.X), max(high.Y, p.Y)}
	}
	span := max(high.X-low.X, high.Y-low.Y, math.SmallestNonzeroFloat32)
	for i, p := range points {
		points[i] = Point{
			X: width * (0.5 + (p.X-(low.X+high.X)/2)/span),
			Y: width * (0.5 + (p.Y-(low.Y+high.Y)/2)/span),
		}
	}
}
