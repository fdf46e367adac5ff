// Package lanczos estimates the ends of a symmetric operator's spectrum.
package lanczos

import (
	"context"
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
)

const chunk = 1 << 15

// Operator is a symmetric matrix A, perhaps restricted to a subspace.
type Operator struct {
	Size    int
	Apply   func(dst, src []float64) // sets dst = A·src
	Confine func(v []float64)        // projects v onto the subspace; nil if there is none
}

// RitzValues runs the Lanczos recurrence in float64 from a Gaussian vector, and returns
// the Ritz values, largest first. A step costs one product and one projection. It keeps
// three vectors and does not reorthogonalise: that lets values repeat, but the outer
// ones converge all the same.
func RitzValues(ctx context.Context, a Operator, steps int, key random.Key) ([]float64, error) {
	n := a.Size
	previous, current, next := dense.Allocate[float64](n), dense.Allocate[float64](n), dense.Allocate[float64](n)
	rng := key.Stream()
	for i := range next {
		next[i] = rng.NormFloat64()
	}
	sum := func(term func(lo, hi int) float64) float64 {
		return parallel.Sum(n, chunk, 1, func(lo, hi int, sums []float64) { sums[0] = term(lo, hi) })[0]
	}
	confinedLength := func() float64 {
		if a.Confine != nil {
			a.Confine(next)
		}
		return math.Sqrt(sum(func(lo, hi int) float64 { return kernel.Dot(next[lo:hi], next[lo:hi]) }))
	}
	var diagonal, beside []float64
	length, scale := confinedLength(), 0.0
	for len(diagonal) < steps && length > 1e-14*scale { // else the Krylov space is invariant
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		previous, current, next = current, next, previous
		parallel.For(n, chunk, func(lo, hi int) {
			for i, inverse := lo, 1/length; i < hi; i++ {
				current[i] *= inverse
			}
		})
		a.Apply(next, current)
		alpha := sum(func(lo, hi int) float64 {
			kernel.AddScaled(next[lo:hi], -length, previous[lo:hi])
			return kernel.Dot(next[lo:hi], current[lo:hi])
		})
		parallel.For(n, chunk, func(lo, hi int) { kernel.AddScaled(next[lo:hi], -alpha, current[lo:hi]) })
		length = confinedLength()
		diagonal, beside, scale = append(diagonal, alpha), append(beside, length), max(scale, math.Abs(alpha), length)
	}
	return dense.TridiagonalValues(diagonal, beside), nil
}
