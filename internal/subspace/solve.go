// Package subspace finds the top eigenpairs of a symmetric operator by
// Chebyshev-filtered subspace iteration.
//
// It keeps a block X of more vectors than are wanted. Each round multiplies X by a
// polynomial in the operator that is small on the lower part of the spectrum and grows
// fast above it, then replaces X by the best vectors in its span (Rayleigh–Ritz). Since
// the whole block starts at random, a repeated eigenvalue is found as often as it repeats.
package subspace

import (
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// Options say what to solve for.
type Options struct {
	Wanted    int     // how many eigenpairs, from 1 to the operator's size
	Tolerance float64 // on ‖Ax − θx‖, for unit x
	Seed      uint64
	// Progress, if not nil, is told the work done and an estimate of the whole.
	Progress func(done, total int64)
	// World, if not nil, holds the ranks that each have some rows of the operator and the vectors.
	World      *ranks.World
	Checkpoint *Checkpoint // nil for none
}

// Result holds the wanted Ritz pairs, largest first.
type Result struct {
	Values    []float64
	Vectors   dense.Matrix // orthonormal; its memory has room for one more column, unless all are wanted
	Residuals []float64    // measured on Vectors, by a product of their own
	Next      float64      // at most the next eigenvalue, and near it if the two are close; NaN if none
	Converged bool         // whether every residual is within the tolerance
}

// The budget: rounds, and the sum of their highest degrees.
const maxRounds, maxDegree = 200, 50_000

// ErrNotFinite means that the operator gave NaN or infinity.
var ErrNotFinite = errors.New("the operator's product is not finite")

// solver is the state of the iteration. After each round the block's columns are Ritz
// vectors, with these values and residuals.
type solver struct {
	Options
	space             *space
	lo, hi            float64 // the ends of the spectrum
	edge              float64 // at most the width-th eigenvalue
	growth            float64 // by which the last orthonormalisation magnified rounding errors
	values, residuals []float64
	history           []float64 // the largest wanted residual after each round
	degree            int       // the sum of the rounds' highest degrees
	work              int64     // products with a panel, or their like
	key               random.Key
	kept              time.Time // when the last checkpoint was written
}

// Solve returns the top eigenpairs, or the best that it reached when progress stalls.
func Solve(ctx context.Context, operator Operator, options Options) (*Result, error) {
	s := &solver{Options: options, key: random.NewKey(options.Seed, "subspace")}
	s.lo, s.hi = operator.Bounds()
	s.edge = s.lo
	s.space = newSpace(ctx, options.World, operator, options.Wanted)
	resumed, err := s.resume()
	if err != nil {
		return nil, err
	}
	if s.space.width == s.space.rows.Total() {
		s.space.setIdentity()
		return s.result(s.rayleighRitz(plan{target: s.Tolerance}))
	}
	if !resumed {
		s.space.randomize(s.key, 0)
	}
	for {
		next := s.plan()
		s.filter(next)
		err := s.rayleighRitz(next)
		if err == nil && s.converged() && s.growth > tolerableGrowth(s.Tolerance) {
			// The round beat its target, and was too careless of orthogonality to be the last.
			err = s.rayleighRitz(plan{target: s.Tolerance})
		}
		if err != nil || s.converged() || s.stalled() {
			return s.result(err)
		}
		if err := s.keep(); err != nil {
			return nil, err
		}
	}
}

// Width returns the number of columns that the solver keeps. The spare ones put a gap
// between the wanted eigenvalues and the damped ones. A block that would hold most of
// the space holds all of it, and then one Rayleigh–Ritz step is a dense solver.
func Width(size, wanted int) int {
	width := kernel.Lanes * parallel.Chunks(wanted+max(kernel.Lanes, wanted/8), kernel.Lanes)
	if size <= 3*width/2 {
		return size
	}
	return width
}

func (s *solver) filter(p plan) {
	total, highest := s.work+p.workLeft, 0
	report := func() {
		if s.Progress != nil {
			s.Progress(s.work, max(total, s.work+1))
		}
	}
	report()
	s.space.filter(p.recurrences, func(degree int) {
		s.work, highest = s.work+int64(degree), max(highest, degree)
		report()
	})
	s.work += int64(roundCost * (len(p.recurrences) - p.settledPanels()))
	s.degree += highest
}

// rayleighRitz solves XᵀAX·C = XᵀX·C·Θ and sets X ← X·C. The panels that the plan
// left alone still hold converged Ritz vectors, so their part of XᵀAX needs no product.
func (s *solver) rayleighRitz(p plan) error {
	gram, whitening, err := s.wellConditionedGram(tolerableGrowth(p.target))
	if err != nil {
		return err
	}
	h, settled := dense.New64(gram.Rows, gram.Rows), p.settledPanels()
	for i := range settled * kernel.Lanes {
		for j := range i + 1 {
			h.Set(i, j, gram.At(i, j)*(s.values[i]+s.values[j])/2)
		}
	}
	s.space.project(h, settled)
	h.MirrorLower()
	values, rotation := dense.SymmetricEigen(dense.Product(whitening.Transposed(), dense.Product(h, whitening)))
	s.values = values
	s.space.rotate(dense.Product(whitening, rotation))
	return s.measure()
}

// tolerableGrowth is for a round that may reach this residual. Errors in the Gram matrix,
// times the square of the growth, end up in the residuals and in XᵀX.
func tolerableGrowth(target float64) float64 { return max(4, math.Sqrt(target/rounding/4)) }

// wellConditionedGram returns XᵀX and a matrix that makes X orthonormal. While the
// columns are too near dependence for a float32 Gram matrix to resolve, it first
// separates them by shifted Cholesky QR, and replaces those that are beyond help.
func (s *solver) wellConditionedGram(maxGrowth float64) (gram, whitening dense.Matrix64, err error) {
	const shift, passesBeforeReplacing, maxPasses = 1e-5, 3, 12
	for pass := 1; pass <= maxPasses; pass++ {
		gram = s.space.gram()
		w := dense.Whiten(gram, 0, maxGrowth)
		weak := slices.Index(w.Growth, math.Inf(1))
		switch {
		case weak < 0:
			s.growth = slices.Max(w.Growth)
			return gram, w.Factor, nil
		case !finite(gram.Data):
			return gram, whitening, ErrNotFinite
		case pass%(passesBeforeReplacing+1) == 0 || gram.At(weak, weak) == 0:
			s.key = s.key.At(0)
			s.space.randomize(s.key, weak)
		default:
			s.space.rotate(dense.Whiten(gram, shift, math.MaxFloat64).Factor)
		}
	}
	return gram, whitening, errors.New("the block of vectors cannot be made orthonormal")
}

// measure computes the true residuals, and widens the spectrum to hold the Ritz values.
func (s *solver) measure() error {
	s.residuals = s.space.residuals(s.values)
	if err := s.space.ctx.Err(); err != nil {
		return err
	}
	if !finite(s.values) || !finite(s.residuals) {
		return ErrNotFinite
	}
	s.history = append(s.history, slices.Max(s.residuals[:s.Wanted]))
	if last := len(s.values) - 1; s.values[last] < s.lo {
		s.lo = s.values[last] - s.residuals[last]
	}
	return nil
}

func finite(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}

func (s *solver) worst() float64  { return s.history[len(s.history)-1] }
func (s *solver) converged() bool { return s.worst() <= s.Tolerance }

// stalled reports whether the budget is spent, or many rounds have gained next to nothing.
func (s *solver) stalled() bool {
	const patience, gain = 12, 0.9
	rounds := len(s.history)
	if rounds >= maxRounds || s.degree >= maxDegree {
		return true
	}
	return rounds > patience && slices.Min(s.history[rounds-patience:]) > gain*slices.Min(s.history[:rounds-patience])
}

func (s *solver) result(err error) (*Result, error) {
	if err != nil {
		return nil, err
	}
	k, next := s.Wanted, math.NaN()
	if k < len(s.values) {
		next = s.values[k]
	}
	return &Result{
		Values: s.values[:k], Vectors: s.space.block.ColRange(0, k), Residuals: s.residuals[:k],
		Next: next, Converged: s.converged(),
	}, nil
}
