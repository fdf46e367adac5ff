package probe

import (
	"context"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/features"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// mostWideExamples bounds the products of a wide problem at 64 MiB.
const mostWideExamples = 4096

// wide solves regressions on some of its sparse rows X, whose penalties are all 1.
//
// The weights are then W = XᵀA, for an A that has a row for each example. So is every gradient. Conjugate
// gradients (Polak and Ribière) can work on those small matrices, each beside its logits, XXᵀ times it.
// A step costs one dense product, where L-BFGS would make dozens of passes over W.
type wide struct {
	columns  *features.Rows // Xᵀ
	products dense.Matrix   // XXᵀ
}

// isWide reports whether that is the cheaper way, by the rough nanoseconds of a step.
func isWide(examples, columns, entries, classes int) bool {
	return examples <= mostWideExamples &&
		examples*examples*parallel.Chunks(classes, kernel.Lanes) < classes*(30*columns+entries)
}

func newWide(rows *features.Rows, columns int) *wide {
	w := &wide{columns: rows.Transposed(columns), products: dense.New(rows.Count(), rows.Count())}
	parallel.For(rows.Count(), 64, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			row, sums := rows.Row(i), w.products.Row(i)
			for at, column := range row.Index {
				holders := w.columns.Row(int(column))
				for h, other := range holders.Index {
					sums[other] += row.Values[at] * holders.Values[h]
				}
			}
		}
	})
	return w
}

// wideFit is one fit under way.
type wideFit struct {
	regression
	labels   [][]int     // of each row; nil for one that is left out
	at, line combination // the present weights, and the direction of the search
	errors   dense.Matrix
}

// A combination is weights XᵀA.
type combination struct {
	a, logits dense.Matrix
}

// dot returns the inner product of two combinations' weights.
func (c combination) dot(other combination) float64 { return sumOfProducts(c.a, other.logits) }

// blend sets c to own·c + factor·other.
func (c combination) blend(own, factor float64, other combination) {
	for _, pair := range [][2]dense.Matrix{{c.a, other.a}, {c.logits, other.logits}} {
		scale(pair[0].Data, float32(own))
		addScaled(pair[0].Data, float32(factor), pair[1].Data)
	}
}

func sumOfProducts(a, b dense.Matrix) (sum float64) {
	for i, value := range a.Data {
		sum += float64(value) * float64(b.Data[i])
	}
	return sum
}

// fit returns the weights for the rows that have labels.
func (w *wide) fit(ctx context.Context, r regression, labels [][]int, e effort) []float64 {
	zeros := func() dense.Matrix {
		return dense.New(len(labels), parallel.Chunks(r.classes, kernel.Lanes)*kernel.Lanes)
	}
	f := &wideFit{r, labels, combination{zeros(), zeros()}, combination{zeros(), zeros()}, zeros()}
	damp := w.damper(labels)
	var last combination
	length, lastSlope := 0.1, 0.0
	for step := 0; step < e.steps && ctx.Err() == nil; step++ {
		loss := f.moveErrors(0) + f.at.dot(f.at)/2
		gradient := combination{a: f.errors.Clone()}
		addScaled(gradient.a.Data, 1, f.at.a.Data)
		gradient.logits = dense.Product(w.products, gradient.a)
		if !(gradient.dot(gradient)/2 > e.excess*loss) { // the penalty makes that a bound on what is left to gain
			break
		}
		damped := damp(gradient)
		slope, kept := gradient.dot(damped), 0.0
		if step > 0 {
			kept = max(0, (slope-gradient.dot(last))/lastSlope)
		}
		if kept*gradient.dot(f.line) > slope/2 { // the direction would hardly descend
			kept = 0
		}
		f.line.blend(kept, -1, damped)
		length = f.search(length, gradient.dot(f.line))
		f.at.blend(1, length, f.line)
		last, lastSlope = damped, slope
	}
	narrow := f.at.a.ColRange(0, parallel.Chunks(r.classes, sparseLanes)*sparseLanes)
	return dense.Convert[float64](sparseProduct(w.columns, narrow).ColRange(0, r.classes)).Data
}

// damper returns the preconditioner. The loss curves far more along the sum of the rows, which all share
// the intercept and the common words, than along one row. So steps in that direction are shortened as much.
func (w *wide) damper(labels [][]int) func(combination) combination {
	ones := dense.New(len(labels), 1)
	for i := range labels {
		if labels[i] != nil {
			ones.Data[i] = 1
		}
	}
	sum := combination{ones, dense.Product(w.products, ones)}
	square, trace := sum.dot(sum), 0.0
	for i, one := range ones.Data {
		trace += float64(one * w.products.At(i, i))
	}
	cut := max(0, 1-trace/square) / square
	return func(c combination) combination {
		damped := combination{c.a.Clone(), c.logits.Clone()}
		along := dense.New(1, c.a.Cols)
		dense.MulT(along, ones, c.logits)
		for i, one := range ones.Data {
			addScaled(damped.a.Row(i), -float32(cut)*one, along.Data)
			addScaled(damped.logits.Row(i), -float32(cut)*sum.logits.Data[i], along.Data)
		}
		return damped
	}
}

// moveErrors sets the errors to those at some length along the line, and returns their loss.
func (f *wideFit) moveErrors(length float64) (loss float64) {
	f.errors.CopyFrom(f.at.logits)
	addScaled(f.errors.Data, float32(length), f.line.logits.Data)
	for i, labels := range f.labels {
		if labels == nil {
			clear(f.errors.Row(i))
		} else {
			loss += f.toErrors(f.errors.Row(i)[:f.classes], labels)
		}
	}
	return loss
}

// search returns the length at which the loss along the line is about least, given a guess and the slope at 0.
// It brackets the slope's zero within a factor of 3, and interpolates.
func (f *wideFit) search(guess, atZero float64) float64 {
	const factor, mostTrials = 3, 30
	along, curvature := f.at.dot(f.line), f.line.dot(f.line)
	var lengths, slopes [2]float64 // below the zero, and above it
	slopes[0] = atZero
	for range mostTrials {
		f.moveErrors(guess)
		slope := sumOfProducts(f.errors, f.line.logits) + along + guess*curvature
		if slope < 0 {
			lengths[0], slopes[0] = guess, slope
			guess *= factor
		} else {
			lengths[1], slopes[1] = guess, slope
			guess /= factor
		}
		if lengths[0] > 0 && lengths[1] > 0 {
			return lengths[0] + (lengths[1]-lengths[0])*slopes[0]/(slopes[0]-slopes[1])
		}
	}
	return max(lengths[0], lengths[1])
}
