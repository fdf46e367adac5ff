package cluster

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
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
	points := v.points(sampleOf(vectors, max(leastSample, sampledPerPart*parts), stream))
	s := sample{points, halfSquares(points)}
	byColumn := points.Transposed()
	var best dense.Matrix
	least := math.Inf(1)
	for start := range starts {
		centres := s.spreadCentres(byColumn, parts, stream)
		if scatter := s.lloyd(centres); start == 0 || scatter < least {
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

// A sample is the points on which centres are found.
type sample struct {
	points dense.Matrix
	halves []float32 // of their squared lengths
}

// spreadCentres is greedy k-means++: each centre is the best of a few points, drawn by their squared
// distance from the centres so far. It takes the points transposed too.
func (s sample) spreadCentres(byColumn dense.Matrix, parts int, stream *rand.Rand) dense.Matrix {
	n, trials := s.points.Rows, 2+int(math.Log(float64(parts)))
	centres, products := dense.New(parts, s.points.Cols), dense.New(trials, n)
	// Half the squared distance to the nearest centre. It starts beyond any, so the first draw is uniform.
	gaps := slices.Repeat([]float32{4*slices.Max(s.halves) + 1}, n)
	running := make([]float64, n)
	drawn := make([]int32, trials)
	for part := range parts {
		total := 0.0
		for i, gap := range gaps {
			total += float64(gap)
			running[i] = total
		}
		for t := range drawn {
			at, _ := slices.BinarySearch(running, total*stream.Float64())
			drawn[t] = int32(min(at, n-1))
		}
		dense.Mul(products, s.points.SelectRows(drawn), byColumn)
		left := make([]float64, trials)
		for t := range left {
			left[t] = s.narrow(products.Row(t), gaps, s.halves[drawn[t]])
		}
		best := slices.Index(left, slices.Min(left))
		copy(gaps, products.Row(best))
		copy(centres.Row(part), s.points.Row(int(drawn[best])))
	}
	return centres
}

// narrow turns the points' products with a new centre into their gaps once it is added, and returns their sum.
func (s sample) narrow(products, gaps []float32, half float32) (sum float64) {
	for i, gap := range gaps {
		products[i] = max(0, min(gap, s.halves[i]+half-products[i]))
		sum += float64(products[i])
	}
	return sum
}

// lloyd moves each centre to the mean of its points until that gains little. It returns half the sum of the
// points' squared distances from their centres.
func (s sample) lloyd(centres dense.Matrix) (scatter float64) {
	const settled = 1e-3
	squares := 0.0
	for _, half := range s.halves {
		squares += float64(half)
	}
	part, earlier := make([]int32, s.points.Rows), slices.Repeat([]int32{-1}, s.points.Rows)
	sums := dense.New64(centres.Rows, centres.Cols)
	previous := math.Inf(1)
	for range maxRounds {
		scatter = squares - assign(part, s.points, centres)
		for i, now := range part {
			if now != earlier[i] {
				addRow(sums.Row(int(now)), 1, s.points.Row(i))
				if earlier[i] >= 0 {
					addRow(sums.Row(int(earlier[i])), -1, s.points.Row(i))
				}
				earlier[i] = now
			}
		}
		setMeans(centres, sums, sizes(part, centres.Rows))
		if scatter >= (1-settled)*previous {
			break
		}
		previous = scatter
	}
	return scatter
}

func addRow(sum []float64, sign float64, row []float32) {
	for j, value := range row {
		sum[j] += sign * float64(value)
	}
}

// setMeans moves each centre that has points to their mean.
func setMeans(centres dense.Matrix, sums dense.Matrix64, size []int) {
	for p := range size {
		for j, sum := range sums.Row(p) {
			if size[p] > 0 {
				centres.Set(p, j, float32(sum/float64(size[p])))
			}
		}
	}
}

// assign gives each point x its nearest centre c, which has the largest x·c − |c|²/2. It returns the sum of those.
func assign(part []int32, points, centres dense.Matrix) (sum float64) {
	const blockRows, lanes = 256, kernel.Lanes // a product is quick only on whole vector registers
	halves := halfSquares(centres)
	byColumn := dense.New(centres.Cols, parallel.Chunks(centres.Rows, lanes)*lanes)
	byColumn.ColRange(0, centres.Rows).CopyFrom(centres.Transposed())
	block := dense.New(min(points.Rows, blockRows), byColumn.Cols)
	for lo := 0; lo < points.Rows; lo += block.Rows {
		hi := min(lo+block.Rows, points.Rows)
		dense.Mul(block.RowRange(0, hi-lo), points.RowRange(lo, hi), byColumn)
		for i := lo; i < hi; i++ {
			products := block.Row(i - lo)
			nearest, most := 0, float32(math.Inf(-1))
			for p, half := range halves {
				if products[p]-half > most {
					nearest, most = p, products[p]-half
				}
			}
			part[i] = int32(nearest)
			sum += float64(most)
		}
	}
	return sum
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
