package certify

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// RitzMap is the Ritz step as an affine map, which orders the features of samples that it
// was not fitted on. For k features it gives k columns: the constant, and then the k − 1
// uncorrelated mixtures that agree most across a positive pair, each of variance γ or
// a floor, whichever is greater.
type RitzMap struct {
	Values []float64    // γ, from 1 down; 0 beyond the features' rank
	Mean   []float32    // of the features
	Mixing dense.Matrix // k × k; column j of the result is (f − Mean)·Mixing, but for the constant
}

// FitRitzMap takes the features of some samples, whose weights sum to 1, and row by row
// the mean features of their partners. A direction with less than a hundred-millionth of
// the features' mean square is rounding, and is dropped. It costs 4·n·k² + 25·k³ operations.
func FitRitzMap(features, partners dense.Matrix, weights []float64, floor float64) RitzMap {
	const null = 1e-8
	k := features.Cols
	r := RitzMap{Values: make([]float64, k), Mean: make([]float32, k), Mixing: dense.New(k, k)}
	means := parallel.Sum(features.Rows, rowChunk, k, func(lo, hi int, sums []float64) {
		for i := lo; i < hi; i++ {
			for j, value := range features.Row(i) {
				sums[j] += weights[i] * float64(value)
			}
		}
	})
	energy := 0.0
	for j, mean := range means {
		r.Mean[j] = float32(mean)
		energy += mean * mean
	}
	own, theirs := r.centered(features, weights), r.centered(partners, weights)
	variances, whitening := dense.SymmetricEigen(dense.SymmetricGram(own, own))
	rank := 0
	for rank < k && variances[rank] > null*(energy/float64(k)+variances[0]) {
		for i := range k {
			whitening.Row(i)[rank] /= math.Sqrt(variances[rank])
		}
		rank++
	}
	r.Values[0] = 1
	if rank == 0 {
		return r
	}
	whitening = whitening.ColRange(0, rank)
	acrossPairs := dense.SymmetricGram(own, theirs)
	agreement := dense.SymmetricGram(whitening, dense.Product(acrossPairs, whitening))
	values, rotation := dense.SymmetricEigen(agreement)
	mixing := dense.Product(whitening, rotation)
	for j, value := range values[:min(rank, k-1)] {
		r.Values[j+1] = max(0, min(value, 1))
		for i := range k {
			r.Mixing.Set(i, j+1, float32(math.Sqrt(max(r.Values[j+1], floor))*mixing.At(i, j)))
		}
	}
	return r
}

// centered returns the features less their mean, each row times the root of its weight.
func (r RitzMap) centered(features dense.Matrix, weights []float64) dense.Matrix64 {
	centered := dense.New64(features.Rows, features.Cols)
	for i, weight := range weights {
		row, root := centered.Row(i), math.Sqrt(weight)
		for j, value := range features.Row(i) {
			row[j] = root * (float64(value) - float64(r.Mean[j]))
		}
	}
	return centered
}

// Apply returns the ordered features. A row's result does not depend on the others.
func (r RitzMap) Apply(features dense.Matrix) dense.Matrix {
	ordered := dense.New(features.Rows, features.Cols)
	parallel.For(features.Rows, rowChunk, func(lo, hi int) {
		centered := features.RowRange(lo, hi).Clone()
		for i := range centered.Rows {
			for j, mean := range r.Mean {
				centered.Row(i)[j] -= mean
			}
		}
		dense.Mul(ordered.RowRange(lo, hi), centered, r.Mixing)
		for i := lo; i < hi; i++ {
			ordered.Set(i, 0, 1)
		}
	})
	return ordered
}
