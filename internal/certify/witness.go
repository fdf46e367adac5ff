package certify

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// Witness is the least-squares probe, whose scores are VVᵀG.
type Witness struct {
	Predictions []int32
	// HeldOutError is the weighted error when each vertex in turn is left out of the fit.
	HeldOutError float64
}

// Witnesses fits the labels on the first ks[0], ks[1], … columns of an orthonormal basis
// whose first column is √w, in one pass of O(n·k·classes). Leaving x out subtracts its
// leverage ‖V_x‖² times its own row of G from its scores, and rescales them.
func Witnesses(basis dense.Matrix64, labels graph.Labels, ks []int) []Witness {
	coefficients := fitWitness(basis, labels)
	witnesses := make([]Witness, len(ks))
	for i := range witnesses {
		witnesses[i].Predictions = make([]int32, basis.Rows)
	}
	const block = 64
	errors := parallel.Sum(basis.Rows, rowChunk, len(ks), func(first, end int, wrong []float64) {
		scores := dense.New64(block, labels.Count)
		part := dense.New64(block, labels.Count) // what the columns from one k to the next add
		leverage := make([]float64, block)
		for lo := first; lo < end; lo += block {
			rows := basis.RowRange(lo, min(end, lo+block))
			from := 0
			clear(scores.Data)
			clear(leverage)
			for i, k := range ks {
				added := rows.ColRange(from, k)
				dense.Mul(part.RowRange(0, rows.Rows), added, coefficients.RowRange(from, k))
				kernel.AddScaled(scores.Data, 1, part.Data)
				for r := range rows.Rows {
					leverage[r] += kernel.Dot(added.Row(r), added.Row(r))
					row := scores.Row(r)
					own := labels.Class[lo+r]
					root := rows.At(r, 0) // √w
					best, rival := argmaxBeside(row, own)
					witnesses[i].Predictions[lo+r] = best
					if row[own]-leverage[r]*root <= rival+slack*root {
						wrong[i] += root * root
					}
				}
				from = k
			}
		}
	})
	ranks.Sum(labels.World, errors)
	for i := range witnesses {
		witnesses[i].HeldOutError = errors[i]
	}
	return witnesses
}

// fitWitness returns VᵀG.
func fitWitness(basis dense.Matrix64, labels graph.Labels) dense.Matrix64 {
	byClass := dense.New64(labels.Count, basis.Cols)
	for x, class := range labels.Class {
		kernel.AddScaled(byClass.Row(int(class)), basis.At(x, 0), basis.Row(x))
	}
	ranks.Sum(labels.World, byClass.Data)
	return byClass.Transposed()
}

// argmaxBeside returns the first of the best classes, and the best score of a class other than own.
func argmaxBeside(scores []float64, own int32) (best int32, rival float64) {
	best, rival = own, -2
	for class, score := range scores {
		if score > rival && int32(class) != own {
			best, rival = int32(class), score
		}
	}
	if scores[own] > rival || scores[own] == rival && own < best {
		best = own
	}
	return best, rival
}

// HeldOutErrors returns the witnesses' errors.
func HeldOutErrors(witnesses []Witness) []float64 {
	errors := make([]float64, len(witnesses))
	for i, witness := range witnesses {
		errors[i] = witness.HeldOutError
	}
	return errors
}

// Ladder returns 1, 2, 3, 4, 6, 8, 12, … up to k, which comes last.
func Ladder(k int) []int {
	var ks []int
	for power := 1; power < k; power *= 2 {
		ks = append(ks, power, min(k, power+power/2))
	}
	return slices.Compact(append(ks, k))
}
