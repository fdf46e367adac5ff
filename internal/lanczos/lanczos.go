// Package lanczos estimates the ends of a symmetric operator's spectrum, and bounds its top.
package lanczos

import (
	"context"
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

const chunk = 1 << 15

// Operator is a symmetric matrix A, perhaps restricted to a subspace.
type Operator struct {
	Size    int
	World   *ranks.World             // if not nil, Size and the vectors are this rank's part
	Apply   func(dst, src []float64) // sets dst = A·src
	Confine func(v []float64)        // projects v onto the subspace; nil if there is none
}

// A recurrence holds the coefficients of β_j·v_{j+1} = (A − α_j)·v_j − β_{j−1}·v_{j−1}.
// With a number t for A and 1 for v_0, it defines the polynomials with v_j = p_j(A)·v_0.
type recurrence struct{ alpha, beta []float64 }

// RitzValues returns the Ritz values after some steps from a Gaussian vector, largest first.
func RitzValues(ctx context.Context, a Operator, steps int, key random.Key) ([]float64, error) {
	r, err := run(ctx, a, key, func(r recurrence) bool { return len(r.alpha) >= steps })
	if err != nil {
		return nil, err
	}
	return dense.TridiagonalValues(r.alpha, r.beta), nil
}

// run takes steps in float64 until there are enough. A step costs one product and one
// projection. It keeps three vectors and does not reorthogonalise: that lets Ritz values
// repeat, but the outer ones converge all the same.
func run(ctx context.Context, a Operator, key random.Key, enough func(recurrence) bool) (r recurrence, err error) {
	n := a.Size
	previous := dense.Allocate[float64](n)
	current := dense.Allocate[float64](n)
	next := dense.Allocate[float64](n)
	rng := key.Stream()
	for range ranks.Held(a.World, n)[a.World.Rank()] {
		rng.NormFloat64() // those of the ranks before
	}
	for i := range next {
		next[i] = rng.NormFloat64()
	}
	sum := func(term func(lo, hi int) float64) float64 {
		own := parallel.Sum(n, chunk, 1, func(lo, hi int, sums []float64) { sums[0] = term(lo, hi) })
		return ranks.Sum(a.World, own)[0]
	}
	confinedLength := func() float64 {
		if a.Confine != nil {
			a.Confine(next)
		}
		return math.Sqrt(sum(func(lo, hi int) float64 { return kernel.Dot(next[lo:hi], next[lo:hi]) }))
	}
	length, scale := confinedLength(), 0.0
	for length > 1e-14*scale { // else the Krylov space is invariant
		if err := ctx.Err(); err != nil {
			return r, err
		}
		spare := previous
		previous, current = current, next
		next = spare
		parallel.For(n, chunk, func(lo, hi int) {
			inverse := 1 / length
			for i := lo; i < hi; i++ {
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
		r.alpha = append(r.alpha, alpha)
		r.beta = append(r.beta, length)
		scale = max(scale, math.Abs(alpha), length)
		if enough(r) {
			break
		}
	}
	return r, nil
}
