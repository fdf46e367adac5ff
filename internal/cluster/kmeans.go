package cluster

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

const (
	rowChunk       = 1024
	leastSample    = 4000
	sampledPerPart = 40
	maxRounds      = 30
)

// A view weighs the leading columns of the vectors, and drops the rest.
type view struct {
	weights []float32
	// lengths keeps the rows' lengths, by which a small cluster stands far out. Otherwise only directions count.
	lengths bool
}

// points returns the rows as the view shows them.
func (v view) points(vectors dense.Matrix) dense.Matrix {
	points := dense.New(vectors.Rows, len(v.weights))
	for i := range points.Rows {
		point := points.Row(i)
		square := 0.0
		for j, value := range vectors.Row(i)[:len(v.weights)] {
			point[j] = v.weights[j] * value
			square += float64(point[j]) * float64(point[j])
		}
		if v.lengths {
			continue
		}
		scale := float32(1 / max(math.Sqrt(square), 1e-6)) // a shorter row is rounding alone
		for j := range point {
			point[j] *= scale
		}
	}
	return points
}

// kmeans divides the vectors, as a view shows them, into non-empty parts. It finds the centres on a
// sample, and keeps the tightest of several starts.
func (v view) kmeans(vectors dense.Matrix, parts, starts int, stream *rand.Rand) []int32 {
	sample := v.points(sampleOf(vectors, max(leastSample, sampledPerPart*parts), stream))
	var best dense.Matrix
	least := math.Inf(1)
	for start := range starts {
		centres := spreadCentres(sample, parts, stream)
		scatter := lloyd(sample, centres)
		if start == 0 || scatter < least {
			best, least = centres, scatter
		}
	}
	part := make([]int32, vectors.Rows)
	parallel.For(vectors.Rows, rowChunk, func(lo, hi int) {
		assign(part[lo:hi], v.points(vectors.RowRange(lo, hi)), best)
	})
	fillEmptyParts(part, parts)
	return part
}

// sampleOf returns all rows if they are few, and otherwise one at random from each of size equal ranges.
func sampleOf(rows dense.Matrix, size int, stream *rand.Rand) dense.Matrix {
	if rows.Rows <= size {
		return rows
	}
	chosen := make([]int32, size)
	for i := range chosen {
		chosen[i] = int32((i*rows.Rows + stream.IntN(rows.Rows)) / size)
	}
	return rows.SelectRows(chosen)
}

// spreadCentres is greedy k-means++: each centre is the best of a few points, drawn by their squared
// distance from the centres so far.
func spreadCentres(points dense.Matrix, parts int, stream *rand.Rand) dense.Matrix {
	trials := 2 + int(math.Log(float64(parts)))
	centres := dense.New(parts, points.Cols)
	byColumn := points.Transposed()
	products, halves := dense.New(trials, points.Rows), halfSquares(points)
	// Half the squared distance to the nearest centre. It starts beyond any, so the first draw is uniform.
	gaps := slices.Repeat([]float32{4*slices.Max(halves) + 1}, points.Rows)
	running := make([]float64, points.Rows)
	drawn := make([]int32, trials)
	for part := range parts {
		total := 0.0
		for i, gap := range gaps {
			total += float64(gap)
			running[i] = total
		}
		for t := range drawn {
			at, _ := slices.BinarySearch(running, total*stream.Float64())
			drawn[t] = int32(min(at, points.Rows-1))
		}
		dense.Mul(products, points.SelectRows(drawn), byColumn)
		left := make([]float64, trials)
		for t := range left {
			row := products.Row(t)
			for i, gap := range gaps {
				row[i] = max(0, min(gap, halves[i]+halves[drawn[t]]-row[i]))
				left[t] += float64(row[i])
			}
		}
		best := slices.Index(left, slices.Min(left))
		copy(gaps, products.Row(best))
		copy(centres.Row(part), points.Row(int(drawn[best])))
	}
	return centres
}

// lloyd moves each centre to the mean of its points until that gains little, and returns their scatter.
func lloyd(points, centres dense.Matrix) (scatter float64) {
	const settled = 1e-3
	part := make([]int32, points.Rows)
	previous, squares := math.Inf(1), 0.0
	for _, half := range halfSquares(points) {
		squares += 2 * float64(half)
	}
	for range maxRounds {
		scatter = squares + assign(part, points, centres)
		setMeans(centres, points, part)
		if scatter >= (1-settled)*previous {
			break
		}
		previous = scatter
	}
	return scatter
}

// setMeans moves each centre that has points to their mean.
func setMeans(centres, points dense.Matrix, part []int32) {
	sums := dense.New64(centres.Rows, centres.Cols)
	for i, p := range part {
		sum := sums.Row(int(p))
		for j, value := range points.Row(i) {
			sum[j] += float64(value)
		}
	}
	for p, size := range sizes(part, centres.Rows) {
		for j, sum := range sums.Row(p) {
			if size > 0 {
				centres.Set(p, j, float32(sum/float64(size)))
			}
		}
	}
}

// assign gives each point its nearest centre. It returns the sum of the squared distances, less that of the
// points' squared lengths.
func assign(part []int32, points, centres dense.Matrix) (scatter float64) {
	halves := halfSquares(centres)
	byColumn := centres.Transposed()
	block := dense.New(min(points.Rows, 256), centres.Rows)
	for lo := 0; lo < points.Rows; lo += block.Rows {
		hi := min(lo+block.Rows, points.Rows)
		dense.Mul(block.RowRange(0, hi-lo), points.RowRange(lo, hi), byColumn)
		for i := lo; i < hi; i++ {
			most := float32(math.Inf(-1))
			for p, product := range block.Row(i - lo) {
				if product-halves[p] > most {
					most = product - halves[p]
					part[i] = int32(p)
				}
			}
			scatter -= 2 * float64(most)
		}
	}
	return scatter
}

func halfSquares(rows dense.Matrix) []float32 {
	halves := make([]float32, rows.Rows)
	for i := range halves {
		halves[i] = dot(rows.Row(i), rows.Row(i)) / 2
	}
	return halves
}

func dot(a, b []float32) (sum float32) {
	for j, value := range a {
		sum += value * b[j]
	}
	return sum
}

func sizes(part []int32, parts int) []int {
	size := make([]int, parts)
	for _, p := range part {
		size[p]++
	}
	return size
}

// fillEmptyParts gives each empty part the next vertex that is not alone in its own.
func fillEmptyParts(part []int32, parts int) {
	size := sizes(part, parts)
	x := 0
	for p := range size {
		for ; size[p] == 0; x++ {
			if size[part[x]] > 1 {
				size[part[x]]--
				part[x] = int32(p)
				size[p] = 1
			}
		}
	}
}
