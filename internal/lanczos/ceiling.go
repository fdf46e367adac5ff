package lanczos

import (
	"context"
	"math"

	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// Ceiling returns a number that the largest eigenvalue exceeds with probability at most
// doubt, for an operator whose spectrum lies in [−1, 1]. It stops once a Ritz value is
// within tolerance of that number, so the eigenvalue is too.
//
// If u is a unit eigenvector for λ, then 1 ≥ |uᵀv_j| = |p_j(λ)|·|uᵀv_0|. The start v_0 is
// uniform on a sphere, so |uᵀv_0| < δ with probability at most δ·√(2n/π). Otherwise
// |p_j(λ)| ≤ 1/δ for all j at once, which rules out every t from where some p_j, past its
// last root, has risen above 1/δ. Nothing here needs the v_j to stay orthogonal.
func Ceiling(
	ctx context.Context, a Operator, doubt, tolerance float64, key random.Key, progress func(done, total int64),
) (float64, error) {
	n := float64(ranks.Total(a.World, a.Size))
	height := math.Sqrt(2*n/math.Pi) / doubt // 1/δ
	ceiling := 1.0
	// Chebyshev's polynomial for [−1, 1] has that height at 1 + tolerance within so many
	// steps. A narrower or sparser spectrum takes fewer.
	expected := int64(math.Log(2*height)/math.Sqrt(2*tolerance)) + 1
	_, err := run(ctx, a, key, func(r recurrence) bool {
		for low := -1.0; ceiling-low > 1e-3*tolerance; {
			if middle := (low + ceiling) / 2; r.rise(middle, height) > height {
				ceiling = middle
			} else {
				low = middle
			}
		}
		steps := int64(len(r.alpha))
		progress(min(steps, expected-1), expected)
		return r.rise(ceiling-tolerance, height) <= 0 || steps >= 2*expected
	})
	progress(expected, expected)
	return ceiling, err
}

// rise returns the first of p_1(t), p_2(t), … that is not positive or is above height, or
// else the last. By Sturm's theorem, t is above all roots of p_j, which are the Ritz values,
// exactly if p_1(t) to p_j(t) are positive.
func (r recurrence) rise(t, height float64) float64 {
	p, behind := 1.0, 0.0
	for j, alpha := range r.alpha {
		p, behind = ((t-alpha)*p-behind)/r.beta[j], r.beta[j]*p
		if !(p > 0 && p <= height) {
			break
		}
	}
	return p
}
