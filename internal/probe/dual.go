package probe

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// A dual is logistic regression on centred sparse rows, as stochastic dual coordinate ascent solves it
// (Shalev-Shwartz and Zhang 2013).
//
// At the optimum the weights are −variance·Σ (x_i − mean)·e_iᵀ, where e_i is example i's probabilities less its
// labels. A fit keeps a guess at each e_i, and the weights that those guesses give. It visits one example at a time,
// and moves its guess to where the example's logits would agree with it. A visit touches only the weights of the
// example's own features, so a pass costs as much as a gradient. A few passes do the work of dozens of steps of L-BFGS.
type dual struct {
	likelihood
	rows     []dualRow
	mean     kernel.Picked
	variance float32 // of the prior on a weight
	// shared is what centring and the intercept add to the product of any two rows, beside their overlaps.
	shared float32
}

// A dualRow is one example. Its entries pick rows of the weights.
type dualRow struct {
	kernel.Picked
	labels  []int
	overlap float32 // its product with the mean
	reach   float32 // how far its own logits fall as its guess rises
}

// interceptVariance is that of the prior on the logit of the mean row. A wider one would shorten every step.
const interceptVariance = 8

// width returns the length of a row of weights. Zeros fill the kernels' lanes.
func (d *dual) width() int {
	return parallel.Chunks(d.classes, kernel.NarrowLanes) * kernel.NarrowLanes
}

// mostPasses bounds the passes of a fit. One over many long rows is slow, but learns much: after a few, the average
// over it classifies about as well as the optimum.
func (d *dual) mostPasses() int {
	const least, most = 4, 60
	const mostWork, visit = 100_000_000, 100 // in products, and the entries that a visit's other work is worth
	work := 0
	for _, row := range d.rows {
		work += (len(row.Starts) + visit) * d.width()
	}
	return min(max(mostWork/work, least), most)
}

// center readies the rows, which have so many columns. It reads no label.
func (d *dual) center(columns int) {
	means, x := dense.New(columns, d.width()), make([]float32, d.width()) // only their first lane is used
	x[0] = 1 / float32(len(d.rows))
	for _, row := range d.rows {
		row.Add(means.Data, x)
	}
	d.mean = kernel.Picked{Starts: d.allStarts(columns), Values: means.ColRange(0, 1).Clone().Data}
	d.shared = kernel.Dot32(d.mean.Values, d.mean.Values) + interceptVariance/d.variance
	for i := range d.rows {
		row := &d.rows[i]
		row.Sum(x, means.Data)
		row.overlap = x[0]
		row.reach = d.variance * (kernel.Dot32(row.Values, row.Values) - 2*row.overlap + d.shared)
	}
}

// allStarts returns the starts of a row that has every one of so many columns.
func (d *dual) allStarts(columns int) []int32 {
	starts := make([]int32, columns)
	for column := range starts {
		starts[column] = int32(column * d.width())
	}
	return starts
}

// A dualFit is the guesses at some examples' errors, and their weights. It never subtracts the mean from a row, which
// would fill it. Where each example has added x·stepᵀ to the slopes, the weights are slopes − mean·totalᵀ.
type dualFit struct {
	*dual
	examples []int
	// Each has a row for an example: its guess, and the average of that over the last pass.
	guesses, averages dense.Matrix
	slopes            []float32 // columns × width
	total, atMean     []float32 // Σ step, and meanᵀ·slopes
}

// fit returns the (columns + 1) × width weights for some examples, with the intercept last.
// It stops once the duality gap is a given part of the loss.
func (d *dual) fit(ctx context.Context, examples []int, gap float64, stream *rand.Rand) dense.Matrix {
	columns, width := len(d.mean.Starts), d.width()
	weights := dense.New(columns+1, width)
	f := &dualFit{
		dual:     d,
		examples: examples,
		guesses:  dense.New(len(examples), d.classes),
		averages: dense.New(len(examples), d.classes),
		slopes:   weights.Data,
		total:    make([]float32, width),
		atMean:   make([]float32, width),
	}
	for range d.mostPasses() {
		if left, loss := f.pass(stream.Perm(len(examples))); !(left > gap*loss) || ctx.Err() != nil {
			break
		}
	}
	step := make([]float32, width)
	for i, example := range examples { // the averages' weights are steadier than the last guesses'
		for c, guess := range f.guesses.Row(i) {
			step[c] = d.variance * (guess - f.averages.At(i, c))
		}
		f.move(&d.rows[example], step)
	}
	for c, total := range f.total {
		weights.Set(columns, c, d.shared*total-f.atMean[c])
		step[c] = -total
	}
	d.mean.Add(f.slopes, step)
	return weights
}

// move adds a step for one example to the weights.
func (f *dualFit) move(row *dualRow, step []float32) {
	row.Add(f.slopes, step)
	for c, value := range step[:f.classes] {
		f.total[c] += value
		f.atMean[c] += row.overlap * value
	}
}

// pass visits the examples in some order. It returns estimates of the duality gap and of the penalised loss.
func (f *dualFit) pass(order []int) (gap, loss float64) {
	step, curvatures := make([]float32, f.width()), make([]float32, f.classes)
	for place, i := range order {
		row, guess, average := &f.rows[f.examples[i]], f.guesses.Row(i), f.averages.Row(i)
		row.Sum(step, f.slopes)
		errors, penalty := step[:f.classes], float32(0) // the logits at first
		for c := range errors {
			errors[c] += (f.shared-row.overlap)*f.total[c] - f.atMean[c]
			penalty -= errors[c] * guess[c] / 2
		}
		loss += f.toErrors(errors, row.labels) + float64(penalty)
		gap += float64(f.toChange(errors, guess, curvatures, row))
		remaining := 1 - float32(place)/float32(len(order))
		for c, change := range errors {
			average[c] = guess[c] + remaining*change
			guess[c] += change
			step[c] = -f.variance * change
		}
		f.move(row, step)
	}
	return gap, loss
}

// toChange replaces an example's errors by the change in its guess, and returns about its part of the duality gap.
// The change is Newton's step, with the curvature halfway between the two. Curvatures is scratch memory.
func (f *dualFit) toChange(errors, guess, curvatures []float32, row *dualRow) (gap float32) {
	const least = 1e-6
	for c := range curvatures {
		curvatures[c] = (errors[c] + guess[c]) / 2
	}
	for _, class := range row.labels {
		curvatures[class]++
	}
	var changes, total float32
	for c, curvature := range curvatures {
		if f.multiLabel {
			curvature *= 1 - curvature
		}
		curvature = abs(curvature) + least
		apart, damping := errors[c]-guess[c], 1/(1+row.reach*curvature)
		gap += apart * apart / (2 * curvature)
		errors[c], curvatures[c] = damping*apart, damping*curvature
		changes += errors[c]
		total += curvatures[c]
	}
	if !f.multiLabel {
		addScaled(errors, -changes/total, curvatures) // so that the probabilities still add up to 1
	}
	return gap
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }
