package certify

import (
	"context"
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/lanczos"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

const (
	denseLimit   = 400  // the most vertices for which the gap comes from a dense solver
	lanczosDoubt = 1e-9 // the probability that the gap of a larger graph is wrong
)

// BoundGap sets Gap, and tells progress of each step.
func (s *Span) BoundGap(ctx context.Context, seed uint64, progress func(done, total int64)) (err error) {
	switch n := s.Graph.Owners().Total(); {
	case s.Basis.Cols == n:
		s.Gap = math.Inf(1)
	case n <= denseLimit:
		s.Gap = s.denseGap()
	default:
		s.Gap, err = s.lanczosGap(ctx, seed, progress)
		s.Doubt = lanczosDoubt
	}
	return err
}

// denseGap returns 2 minus the largest eigenvalue of Q(Ā + I)Q. The shift keeps the zeros
// that Q adds from being the largest.
func (s *Span) denseGap() float64 {
	w, n := s.Graph.World(), s.Graph.Owners().Total()
	whole := dense.Wrap(n, s.Basis.Cols, ranks.AllGather(w, s.Basis.Clone().Data))
	q := dense.Identity(n).RowRange(s.Graph.Owners().Own(w)).Clone()
	kernel.AddScaled(q.Data, -1, dense.Product(s.Basis, whole.Transposed()).Data)
	shifted := dense.New64(s.Basis.Rows, n)
	s.exact.Apply(shifted, q)
	kernel.AddScaled(shifted.Data, 1, q.Data)
	return 2 - dense.SymmetricValues(gram(w, q, shifted))[0]
}

// lanczosGap returns 1 minus a ceiling on Ā in the range of Q. A step costs
// O(entries + n·k).
func (s *Span) lanczosGap(ctx context.Context, seed uint64, progress func(done, total int64)) (float64, error) {
	n := s.Basis.Rows
	lost := 0.01 // the fraction of the gap by which the bound may fall short
	if s.Graph.Owners().Total()*s.Basis.Cols+s.Graph.Entries() < 1<<23 {
		lost = 0.002 // about twice the steps, where they are cheap
	}
	tolerance := lost * max(0.1, s.Ritz[len(s.Ritz)-1])
	ceiling, err := lanczos.Ceiling(ctx, lanczos.Operator{
		Size:    n,
		World:   s.Graph.World(),
		Apply:   func(dst, src []float64) { s.exact.Apply(dense.Wrap(n, 1, dst), dense.Wrap(n, 1, src)) },
		Confine: s.removeSpan,
	}, lanczosDoubt, tolerance, random.NewKey(seed, "gap"), progress)
	return 1 - ceiling, err
}

// removeSpan sets v ← Q·v.
func (s *Span) removeSpan(v []float64) {
	within := parallel.Sum(len(v), 4*rowChunk, s.Basis.Cols, func(lo, hi int, sums []float64) {
		dense.Mul(dense.Wrap(1, len(sums), sums), dense.Wrap(1, hi-lo, v[lo:hi]), s.Basis.RowRange(lo, hi))
	})
	ranks.Sum(s.Graph.World(), within)
	parallel.For(len(v), 4*rowChunk, func(lo, hi int) {
		for x := lo; x < hi; x++ {
			v[x] -= kernel.Dot(within, s.Basis.Row(x))
		}
	})
}
