// Package loss has the spectral contrastive loss of a batch, and its gradient.
package loss

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// taskPairs is one task's share of a batch.
const taskPairs = 32

// Spectral is, for the outputs z_i and z'_i of N independent positive pairs,
//
//	−(2/N) Σ_i z_iᵀz'_i + 1/(N(N−1)) Σ_{i≠j} (z_iᵀz'_j)²
//
// whose expectation is the loss of the theory. With a clip m, each output is first moved to
// the nearest point of the ball of squared radius m, and the loss is divided by m.
//
// For k outputs it costs 6N²k flops, and allocates nothing.
type Spectral struct {
	pairs int
	clip  float64

	outputs, gradient dense.Matrix // the caller's
	clipped           dense.Matrix // 2N × k
	shrink            []float64    // the factor by which each output was clipped
	seconds           dense.Matrix // k × N: the clipped z', transposed
	slopes            dense.Matrix // N × N: the loss's derivatives by each z_iᵀz'_j
	shares            []float64    // of the loss, by i

	team   *parallel.Team
	phases []func(worker, task int)
}

// New returns the loss of a 2N × k matrix of outputs, N ≥ 2, whose row i pairs with row N + i.
// Gradient has the same shape. A clip of 0 is none.
func New(outputs, gradient dense.Matrix, clip float64) *Spectral {
	n, k := outputs.Rows/2, outputs.Cols
	// Padding with zeros keeps every product in the vector kernels.
	padded := func(rows, cols int) dense.Matrix { return dense.New(rows, (cols+15)&^15) }
	s := &Spectral{
		pairs: n, clip: clip, outputs: outputs, gradient: gradient,
		clipped: dense.New(2*n, k), shrink: make([]float64, 2*n),
		seconds: padded(k, n), slopes: padded(n, n), shares: make([]float64, n),
		team: parallel.NewTeam(parallel.Chunks(n, taskPairs)),
	}
	for _, phase := range []func(lo, hi int){s.clipOutputs, s.compare, s.differentiate} {
		s.phases = append(s.phases, func(_, task int) { phase(task*taskPairs, min(n, (task+1)*taskPairs)) })
	}
	return s
}

// Evaluate returns the loss of the outputs as they are now, and sets the gradient.
func (s *Spectral) Evaluate() (loss float64) {
	for _, phase := range s.phases {
		s.team.Each(parallel.Chunks(s.pairs, taskPairs), phase)
	}
	for _, share := range s.shares {
		loss += share
	}
	return loss
}

func dot(x, y []float32) (sum float64) {
	for i, value := range x {
		sum += float64(value) * float64(y[i])
	}
	return sum
}

func (s *Spectral) clipOutputs(lo, hi int) {
	for pair := lo; pair < hi; pair++ {
		for _, i := range [...]int{pair, s.pairs + pair} {
			z, clipped := s.outputs.Row(i), s.clipped.Row(i)
			if s.shrink[i] = 1; s.clip > 0 {
				s.shrink[i] = min(1, math.Sqrt(s.clip/dot(z, z)))
			}
			for j, value := range z {
				clipped[j] = value * float32(s.shrink[i])
			}
		}
		for j, value := range s.clipped.Row(s.pairs + pair) {
			s.seconds.Set(j, pair, value)
		}
	}
}

// compare meets some z_i with every z'_j. It is the only place where samples meet as negatives.
func (s *Spectral) compare(lo, hi int) {
	n := float64(s.pairs)
	positive, negative := -2/n, 1/(n*(n-1))
	if s.clip > 0 {
		positive, negative = positive/s.clip, negative/s.clip
	}
	dense.Mul(s.slopes.RowRange(lo, hi), s.clipped.RowRange(lo, hi), s.seconds)
	for i := lo; i < hi; i++ {
		row := s.slopes.Row(i)
		own := float64(row[i])
		row[i] = 0
		s.shares[i] = positive*own + negative*dot(row, row)
		for j := range row {
			row[j] *= float32(2 * negative)
		}
		row[i] = float32(positive)
	}
}

func (s *Spectral) differentiate(lo, hi int) {
	n := s.pairs
	dense.Mul(s.gradient.RowRange(lo, hi), s.slopes.RowRange(lo, hi).ColRange(0, n), s.clipped.RowRange(n, 2*n))
	dense.MulT(s.gradient.RowRange(n+lo, n+hi), s.slopes.ColRange(lo, hi), s.clipped.RowRange(0, n))
	for pair := lo; pair < hi; pair++ {
		s.unclip(pair)
		s.unclip(n + pair)
	}
}

// unclip takes a gradient g back through the clip c = shrink·z, to shrink·(g − c·cᵀg/m).
func (s *Spectral) unclip(i int) {
	if s.shrink[i] == 1 {
		return
	}
	g, c := s.gradient.Row(i), s.clipped.Row(i)
	shrink, radial := float32(s.shrink[i]), float32(dot(c, g)/s.clip)
	for j := range g {
		g[j] = shrink * (g[j] - radial*c[j])
	}
}
