package probe

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/optimize"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/features"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// regression is the problem of finding the columns × classes weights W that minimise
//
//	Σ_i (log Σ_c exp(x_i·W_c) − x_i·W_{label i}) + Σ_j penalty_j/2·‖row j of W‖²
//
// If it is multi-label, each class has a sigmoid of its own in place of the softmax.
type regression struct {
	blocks     []block
	classes    int
	multiLabel bool
	penalties  []float64 // of each column
}

// A block is some labelled rows X. They are dense unless sparse is set.
type block struct {
	rows   dense.Matrix
	sparse *sparseRows
	labels [][]int
}

// sparseRows is a sparse X, by row and by column.
type sparseRows struct {
	rows, columns *features.Rows
}

// sparseLanes is the number of classes that a sparse product sums at once, in registers.
const sparseLanes = 4

// sparseProduct returns X·W, for a W whose width is a multiple of sparseLanes.
func sparseProduct(x *features.Rows, w dense.Matrix) dense.Matrix {
	product := dense.New(x.Count(), w.Cols)
	for i := range product.Rows {
		row := x.Row(i)
		values := row.Values[:len(row.Index)]
		for first := 0; first < w.Cols && len(values) > 0; first += sparseLanes {
			var a, b, c, d float32
			for at, column := range row.Index {
				lanes := (*[sparseLanes]float32)(w.Data[int(column)*w.Stride+first:])
				a += values[at] * lanes[0]
				b += values[at] * lanes[1]
				c += values[at] * lanes[2]
				d += values[at] * lanes[3]
			}
			*(*[sparseLanes]float32)(product.Data[i*w.Cols+first:]) = [sparseLanes]float32{a, b, c, d}
		}
	}
	return product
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

// rounded returns weights as the block's products take them. Zeros fill their lanes.
func (b block) rounded(weights []float64, classes int) dense.Matrix {
	lanes := kernel.Lanes
	if b.sparse != nil {
		lanes = sparseLanes
	}
	w := dense.New(len(weights)/classes, parallel.Chunks(classes, lanes)*lanes)
	for j := range w.Rows {
		row := w.Row(j)
		for c, weight := range weights[j*classes:][:classes] {
			row[c] = float32(weight)
		}
	}
	return w
}

// times returns X·W.
func (b block) times(w dense.Matrix) dense.Matrix {
	if b.sparse != nil {
		return sparseProduct(b.sparse.rows, w)
	}
	product := dense.New(len(b.labels), w.Cols)
	dense.Mul(product, b.rows, w)
	return product
}

// addSlopes adds XᵀE to the columns × classes slopes.
func (b block) addSlopes(slopes []float64, errors dense.Matrix, classes int) {
	var product dense.Matrix
	if b.sparse != nil {
		product = sparseProduct(b.sparse.columns, errors)
	} else {
		product = dense.New(b.rows.Cols, errors.Cols)
		dense.MulT(product, b.rows, errors)
	}
	for column := range product.Rows {
		sum := slopes[column*classes:][:classes]
		for c, value := range product.Row(column)[:classes] {
			sum[c] += float64(value)
		}
	}
}

// evaluate returns the gradient followed by the loss, in 4·classes operations for each entry of the rows.
func (r regression) evaluate(weights []float64) []float64 {
	w := r.blocks[0].rounded(weights, r.classes)
	size := len(weights)
	sums := parallel.Sum(len(r.blocks), r.blocksPerTask(), size+1, func(lo, hi int, sums []float64) {
		for _, b := range r.blocks[lo:hi] {
			errors := b.times(w) // the logits at first
			for i, labels := range b.labels {
				sums[size] += r.toErrors(errors.Row(i)[:r.classes], labels)
			}
			b.addSlopes(sums, errors, r.classes)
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

// blocksPerTask gives a task at least two dense blocks' worth of rows, since each has sums of its own.
func (r regression) blocksPerTask() int {
	rows := 0
	for _, b := range r.blocks {
		rows += len(b.labels)
	}
	return parallel.Chunks(len(r.blocks), max(1, rows/(2*denseBlockRows)))
}

// toErrors replaces a row's logits by its probabilities less its labels, and returns its loss.
func (r regression) toErrors(row []float32, labels []int) (loss float64) {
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
	memory   int     // the steps that it remembers; 0 for gonum's default
	excess   float64 // for a wide fit: what may be left to gain, relative to the loss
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
	result, _ := optimize.Minimize(problem, start, settings, &optimize.LBFGS{Store: e.memory})
	if result == nil {
		return start
	}
	return result.X
}
