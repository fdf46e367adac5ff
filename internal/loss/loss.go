// Package loss has the spectral contrastive loss of a batch, and its gradient.
package loss

import (
	"math"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// taskPairs is the number of pairs in one task.
const taskPairs = 32

// Spectral is, for the outputs z_i and z'_i of N independent positive pairs,
//
//	−(2/N) Σ_i z_iᵀz'_i + 1/(N(N−1)) Σ_{i≠j} (z_iᵀz'_j)²
//
// whose expectation is the loss of the theory. With a clip m, each output is first moved to
// the nearest point of the ball of squared radius m, and the loss is divided by m.
//
// For k outputs it costs 6N²k flops, and allocates nothing. Ranks divide that: each has n of
// the pairs, and multiplies its z_i with the z'_j of all.
type Spectral struct {
	pairs int // n
	clip  float64

	world  *ranks.World
	owners ranks.Split // of the N pairs

	outputs, gradient dense.Matrix // the caller's
	firsts, seconds   dense.Matrix // n × k and N × k: the clipped z and z'
	shrink            []float64    // the factor by which each output was clipped
	transposed        dense.Matrix // k × N: of seconds
	slopes            dense.Matrix // n × N: the loss's derivatives by each z_iᵀz'_j
	bySeconds         dense.Matrix // N × k: and by seconds
	terms             []float64    // of the loss, by i

	team  *parallel.Team
	tasks struct{ clip, transpose, compare, differentiate, unclip func(worker, task int) }
}

// New returns the loss of a 2N × k matrix of outputs, N ≥ 2, whose row i pairs with row N + i.
// Gradient has the same shape. A clip of 0 is none.
func New(outputs, gradient dense.Matrix, clip float64) *Spectral {
	return Sharded(nil, outputs, gradient, clip)
}

// Sharded is New for ranks that each have some of a batch's pairs.
func Sharded(w *ranks.World, outputs, gradient dense.Matrix, clip float64) *Spectral {
	n, k := outputs.Rows/2, outputs.Cols
	owners := ranks.Held(w, n)
	all := owners.Total()
	// Padding with zeros keeps every product in the vector kernels.
	padded := func(rows, cols int) dense.Matrix { return dense.New(rows, (cols+15)&^15) }
	s := &Spectral{
		pairs:      n,
		clip:       clip,
		world:      w,
		owners:     owners,
		outputs:    outputs,
		gradient:   gradient,
		firsts:     dense.New(n, k),
		seconds:    dense.New(all, k),
		shrink:     make([]float64, 2*n),
		transposed: padded(k, all),
		slopes:     padded(n, all),
		bySeconds:  dense.New(all, k),
		terms:      make([]float64, n),
		team:       parallel.NewTeam(parallel.Chunks(all, taskPairs)),
	}
	over := func(count int, phase func(lo, hi int)) func(_, task int) {
		return func(_, task int) { phase(task*taskPairs, min(count, (task+1)*taskPairs)) }
	}
	s.tasks.clip = over(n, s.clipOutputs)
	s.tasks.transpose = over(all, s.transpose)
	s.tasks.compare = over(n, s.compare)
	s.tasks.differentiate = over(all, s.differentiate)
	s.tasks.unclip = over(n, s.unclipOutputs)
	return s
}

// Evaluate returns the loss of the outputs as they are now, and sets the gradient.
func (s *Spectral) Evaluate() (loss float64) {
	own, all := parallel.Chunks(s.pairs, taskPairs), parallel.Chunks(s.seconds.Rows, taskPairs)
	s.team.Each(own, s.tasks.clip)
	ranks.Complete(s.world, s.seconds.Data, s.owners, s.seconds.Cols)
	s.team.Each(all, s.tasks.transpose)
	s.team.Each(own, s.tasks.compare)
	s.team.Each(all, s.tasks.differentiate)
	ranks.Sum(s.world, s.bySeconds.Data)
	s.team.Each(own, s.tasks.unclip)
	for _, term := range s.terms {
		loss += term
	}
	return ranks.Total(s.world, loss)
}

// place returns the position of one of this rank's pairs in the whole batch.
func (s *Spectral) place(pair int) int { return s.owners[s.world.Rank()] + pair }

// clipped returns where a row of the outputs is kept, once clipped.
func (s *Spectral) clipped(i int) []float32 {
	if i < s.pairs {
		return s.firsts.Row(i)
	}
	return s.seconds.Row(s.place(i - s.pairs))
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
			z, clipped := s.outputs.Row(i), s.clipped(i)
			s.shrink[i] = 1
			if s.clip > 0 {
				s.shrink[i] = min(1, math.Sqrt(s.clip/dot(z, z)))
			}
			for j, value := range z {
				clipped[j] = value * float32(s.shrink[i])
			}
		}
	}
}

func (s *Spectral) transpose(lo, hi int) {
	for pair := lo; pair < hi; pair++ {
		for j, value := range s.seconds.Row(pair) {
			s.transposed.Set(j, pair, value)
		}
	}
}

// compare multiplies some z_i with every z'_j, and finds their gradient. It is the only place
// where samples serve as negatives.
func (s *Spectral) compare(lo, hi int) {
	n := float64(s.seconds.Rows)
	positive, negative := -2/n, 1/(n*(n-1))
	if s.clip > 0 {
		positive, negative = positive/s.clip, negative/s.clip
	}
	dense.Mul(s.slopes.RowRange(lo, hi), s.firsts.RowRange(lo, hi), s.transposed)
	for i := lo; i < hi; i++ {
		row, partner := s.slopes.Row(i), s.place(i)
		own := float64(row[partner])
		row[partner] = 0
		s.terms[i] = positive*own + negative*dot(row, row)
		for j := range row {
			row[j] *= float32(2 * negative)
		}
		row[partner] = float32(positive)
	}
	dense.Mul(s.gradient.RowRange(lo, hi), s.slopes.RowRange(lo, hi).ColRange(0, s.seconds.Rows), s.seconds)
}

func (s *Spectral) differentiate(lo, hi int) {
	dense.MulT(s.bySeconds.RowRange(lo, hi), s.slopes.ColRange(lo, hi), s.firsts)
}

func (s *Spectral) unclipOutputs(lo, hi int) {
	for pair := lo; pair < hi; pair++ {
		copy(s.gradient.Row(s.pairs+pair), s.bySeconds.Row(s.place(pair)))
		s.unclip(pair)
		s.unclip(s.pairs + pair)
	}
}

// unclip takes a gradient g back through the clip c = shrink·z, to shrink·(g − c·cᵀg/m).
func (s *Spectral) unclip(i int) {
	if s.shrink[i] == 1 {
		return
	}
	g, c := s.gradient.Row(i), s.clipped(i)
	shrink, radial := float32(s.shrink[i]), float32(dot(c, g)/s.clip)
	for j := range g {
		g[j] = shrink * (g[j] - radial*c[j])
	}
}
