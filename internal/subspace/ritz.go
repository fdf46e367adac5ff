package subspace

import "math"

const (
	// AnglePerTolerance is the sine that a solver aims for, as a multiple of its tolerance.
	AnglePerTolerance = 100
	// Unsettled is the sine from which a vector, or a span, says too little about the true one.
	Unsettled = 0.1
	// leastResidual is the least that the gaps may ask of float32.
	leastResidual = 2e-6
	// tie is the distance within which float32 cannot order two eigenvalues.
	tie = 5e-7
)

// Ritz describes a block of Ritz vectors, and estimates how far they are from eigenvectors.
//
// A small residual r does not make a vector right. Its error along an eigenvector at the distance d is up to r/d
// (Davis and Kahan). But the residual is orthogonal to the block, so only the part of that eigenvector which
// the block lacks counts. That part is about the eigenvector's own residual over its distance from the block's edge.
type Ritz struct {
	Values    []float64 // descending
	Residuals []float64
	Wanted    int
	Edge      float64 // about the largest eigenvalue that the block lacks; −∞ if there is none
	Scale     float64 // to which rounding errors are relative
}

// mixing estimates the sine of the angle by which column j is turned towards the i-th eigenvector.
func (r Ritz) mixing(j, i int) float64 {
	missing := 1.0
	if fromEdge := r.Values[i] - r.Edge; fromEdge > r.Residuals[i] {
		missing = r.Residuals[i] / fromEdge
	}
	return r.Residuals[j] * missing / math.Abs(r.Values[j]-r.Values[i])
}

// Goal returns the residual at which column j is within a sine of the span of the wanted eigenvectors,
// or as near as float32 allows.
func (r Ritz) Goal(j int, sine float64) float64 {
	goal := sine * (r.Values[j] - r.Edge)
	for i := r.Wanted; i < len(r.Values); i++ {
		if excess := r.mixing(j, i) / sine; excess > 1 && r.Values[j]-r.Values[i] > tie*r.Scale {
			goal = min(goal, r.Residuals[j]/math.Sqrt(excess)) // both residuals fall
		}
	}
	return max(goal, leastResidual*r.Scale)
}

// Angles estimates the sine of the largest angle from the span of the wanted columns to the true one.
// It also lists those columns that may be far from their own eigenvectors.
func (r Ritz) Angles() (span float64, ambiguous []int) {
	for j := range r.Wanted {
		own := 0.0
		for i, value := range r.Values {
			if i == j {
				continue
			}
			sine := 1.0
			if distance := math.Abs(r.Values[j] - value); distance > tie*r.Scale {
				sine = min(1, r.mixing(j, i)+rounding*r.Scale/4/distance)
			}
			own = max(own, sine)
			if i >= r.Wanted {
				span = max(span, sine)
			}
		}
		if own > Unsettled {
			ambiguous = append(ambiguous, j)
		}
	}
	return span, ambiguous
}
