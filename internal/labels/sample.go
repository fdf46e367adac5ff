package labels

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/random"
)

// DiffersFromRest reports whether the labelled things are plainly no uniform sample of all that the
// other set, which may be nil, does not label. There is a vector for each thing.
func (s *Set) DiffersFromRest(vectors dense.Matrix, other *Set) bool {
	var sample, rest []int32
	taken := make([]bool, vectors.Rows)
	for _, member := range s.Members {
		if !taken[member.Position] {
			sample = append(sample, member.Position)
		}
		taken[member.Position] = true
	}
	if other != nil {
		for _, member := range other.Members {
			taken[member.Position] = true
		}
	}
	for position, isTaken := range taken {
		if !isTaken {
			rest = append(rest, int32(position))
		}
	}
	return Differs(vectors, sample, rest)
}

// Differs reports whether some rows of vectors are plainly no uniform sample of themselves and the rest.
//
// It is a permutation test on the unit rows, whose statistic is the squared distance of the sample's
// mean from that of all, each column in its own deviations. A uniform sample is called different with
// a probability of at most 1 in 1,000.
func Differs(vectors dense.Matrix, sample, rest []int32) bool {
	const permutations = 999
	const mostSampled, mostOfRest = 1000, 8000
	if len(sample) == 0 || len(rest) == 0 {
		return false
	}
	key := random.NewKey(0, "uniform sample")
	sample = sampleOf(sample, mostSampled, key.At(0))
	rest = sampleOf(rest, mostOfRest, key.At(1))
	rows := dense.Convert[float64](unitRows(vectors, slices.Concat(sample, rest)))
	standardize(rows)

	order := make([]int, rows.Rows)
	for i := range order {
		order[i] = i
	}
	// The rows sum to 0, so the smaller part tells as much as the larger.
	size := min(len(sample), len(rest))
	if size < len(sample) {
		slices.Reverse(order)
	}
	observed := squaredSum(rows, order[:size])
	stream := key.At(2).Stream()
	for range permutations {
		for i := range size {
			j := i + stream.IntN(len(order)-i)
			order[i], order[j] = order[j], order[i]
		}
		if squaredSum(rows, order[:size]) >= observed*(1-1e-9) {
			return false
		}
	}
	return true
}

// squaredSum returns the squared length of the sum of some rows.
func squaredSum(rows dense.Matrix64, chosen []int) float64 {
	sum := make([]float64, rows.Cols)
	for _, i := range chosen {
		kernel.AddScaled(sum, 1, rows.Row(i))
	}
	return kernel.Dot(sum, sum)
}

// standardize gives each column the mean 0 and, unless it is all but constant, the length 1.
func standardize(rows dense.Matrix64) {
	const rounding = 1e-10 // a variance that float32 alone can cause
	means := make([]float64, rows.Cols)
	for i := range rows.Rows {
		kernel.AddScaled(means, 1/float64(rows.Rows), rows.Row(i))
	}
	squares := make([]float64, rows.Cols)
	for i := range rows.Rows {
		kernel.AddScaled(rows.Row(i), -1, means)
		for j, value := range rows.Row(i) {
			squares[j] += value * value
		}
	}
	for j, square := range squares {
		squares[j] = 1 / math.Sqrt(square+rounding*float64(rows.Rows))
	}
	for i := range rows.Rows {
		for j, factor := range squares {
			rows.Row(i)[j] *= factor
		}
	}
}

// sampleOf returns up to count elements of a list, drawn uniformly and in random order.
func sampleOf[T any](list []T, count int, key random.Key) []T {
	list = slices.Clone(list)
	stream := key.Stream()
	count = min(count, len(list))
	for i := range count {
		j := i + stream.IntN(len(list)-i)
		list[i], list[j] = list[j], list[i]
	}
	return list[:count]
}

// unitRows returns the listed rows, scaled to length 1 unless they are 0.
func unitRows(vectors dense.Matrix, rows []int32) dense.Matrix {
	units := dense.New(len(rows), vectors.Cols)
	for i, row := range rows {
		square := math.SmallestNonzeroFloat64
		for _, value := range vectors.Row(int(row)) {
			square += float64(value) * float64(value)
		}
		length := math.Sqrt(square)
		for j, value := range vectors.Row(int(row)) {
			units.Set(i, j, float32(float64(value)/length))
		}
	}
	return units
}
