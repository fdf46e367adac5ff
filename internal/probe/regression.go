package probe

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// regression is the problem of finding the columns × classes weights W that minimise
//
//	Σ_i (log Σ_c exp(x_i·W_c) − x_i·W_{label i}) + Σ_j penalty_j/2·‖row j of W‖²
type regression struct {
	likelihood
	blocks    []block
	penalties []float64 // of each column
}

// A likelihood is a softmax over the classes or, if it is multi-label, a sigmoid for each.
type likelihood struct {
	classes    int
	multiLabel bool
}

// A block is some labelled rows X.
type block struct {
	rows   dense.Matrix
	labels [][]int
}

// denseBlockRows is the height of a block that stays in the cache between its two products.
const denseBlockRows = 512

// denseBlocks cuts rows and their labels into blocks.
func denseBlocks(rows dense.Matrix, labels [][]int) (blocks []block) {
	for lo := 0; lo < rows.Rows; lo += denseBlockRows {
		hi := min(rows.Rows, lo+denseBlockRows)
		blocks = append(blocks, block{rows: rows.RowRange(lo, hi), labels: labels[lo:hi]})
	}
	return blocks
}

// evaluate returns the gradient followed by the loss, in 4·classes operations for each entry of the rows.
func (r regression) evaluate(weights []float64) []float64 {
	w := dense.New(len(r.penalties), parallel.Chunks(r.classes, kernel.Lanes)*kernel.Lanes) // zeros fill the lanes
	w.ColRange(0, r.classes).CopyFrom(dense.Convert[float32](dense.Wrap(w.Rows, r.classes, weights)))
	size := len(weights)
	sums := parallel.Sum(len(r.blocks), 2, size+1, func(lo, hi int, sums []float64) {
		slopes := dense.New(w.Rows, w.Cols)
		for _, b := range r.blocks[lo:hi] {
			errors := dense.New(len(b.labels), w.Cols)
			dense.Mul(errors, b.rows, w) // the logits at first
			for i, labels := range b.labels {
				sums[size] += r.toErrors(errors.Row(i)[:r.classes], labels)
			}
			dense.MulT(slopes, b.rows, errors)
			for j := range slopes.Rows {
				for c, slope := range slopes.Row(j)[:r.classes] {
					sums[j*r.classes+c] += float64(slope)
				}
			}
		}
	})
	for j, penalty := range r.penalties {
		for at := j * r.classes; at < (j+1)*r.classes; at++ {
			sums[at] += penalty * weights[at]
			sums[size] += penalty / 2 * weights[at] * weights[at]
		}
	}
	return sums
}

// toErrors replaces a row's logits by its probabilities less its labels, and returns its loss.
func (r likelihood) toErrors(row []float32, labels []int) (loss float64) {
	for _, class := range labels {
		loss -= float64(row[class])
	}
	if r.multiLabel {
		for c, logit := range row {
			odds := expOfNegative(-max(logit, -logit))
			loss += float64(max(logit, 0)) + math.Log1p(float64(odds))
			row[c] = odds / (1 + odds)
			if logit > 0 {
				row[c] = 1 / (1 + odds)
			}
		}
	} else {
		largest, total := row[0], 0.0
		for _, logit := range row {
			if logit > largest {
				largest = logit
			}
		}
		for c, logit := range row {
			row[c] = expOfNegative(logit - largest)
			total += float64(row[c])
		}
		loss += float64(largest) + math.Log(total)
		scale(row, float32(1/total))
	}
	for _, class := range labels {
		row[class]--
	}
	return loss
}

// expOfNegative returns eˣ for x ≤ 0 to six digits, in a third of the time of math.Exp. It stops at
// e⁻⁴⁰, and so is never a slow subnormal number.
func expOfNegative(x float32) float32 {
	if !(x > -40) {
		x = -40
	}
	halvings := int32(0.5 - x*math.Log2E)
	x += float32(halvings) * math.Ln2
	series := 1 + x*(1+x*(1.0/2+x*(1.0/6+x*(1.0/24+x*(1.0/120+x*(1.0/720))))))
	return series * math.Float32frombits(uint32(127-halvings)<<23)
}

// An effort says when L-BFGS stops: after so many steps, or when a few have each gained little.
type effort struct {
	steps    int
	gain     float64 // relative to the loss
	patience int
}

// fit returns the best weights that L-BFGS finds from a start, until ctx is done.
func (r regression) fit(ctx context.Context, start []float64, e effort) []float64 {
	var at, sums []float64
	evaluate := func(weights []float64) []float64 {
		if !slices.Equal(at, weights) {
			at = append(at[:0], weights...)
			sums = r.evaluate(weights)
		}
		return sums
	}
	problem := optimize.Problem{
		Func:   func(weights []float64) float64 { return evaluate(weights)[len(weights)] },
		Grad:   func(gradient, weights []float64) { copy(gradient, evaluate(weights)) },
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() },
	}
	settings := &optimize.Settings{
		MajorIterations: e.steps,
		Converger:       &optimize.FunctionConverge{Relative: e.gain, Iterations: e.patience},
	}
	// A line search that fails has reached the rounding of float32; the result is still the best seen.
	result, _ := optimize.Minimize(problem, start, settings, &optimize.LBFGS{})
	if result == nil {
		return start
	}
	return result.X
}
