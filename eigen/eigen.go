// Package eigen finds the largest eigenvalues of a symmetric operator, and their vectors.
//
// The operator may be sparse, indefinite and of any scale; the solver needs only its
// product with a block of vectors. The method is Chebyshev-filtered subspace iteration
// in float32. It works on all the vectors at once, so unlike single-vector Lanczos it
// finds a repeated eigenvalue as often as it repeats.
package eigen

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/eigenpair/eigenpair/internal/subspace"
)

// Operator is a real symmetric matrix A, known by its products.
type Operator interface {
	// Size returns the number of rows, n.
	Size() int
	// Apply sets dst = A·src. Both are n × width and row-major, and do not overlap.
	// Calls come one at a time, so Apply may use all cores itself.
	Apply(dst, src []float32, width int)
}

// Options are the settings of [Top]. The zero value is the defaults.
type Options struct {
	// Tolerance bounds each residual ‖Av − λv‖, as a fraction of the norm of A, which the
	// solver estimates. The default is 1e-4; float32 allows about 1e-6.
	//
	// A small residual does not make a vector right where eigenvalues nearly touch. So the solver
	// goes on until [Result.Angle] is about 100 times the tolerance, or float32 allows no more.
	Tolerance float64
	// Seed chooses the random start. The same seed gives the same result at any thread
	// count, if the operator does.
	Seed uint64
	// Progress, if not nil, is told the work done and an estimate of the whole.
	Progress func(done, total int64)
}

// Result holds k eigenpairs of an operator of size n.
type Result struct {
	Values    []float64 // largest first, by value and not by size
	Vectors   []float32 // n × k and row-major, with columns orthonormal to within the tolerance
	Residuals []float64 // ‖Av − λv‖, measured on the vectors returned
	// Angle estimates the sine of the largest angle between the span of the vectors and the true one, from
	// residuals over gaps. It is 1 if the k-th eigenvalue equals the next, as far as float32 can tell.
	Angle float64
	// Ambiguous lists the columns whose eigenvalue is too near another to tell their vectors apart.
	// Each may be any mix of those vectors. If Angle is small, their span is right all the same.
	Ambiguous []int
}

// ConvergenceError reports that the solver stopped making progress.
type ConvergenceError struct {
	Tolerance float64 // the residual that was to be reached
	Best      *Result // the last iterate, with its true residuals
}

func (e *ConvergenceError) Error() string {
	above := 0
	for _, residual := range e.Best.Residuals {
		if residual > e.Tolerance {
			above++
		}
	}
	return fmt.Sprintf("the eigensolver stalled with %d of %d residuals above the tolerance %.3g; the largest is %.3g",
		above, len(e.Best.Residuals), e.Tolerance, slices.Max(e.Best.Residuals))
}

// Top returns the k largest eigenvalues of the operator and their vectors. If it cannot
// meet the tolerance it stops after a bounded number of products, with a
// [*ConvergenceError].
//
// Each value is within its residual of an eigenvalue. As with any iterative method,
// that no larger one was skipped is likely but not proved.
func Top(ctx context.Context, operator Operator, k int, options Options) (*Result, error) {
	tolerance := cmp.Or(options.Tolerance, 1e-4)
	if k < 1 || k > operator.Size() {
		return nil, fmt.Errorf("eigen: k is %d; it must be from 1 to the operator's size, %d", k, operator.Size())
	}
	if !(tolerance > 0) {
		return nil, fmt.Errorf("eigen: the tolerance is %g; it must be positive", tolerance)
	}
	scaled, err := normalize(ctx, operator, options.Seed)
	if err != nil {
		return nil, err
	}
	found, err := subspace.Solve(ctx, scaled, subspace.Options{
		Wanted:    k,
		Tolerance: tolerance,
		Seed:      options.Seed,
		Progress:  options.Progress,
	})
	if err != nil {
		return nil, err
	}
	result := &Result{Vectors: found.Vectors.Clone().Data, Angle: found.Angle, Ambiguous: found.Ambiguous}
	for i, value := range found.Values {
		result.Values = append(result.Values, scaled.norm*value)
		result.Residuals = append(result.Residuals, scaled.norm*found.Residuals[i])
	}
	if !found.Converged {
		return nil, &ConvergenceError{Tolerance: scaled.norm * tolerance, Best: result}
	}
	return result, nil
}
