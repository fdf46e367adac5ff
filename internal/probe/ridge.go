package probe

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
)

// The grid of ridge regressions is every halving with every penalty.
var (
	halvings  = [...]float64{0, 1, 2, 4, 8}
	penalties = [...]float64{0.1, 0.5, 2, 8}
)

// columnWeights returns the candidate weights min(λ_i/λ_2, 1)^t of k columns.
//
// The best t varies widely with the slope of the spectrum. So let h be the power that gives the last
// non-zero column a weight of ½, clamped to [1, 64]. The candidates are t = 0, h, 2h, 4h and 8h.
// Without a positive λ_2 the one candidate is t = 0.
func columnWeights(eigenvalues []float64, k int) [][]float32 {
	positive := 0
	for positive < len(eigenvalues) && eigenvalues[positive] > 0 {
		positive++
	}
	if positive < 2 {
		return [][]float32{slices.Repeat([]float32{1}, k)}
	}
	second, last := eigenvalues[1], eigenvalues[positive-1]
	halving := min(max(1/math.Log2(second/last), 1), 64)
	candidates := make([][]float32, len(halvings))
	for i, times := range halvings {
		candidates[i] = make([]float32, k)
		for column, value := range eigenvalues[:positive] {
			// Dropping what is negligible keeps slow subnormal numbers out of the products.
			if weight := math.Pow(min(value/second, 1), times*halving); weight > 1e-9 {
				candidates[i][column] = float32(weight)
			}
		}
	}
	return candidates
}

// unitRow sets dst to vector ⊙ columns, scaled to length 1, or to zero if it cannot be.
func unitRow(dst, vector, columns []float32) {
	squares := 0.0
	for i, weight := range columns {
		dst[i] = vector[i] * weight
		squares += float64(dst[i]) * float64(dst[i])
	}
	if factor := 1 / math.Sqrt(squares); factor > 0 && factor < math.MaxFloat32 {
		scale(dst, float32(factor))
	} else {
		clear(dst)
	}
}

// moments are the two sides of the normal equations, for unit rows X and 0/1 labels Y.
type moments struct {
	gram  dense.Matrix64 // XᵀX, k × k
	cross dense.Matrix64 // XᵀY, k × classes
}

func newMoments(k, classes int) moments {
	return moments{dense.New64(k, k), dense.New64(k, classes)}
}

// weighting is one candidate for the columns' weights, with each fold's moments under it.
type weighting struct {
	columns []float32
	folds   [foldCount + 1]moments
	// solved keeps the weights for each set of folds and each penalty, which nested cross-validation
	// needs twice. It is nil if they would take too much memory.
	solved *[allFolds + 1][len(penalties)]dense.Matrix
	rows   [foldCount + 1]dense.Matrix // the unit rows of each fold, or none if they would take too much memory
}

// What is kept is bounded: k × classes for the solutions, at 42 MB, and k × examples for the unit rows, at 63 MB.
const mostKeptWeights, mostKeptRows = 1 << 15, 3 << 20

// solution returns the ridge weights for some folds and one of the penalties. Calls for the same ones may not overlap.
func (w *weighting) solution(folds foldSet, penalty int) dense.Matrix {
	if w.solved == nil {
		return w.over(folds).solve(penalties[penalty])
	}
	if w.solved[folds][penalty].Rows == 0 {
		w.solved[folds][penalty] = w.over(folds).solve(penalties[penalty])
	}
	return w.solved[folds][penalty]
}

// newWeighting costs k² operations for each example.
func (t *Trainer) newWeighting(columns []float32) weighting {
	const chunk = 16384 // examples whose unit rows are held at once
	w := weighting{columns: columns}
	if len(columns)*t.Classes <= mostKeptWeights {
		w.solved = new([allFolds + 1][len(penalties)]dense.Matrix)
	}
	for fold, members := range t.folds {
		m := newMoments(len(columns), t.Classes)
		for examples := range slices.Chunk(members, chunk) {
			rows := t.unitRows(examples, columns)
			if len(examples) == len(members) && len(columns)*len(t.Examples) <= mostKeptRows {
				w.rows[fold] = rows
			}
			floats.Add(m.gram.Data, dense.SymmetricGram(rows, rows).Data)
			for i, example := range examples {
				for _, class := range t.Examples[example].Classes {
					for column, value := range rows.Row(i) {
						m.cross.Row(column)[class] += float64(value)
					}
				}
			}
		}
		w.folds[fold] = m
	}
	return w
}

func (t *Trainer) unitRows(examples []int, columns []float32) dense.Matrix {
	rows := dense.New(len(examples), len(columns))
	for i, example := range examples {
		unitRow(rows.Row(i), t.vector(example), columns)
	}
	return rows
}

// over returns the moments of the examples in some folds.
func (w *weighting) over(folds foldSet) moments {
	sum := newMoments(len(w.columns), w.folds[0].cross.Cols)
	for fold, m := range w.folds {
		if folds.has(fold) {
			kernel.AddScaled(sum.gram.Data, 1, m.gram.Data)
			kernel.AddScaled(sum.cross.Data, 1, m.cross.Data)
		}
	}
	return sum
}

// solve returns the k × classes ridge weights W = (XᵀX + penalty·I)⁻¹ XᵀY, times the
// factor ⟨XW, Y⟩/‖XW‖² that undoes their shrinkage. Scores are then on the labels'
// scale whatever the penalty and the number of examples, and so can be compared and
// averaged. It adds the penalty to the moments, and costs k³/3 + 2k²·classes operations.
func (m moments) solve(penalty float64) dense.Matrix {
	const rounding = 1e-6 // of a Gram matrix of float32 rows, relative to its diagonal
	for i := range m.gram.Rows {
		m.gram.Row(i)[i] += penalty + rounding*(penalty+m.gram.At(i, i))
	}
	weights := dense.SolvePositive(m.gram, m.cross)

	agreement := floats.Dot(weights.Data, m.cross.Data)
	if energy := agreement - penalty*floats.Dot(weights.Data, weights.Data); energy > 0 {
		floats.Scale(agreement/energy, weights.Data)
	}
	return dense.Convert[float32](weights)
}

// scale sets x to factor·x.
func scale(x []float32, factor float32) {
	for i := range x {
		x[i] *= factor
	}
}

// addScaled adds factor·x to sum.
func addScaled(sum []float32, factor float32, x []float32) {
	sum = sum[:len(x)]
	for i, value := range x {
		sum[i] += factor * value
	}
}
