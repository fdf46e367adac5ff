package certify

import (
	"context"
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/lanczos"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
)

const (
	denseLimit   = 400 // vertices
	lanczosDoubt = 1e-9
)

// shift returns the c that makes Ā + c·I positive semidefinite. The gap is then
// 1 + c minus the largest eigenvalue of Q(Ā + c·I)Q.
func (s *Span) shift() float64 { return -s.Graph.LowestEigenvalue() }

func (s *Span) denseGap() float64 {
	n := s.Basis.Rows
	q, shifted := dense.Identity(n), dense.New64(n, n)
	kernel.AddScaled(q.Data, -1, dense.Product(s.Basis, s.Basis.Transposed()).Data)
	s.Graph.Exact(n).Apply(shifted, q)
	kernel.AddScaled(shifted.Data, s.shift(), q.Data)
	return 1 + s.shift() - dense.SymmetricValues(dense.SymmetricGram(q, shifted))[0]
}

// lanczosGap rests on Kuczyński and Woźniakowski (1992): after q Lanczos steps from a
// Gaussian vector, the largest eigenvalue of a positive semidefinite matrix exceeds
// θ/(1−e) with probability at most 1.648·√n·exp(−√e·(2q−1)), whatever its spectrum.
func (s *Span) lanczosGap(ctx context.Context, seed uint64, progress func(done, total int64)) (float64, error) {
	n, e := s.Basis.Rows, 1e-3
	if n*s.Basis.Cols+s.Graph.Entries() < 1<<21 {
		e /= 4 // twice the steps, where they are cheap
	}
	steps := int(math.Ceil((math.Log(1.648*math.Sqrt(float64(n))/lanczosDoubt)/math.Sqrt(e) + 1) / 2))
	operator, done := s.Graph.Exact(1), int64(0)
	ritz, err := lanczos.RitzValues(ctx, lanczos.Operator{
		Size: n,
		Apply: func(dst, src []float64) {
			operator.Apply(dense.Wrap(n, 1, dst), dense.Wrap(n, 1, src))
			kernel.AddScaled(dst, s.shift(), src)
			done++
			progress(done, int64(steps))
		},
		Confine: s.removeSpan,
	}, steps, random.NewKey(seed, "gap"))
	if err != nil {
		return 0, err
	}
	return 1 + s.shift() - max(0, ritz[0])/(1-e), nil
}

// removeSpan sets v ← Q·v.
func (s *Span) removeSpan(v []float64) {
	within := parallel.Sum(len(v), 4*rowChunk, s.Basis.Cols, func(lo, hi int, sums []float64) {
		for x := lo; x < hi; x++ {
			kernel.AddScaled(sums, v[x], s.Basis.Row(x))
		}
	})
	parallel.For(len(v), 4*rowChunk, func(lo, hi int) {
		for x := lo; x < hi; x++ {
			v[x] -= kernel.Dot(within, s.Basis.Row(x))
		}
	})
}
