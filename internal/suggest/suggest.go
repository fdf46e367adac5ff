// Package suggest chooses the things whose labels would teach a probe most (active learning), and
// recognises labels that were chosen so.
package suggest

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/random"
)

const (
	// The pool has at least leastPool things, and poolPerPick for each that is asked for.
	leastPool, poolPerPick = 3000, 20
	// rivals is the number of things among which each pick is the best. The best of thousands is an extreme one,
	// such as a hub, and its label misleads wherever the vectors explain the classes poorly.
	rivals = 50
	// penalty is that of the ridge regression whose variance the picks lower.
	penalty = 0.5
)

// PoolSize returns the number of things among which count are picked.
func PoolSize(count int) int { return max(leastPool, poolPerPick*count) }

// Draw returns count of some positions, or all, uniformly and in random order.
func Draw(positions []int32, count int, key random.Key) []int32 {
	drawn := slices.Clone(positions)
	stream := key.Stream()
	count = min(count, len(drawn))
	for i := range count {
		j := i + stream.IntN(len(drawn)-i)
		drawn[i], drawn[j] = drawn[j], drawn[i]
	}
	return drawn[:count]
}

// Pool is the things among which some are picked, in random order.
type Pool struct {
	Units   dense.Matrix // their vectors, at length 1
	Doubts  []float64
	Weights []float64 // their shares of all pairs
}

// Pick returns count rows of the pool. Each is the one, of the next few, whose label would most lower the variance of
// ridge predictions over the pool, given the labelled rows and the earlier picks. A row counts, both as a pick and
// as a prediction, by its doubt d. As a pick it also counts by the root of its weight w, since a thing with few
// pairs or words has a noisy vector. The weight is cut off at the median, since hubs are unlike the rest.
//
// With U the pool, S = (LᵀL + penalty·I)⁻¹, Z = U·S and Y = Z·Σ d·u·uᵀ, the gain of row i is
// √w·d·(Y_i·Z_i)/(1 + Z_i·U_i). It costs 6·pool·k² operations, and 6·pool·k a pick.
func (p *Pool) Pick(ctx context.Context, labelled dense.Matrix, count int) ([]int, error) {
	u := dense.Convert[float64](p.Units)
	weighted := u.Clone()
	merits := make([]float64, u.Rows)
	median := slices.Sorted(slices.Values(p.Weights))[u.Rows/2]
	for i, doubt := range p.Doubts {
		floats.Scale(doubt, weighted.Row(i))
		merits[i] = doubt * math.Sqrt(min(p.Weights[i], median))
	}
	z := dense.Product(u, covariance(labelled))
	y := dense.Product(z, dense.SymmetricGram(u, weighted))

	var picks []int
	taken, next := make([]bool, u.Rows), 0
	for len(picks) < min(count, u.Rows) && ctx.Err() == nil {
		best, bestGain := -1, 0.0
		for left := min(rivals, u.Rows-len(picks)); left > 0; next = (next + 1) % u.Rows {
			if taken[next] {
				continue
			}
			left--
			gain := merits[next] * kernel.Dot(y.Row(next), z.Row(next)) / (1 + kernel.Dot(z.Row(next), u.Row(next)))
			if best < 0 || gain > bestGain {
				best, bestGain = next, gain
			}
		}
		picks = append(picks, best)
		taken[best] = true

		// The formula of Sherman and Morrison adds the pick to the labelled rows.
		zBest, yBest := slices.Clone(z.Row(best)), slices.Clone(y.Row(best))
		scale := 1 + kernel.Dot(zBest, u.Row(best))
		for i := range u.Rows {
			factor := -kernel.Dot(u.Row(i), zBest) / scale
			kernel.AddScaled(z.Row(i), factor, zBest)
			kernel.AddScaled(y.Row(i), factor, yBest)
		}
	}
	return picks, ctx.Err()
}

// covariance returns (LᵀL + penalty·I)⁻¹.
func covariance(labelled dense.Matrix) dense.Matrix64 {
	const rounding = 1e-9
	gram := dense.New64(labelled.Cols, labelled.Cols)
	if labelled.Rows > 0 {
		gram = dense.SymmetricGram(labelled, labelled)
	}
	for i := range gram.Rows {
		gram.Row(i)[i] += penalty
	}
	factor := dense.Whiten(gram, rounding, 1/rounding).Factor
	return dense.Product(factor, factor.Transposed())
}

// Doubt is 1 less the gap between the two highest probabilities or, if classes are not exclusive,
// between the likelier and the less likely answer for the least certain class.
func Doubt(probabilities []float64, multiLabel bool) float64 {
	var first, second, unsure float64
	for _, p := range probabilities {
		first, second = max(first, p), max(second, min(first, p))
		unsure = max(unsure, 2*min(p, 1-p))
	}
	if multiLabel {
		return unsure
	}
	return 1 - first + second
}
