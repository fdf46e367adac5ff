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
	Wanted int // how many eigenpairs, from 1 to the operator's size
	// Tolerance bounds ‖Ax − θx‖, for unit x. The solver also aims for a sine of 100 times
	// this between the span of its vectors and the true one.
	Tolerance float64
	// Walk says that the operator is a graph's. The residual of a vector whose value is near 1 must then
	// be small beside 1 − θ, or a chain comes out of order.
	Walk bool
	Seed uint64
	// Progress, if not nil, is told the work done and an estimate of the whole.
	Progress func(done, total int64)
	// World, if not nil, holds the ranks that each have some rows of the operator and the vectors.
	World      *ranks.World
	Checkpoint *Checkpoint // nil for none
	Start      *Start      // nil for noise
}

// Result holds the wanted Ritz pairs, largest first.
type Result struct {
	Values    []float64
	Vectors   dense.Matrix // orthonormal; its memory has room for one more column, unless all are wanted
	Residuals []float64    // measured on Vectors, by a product of their own
	Angle     float64      // an estimate of the sine of the largest angle to the true span
	Ambiguous []int        // the columns whose eigenvalues are too near another to tell the vectors apart
	Converged bool         // whether every residual is within the tolerance
	Inexact   []int        // the light rows of a Weighted operator that could not be made accurate

	// Spares are the rough columns that follow, for a later Start. The first is the room that Vectors has.
	Spares      dense.Matrix
	SpareValues []float64
}

// The budget: rounds, and the sum of their highest degrees.
const maxRounds, maxDegree = 200, 50_000

// ErrNotFinite means that the operator gave NaN or infinity.
var ErrNotFinite = errors.New("the operator's product is not finite")

// state is what one round leaves to the next, beside the block. A checkpoint stores it.
// After each round the block's columns are Ritz vectors, with these values and residuals.
type state struct {
	Lo        float64 // the lower end of the spectrum
	Edge      float64 // at most the width-th eigenvalue
	Growth    float64 // by which the last orthonormalisation magnified rounding errors
	Values    []float64
	Residuals []float64
	History   []float64 // the largest wanted residual after each round
	Degree    int       // the sum of the rounds' highest degrees
	Work      int64     // products with a panel, or their like
	Key       random.Key
	// Content says that the gaps have asked for more than could be reached, so the tolerance must do.
	Content bool
}

// A solver is one call of Solve.
type solver struct {
	Options
	state
	space   *space
	hi      float64   // the upper end of the spectrum
	savedAt time.Time // of the last checkpoint
	goals   []float64 // the residual that each wanted column, and after a Start the first spare one, must reach

	// These are set by refineLightRows.
	lightErrors []float64 // for each wanted column
	inexact     []int
	watchedFrom int // the first round that counts towards a stall
}

// Solve returns the top eigenpairs, or the best that it reached when progress stalls.
func Solve(ctx context.Context, operator Operator, options Options) (*Result, error) {
	s := &solver{Options: options}
	s.Key = random.NewKey(options.Seed, "subspace")
	s.Lo, s.hi = operator.Bounds()
	s.Edge = s.Lo
	s.space = newSpace(ctx, options.World, operator, options.Wanted)
	resumed, err := s.resume()
	if err != nil {
		return nil, err
	}
	if s.space.isWhole() {
		s.space.setIdentity()
		return s.result(s.rayleighRitz(plan{target: s.Tolerance}))
	}
	if resumed {
		s.setGoals()
	} else {
		s.space.randomize(s.Key, 0)
	}
	if err := s.iterate(); err != nil {
		return nil, err
	}
	return s.result(s.refineLightRows())
}

// iterate runs rounds until the columns are accurate, or stall.
func (s *solver) iterate() error {
	for {
		next, err := s.plan()
		if err != nil {
			return err
		}
		if len(s.History) == 0 && s.Start != nil { // only now, since the plan has measured the noise
			s.fill()
		}
		s.filter(next)
		err = s.rayleighRitz(next)
		if err == nil && s.accurate() && s.Growth > tolerableGrowth(s.Tolerance) {
			// The round beat its target, so its columns are not orthogonal enough for a final result.
			err = s.rayleighRitz(plan{target: s.Tolerance})
		}
		if err != nil {
			return err
		}
		s.giveUpOnGapsIfStuck()
		if s.accurate() || s.stalled(12) {
			return nil
		}
		if err := s.saveIfDue(); err != nil {
			return err
		}
	}
}

// Width returns the number of columns that the solver keeps. The spare ones put a gap
// between the wanted eigenvalues and the damped ones. A block that would hold most of
// the space holds all of it, and then one Rayleigh–Ritz step is a dense solver.
func Width(size, wanted int) int {
	var width int
	switch {
	case wanted <= 3:
		width = kernel.NarrowLanes
	case wanted <= 8:
		width = kernel.Lanes
	default:
		width = kernel.Lanes * parallel.Chunks(wanted+max(kernel.Lanes, wanted/8), kernel.Lanes)
	}
	if size <= 3*width/2 {
		return size
	}
	return width
}

func (s *solver) filter(p plan) {
	total, highest := s.Work+p.workLeft, 0
	report := func() {
		if s.Progress != nil {
			s.Progress(s.Work, max(total, s.Work+1))
		}
	}
	report()
	s.space.filter(p.recurrences, func(degree int) {
		s.Work += int64(degree)
		highest = max(highest, degree)
		report()
	})
	s.Work += int64(roundCost * (len(p.recurrences) - p.settledPanels()))
	s.Degree += highest
}

// rayleighRitz solves XᵀAX·C = XᵀX·C·Θ and sets X ← X·C. The panels that the plan
// left alone still hold converged Ritz vectors, so their part of XᵀAX needs no product.
func (s *solver) rayleighRitz(p plan) error {
	gram, whitening, err := s.wellConditionedGram(tolerableGrowth(p.target))
	if err != nil {
		return err
	}
	h, settled := dense.New64(gram.Rows, gram.Rows), p.settledPanels()
	for i := range settled * s.space.lanes {
		for j := range i + 1 {
			h.Set(i, j, gram.At(i, j)*(s.Values[i]+s.Values[j])/2)
		}
	}
	s.space.project(h, settled)
	h.MirrorLower()
	whitened := dense.Product(whitening.Transposed(), dense.Product(h, whitening))
	values, rotation := dense.SymmetricEigen(whitened)
	s.Values = values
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
	const shift = 1e-5
	const passesBeforeReplacing, maxPasses = 3, 12
	for pass := 1; pass <= maxPasses; pass++ {
		gram = s.space.gram()
		w := dense.Whiten(gram, 0, maxGrowth)
		weak := slices.Index(w.Growth, math.Inf(1))
		switch {
		case weak < 0:
			s.Growth = slices.Max(w.Growth)
			return gram, w.Factor, nil
		case !finite(gram.Data):
			return gram, whitening, ErrNotFinite
		case pass%(passesBeforeReplacing+1) == 0 || gram.At(weak, weak) == 0:
			s.Key = s.Key.At(0)
			s.space.randomize(s.Key, weak)
		default:
			s.space.rotate(dense.Whiten(gram, shift, math.MaxFloat64).Factor)
		}
	}
	return gram, whitening, errors.New("the block of vectors cannot be made orthonormal")
}

// measure computes the true residuals, and widens the spectrum to hold the Ritz values.
func (s *solver) measure() error {
	s.Residuals = s.space.residuals(s.Values)
	if err := s.space.ctx.Err(); err != nil {
		return err
	}
	if !finite(s.Values) || !finite(s.Residuals) {
		return ErrNotFinite
	}
	s.History = append(s.History, slices.Max(s.Residuals[:s.Wanted]))
	s.setGoals()
	// Below a Gram matrix's 0 there is only the rounding that has crept in along a deflated vector.
	if last := len(s.Values) - 1; s.Values[last] < s.Lo && s.Lo != 0 {
		s.Lo = s.Values[last] - s.Residuals[last]
	}
	return nil
}

func finite(values []float64) bool {
	return !slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v) || math.IsInf(v, 0) })
}

func (s *solver) worst() float64  { return s.History[len(s.History)-1] }
func (s *solver) converged() bool { return s.worst() <= s.Tolerance }

func (s *solver) budgetSpent() bool { return len(s.History) >= maxRounds || s.Degree >= maxDegree }

// stalled reports whether the budget is spent, or so many rounds have gained next to nothing.
func (s *solver) stalled(patience int) bool {
	const gain = 0.9
	history := s.History[s.watchedFrom:]
	recent := len(history) - patience
	return s.budgetSpent() || recent > 0 && slices.Min(history[recent:]) > gain*slices.Min(history[:recent])
}

func (s *solver) result(err error) (*Result, error) {
	if err != nil {
		return nil, err
	}
	k := s.Wanted
	angle, ambiguous := s.ritz().Angles()
	return &Result{
		Values:    s.Values[:k],
		Vectors:   s.space.block.ColRange(0, k),
		Residuals: s.Residuals[:k],
		Angle:     angle,
		Ambiguous: ambiguous,
		Converged: s.converged(),
		Inexact:   s.inexact,

		Spares:      s.space.block.ColRange(k, s.space.width),
		SpareValues: s.Values[k:],
	}, nil
}
