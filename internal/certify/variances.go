package certify

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// maxDenseClasses is the most classes whose variances come from the dense solver, which takes cubic time.
const maxDenseClasses = 256

// classVariances returns the eigenvalues of diag(p) − ppᵀ from the largest down, for weights p that sum to 1.
func classVariances(weights []float64) []float64 {
	if len(weights) > maxDenseClasses {
		return secularVariances(weights)
	}
	covariance := dense.New64(len(weights), len(weights))
	for a, p := range weights {
		for b, q := range weights {
			if a != b {
				covariance.Set(a, b, -p*q)
				covariance.Row(a)[a] += p * q // p − p², without cancellation
			}
		}
	}
	return dense.SymmetricValues(covariance)
}

// secularVariances is classVariances in quadratic time. The matrix is a diagonal one less one of rank 1, so its
// last eigenvalue is 0 and each other lies between two consecutive weights, where Σ p²/(p − σ) rises through 1.
// Bisection finds it, and returns the upper end, which is the safe side for a bound.
func secularVariances(weights []float64) []float64 {
	const precision = slack / 1000
	sorted := slices.Sorted(slices.Values(weights))
	slices.Reverse(sorted)
	variances := make([]float64, len(sorted))
	parallel.Each(len(sorted)-1, func(_, i int) {
		low, high := sorted[i+1], sorted[i]
		for high-low > precision {
			middle := (low + high) / 2
			sum := 0.0
			for _, p := range sorted {
				sum += p * p / (p - middle)
			}
			if sum < 1 {
				low = middle
			} else {
				high = middle
			}
		}
		variances[i] = high
	})
	return variances
}
