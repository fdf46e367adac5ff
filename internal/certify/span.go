// Package certify proves bounds on the error of a linear probe, for the vectors that
// were really computed. Everything here is measured in float64 and takes nothing from
// the solver on trust. docs/proofs.md derives the formulas.
package certify

import (
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// rowChunk is the number of rows in one task of a pass over the basis.
const rowChunk = 512

// Spectrum is what a bound needs to know of the Laplacian L = I − Ā and an orthonormal
// basis V that starts with √w. Q is I − VVᵀ.
type Spectrum struct {
	Ritz     []float64 // θ, the eigenvalues of VᵀLV, from 0 upwards
	Gap      float64   // ν, at most the least eigenvalue of L on the range of Q; +Inf if Q = 0
	Coupling float64   // η = ‖QLV‖₂
	Top      float64   // at least the largest eigenvalue of L; 0 if it is not known
}

// Span is the span of some vectors and the constant, measured on a graph.
type Span struct {
	Spectrum
	Graph *graph.Graph
	Basis dense.Matrix64 // V; its first j columns span what the vectors' first ones do
	// Doubt is the probability that Gap is wrong, which is 0 on a small graph.
	Doubt float64

	exact   *graph.Exact
	inside  dense.Matrix64 // VᵀLV
	outside dense.Matrix64 // (QLV)ᵀ(QLV)
}

// NewSpan measures the span of vectors, which have a row for each vertex. Its Gap is
// not known until BoundGap is called. For k columns it costs O(n·k² + k·entries).
func NewSpan(g *graph.Graph, vectors dense.Matrix) *Span {
	w := g.World()
	s := &Span{Graph: g, Basis: Orthonormalize(w, vectors, g.Roots()), exact: g.Exact()}
	v := s.Basis
	image := dense.New64(v.Rows, v.Cols)
	for lo := 0; lo < v.Cols; lo += graph.Strip {
		hi := min(v.Cols, lo+graph.Strip)
		s.exact.Apply(image.ColRange(lo, hi), v.ColRange(lo, hi))
	}
	adjacency := gram(w, v, image)
	parallel.For(v.Rows, rowChunk, func(lo, hi int) {
		within := dense.New64(hi-lo, v.Cols)
		dense.Mul(within, v.RowRange(lo, hi), adjacency)
		kernel.AddScaled(image.RowRange(lo, hi).Data, -1, within.Data)
	})
	s.outside = gram(w, image, image) // QĀV is −QLV
	s.inside = dense.Identity(v.Cols)
	kernel.AddScaled(s.inside.Data, -1, adjacency.Data)
	s.Spectrum = Spectrum{Ritz: s.ritzValues(v.Cols), Gap: math.NaN(), Coupling: spectralNorm(s.outside), Top: 2}
	if g.Dual() != nil {
		s.Top = 1 // Ā = BᵀB
	}
	return s
}

// gram is dense.SymmetricGram for rows that may be divided among ranks.
func gram(w *ranks.World, a, b dense.Matrix64) dense.Matrix64 {
	product := dense.SymmetricGram(a, b)
	ranks.Sum(w, product.Data)
	return product
}

// Orthonormalize returns an orthonormal basis for root and then each column of vectors
// times root, row by row. A column that adds less than a millionth of its length is
// left out. This is Cholesky QR: the first pass leaves an error of at most 1e-4, and the
// second removes it.
func Orthonormalize(w *ranks.World, vectors dense.Matrix, root []float64) dense.Matrix64 {
	basis := dense.New64(vectors.Rows, vectors.Cols+1)
	parallel.For(basis.Rows, rowChunk, func(lo, hi int) {
		for x := lo; x < hi; x++ {
			row := basis.Row(x)
			row[0] = root[x]
			for j, value := range vectors.Row(x) {
				row[j+1] = root[x] * float64(value)
			}
		}
	})
	for _, maxGrowth := range []float64{1e6, 4} {
		whitening := dense.Whiten(gram(w, basis, basis), 0, maxGrowth)
		factor := whitening.Independent()
		dense.Transform(basis, factor)
		basis = basis.ColRange(0, factor.Cols)
	}
	return basis
}

// ritzValues returns θ for the first k columns. The first is 0, since L√w = 0.
func (s *Span) ritzValues(k int) []float64 {
	values := append(dense.SymmetricValues(s.inside.RowRange(1, k).ColRange(1, k)), 0)
	slices.Reverse(values)
	return values
}

// spectralNorm returns ‖X‖₂, given XᵀX.
func spectralNorm(gram dense.Matrix64) float64 {
	return math.Sqrt(max(0, dense.SymmetricValues(gram)[0]))
}

// Leading returns the spectrum of the first k columns, with no further product. Beyond
// them L is the 2×2 block matrix of the other columns and the range of Q, so it is at
// least the smaller eigenvalue of [θ η; η ν], with θ the other columns' least Ritz value.
func (s *Span) Leading(k int) Spectrum {
	all := s.Basis.Cols
	if k == all {
		return s.Spectrum
	}
	rest := s.inside.RowRange(k, all)
	coupling := dense.Gram(rest.ColRange(0, k), rest.ColRange(0, k))
	for i := range k {
		kernel.AddScaled(coupling.Row(i), 1, s.outside.Row(i)[:k])
	}
	gap := slices.Min(dense.SymmetricValues(rest.ColRange(k, all)))
	if !math.IsInf(s.Gap, 1) {
		gap = (gap+s.Gap)/2 - math.Hypot((gap-s.Gap)/2, s.Coupling)
	}
	return Spectrum{Ritz: s.ritzValues(k), Gap: gap, Coupling: spectralNorm(coupling), Top: s.Top}
}

// Eigenvalue returns a lower bound on μ_i, the i-th smallest eigenvalue of L, for i up
// to k + 1. Dropping the coupling leaves the eigenvalues θ and others above ν, and by
// Weyl's inequality moves none by more than η.
func (s Spectrum) Eigenvalue(i int) float64 {
	uncoupled := s.Gap
	if i <= len(s.Ritz) {
		uncoupled = min(uncoupled, s.Ritz[i-1])
	}
	return max(0, uncoupled-s.Coupling-slack)
}

// Conductance returns a lower bound on ρ_i, for i up to k + 1. The normalised indicators
// of i parts are orthonormal, and their Rayleigh quotients are the conductances. So the
// largest is at least μ_i/2, and by Ky Fan's inequality their mean is at least that of
// μ_1 to μ_i. The second is the better bound wherever the spectrum rises early.
func (s Spectrum) Conductance(parts int) float64 {
	sum := 0.0
	for i := range parts {
		sum += s.Eigenvalue(i + 1)
	}
	return max(s.Eigenvalue(parts)/2, sum/float64(parts))
}
