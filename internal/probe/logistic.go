package probe

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/optimize"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

// Least squares punishes a score for being too right, so with many labels it falls short of
// logistic regression: by three points on Fashion-MNIST's. With few it is as good, and far cheaper.
const (
	leastPerColumn = 8 // labels, below which logistic regression is not tried
	// Penalties fall by a factor of 4 from the first, while held-out labels gain by it.
	firstPenalty, mostPenalties = 0.25, 6
	iterations                  = 40 // of L-BFGS, each fit starting from the last
)

func (p *Problem) triesLogistic() bool {
	return p.Logistic && !p.MultiLabel && len(p.Examples) >= leastPerColumn*p.Vectors.Cols
}

// logistic returns the classifier of multinomial logistic regression on unweighted unit rows,
// or nil if the ridge regressions, whose evidence is given, do as well. The first training fold
// chooses the penalty, judges between the two, and calibrates.
func (t *Trainer) logistic(ctx context.Context, training foldSet, sample sample, ridge *evidence) *Classifier {
	held := bits.TrailingZeros(uint(training)) // the first training fold
	columns := t.weightings[0].columns
	judged := ridge.first(sample.bounds[held+1])
	if len(judged.labels) == 0 {
		return nil
	}
	var examples []int
	for fold, members := range t.folds {
		if training.without(held).has(fold) {
			examples = append(examples, members...)
		}
	}
	others := len(examples)
	examples = append(examples, t.folds[held]...) // the sample begins with the first of these
	all := softmax{rows: t.unitRows(examples, columns), classes: t.Classes}
	for _, example := range examples {
		all.labels = append(all.labels, t.Examples[example].Classes[0])
	}
	tuning, heldOut := all, all.rows.RowRange(others, others+len(judged.labels))
	tuning.rows = all.rows.RowRange(0, others)

	_, toBeat := judged.minimize(priorMean)
	weights, least := make([]float64, len(columns)*t.Classes), math.Inf(1)
	for i := range mostPenalties {
		tuning.penalty = firstPenalty / math.Pow(4, float64(i))
		trial, fitted := *judged, tuning.fit(ctx, weights)
		trial.scores = dense.Product(heldOut, all.asScores(fitted))
		_, loss := trial.minimize(priorMean)
		if loss >= least {
			break
		}
		weights, least = fitted, loss
		all.penalty = tuning.penalty
		judged = &trial
	}
	if least >= toBeat {
		return nil
	}
	return &Classifier{
		Rule:    judged.calibrate(),
		Columns: dense.Wrap(1, len(columns), columns),
		Weights: all.asScores(all.fit(ctx, weights)),
	}
}

// first returns the evidence of the first n examples.
func (e *evidence) first(n int) *evidence {
	return &evidence{scores: e.scores.RowRange(0, n), votes: e.votes.RowRange(0, n), labels: e.labels[:n]}
}

// softmax is the problem of finding the k × classes weights W that minimise
//
//	Σ_i (log Σ_c exp(x_i·W_c) − x_i·W_{label i}) + penalty/2·‖W‖²
type softmax struct {
	rows    dense.Matrix
	labels  []int
	classes int
	penalty float64
}

// asScores brings logits to the scale that calibration expects of scores.
func (s softmax) asScores(weights []float64) dense.Matrix {
	scores := dense.Convert[float32](dense.Wrap(s.rows.Cols, s.classes, weights))
	scale(scores.Data, float32(1/priorMean[0]))
	return scores
}

// evaluate returns the gradient followed by the loss, in 4·k·classes operations a row.
func (s softmax) evaluate(weights []float64) []float64 {
	const chunk = 512 // rows, which stay in the cache between their two products
	k := s.rows.Cols
	w := dense.New(k, (s.classes+15)&^15) // zeros keep the products in the vector kernels
	for i, weight := range weights {
		w.Set(i/s.classes, i%s.classes, float32(weight))
	}
	sums := parallel.Sum(s.rows.Rows, chunk, len(weights)+1, func(lo, hi int, sums []float64) {
		rows := s.rows.RowRange(lo, hi)
		errors := dense.New(hi-lo, w.Cols) // the logits at first, and then the probabilities less the labels
		slopes := dense.New(k, w.Cols)
		dense.Mul(errors, rows, w)
		for i, label := range s.labels[lo:hi] {
			row := errors.Row(i)[:s.classes]
			largest, own := slices.Max(row), row[label]
			total := 0.0
			for c, logit := range row {
				odds := math.Exp(float64(max(logit-largest, -40))) // and so never a slow subnormal
				row[c] = float32(odds)
				total += odds
			}
			sums[len(weights)] += float64(largest-own) + math.Log(total)
			scale(row, float32(1/total))
			row[label]--
		}
		dense.MulT(slopes, rows, errors)
		for j := range k {
			for c, slope := range slopes.Row(j)[:s.classes] {
				sums[j*s.classes+c] += float64(slope)
			}
		}
	})
	floats.AddScaled(sums[:len(weights)], s.penalty, weights)
	sums[len(weights)] += s.penalty / 2 * floats.Dot(weights, weights)
	return sums
}

// fit returns the best weights that L-BFGS finds from a start, until ctx is done.
func (s softmax) fit(ctx context.Context, start []float64) []float64 {
	var at, sums []float64
	evaluate := func(weights []float64) []float64 {
		if !slices.Equal(at, weights) {
			at, sums = slices.Clone(weights), s.evaluate(weights)
		}
		return sums
	}
	problem := optimize.Problem{
		Func:   func(weights []float64) float64 { return evaluate(weights)[len(weights)] },
		Grad:   func(gradient, weights []float64) { copy(gradient, evaluate(weights)) },
		Status: func() (optimize.Status, error) { return optimize.NotTerminated, ctx.Err() },
	}
	settings := &optimize.Settings{
		MajorIterations: iterations,
		Converger:       &optimize.FunctionConverge{Relative: 1e-4, Iterations: 3},
	}
	// A line search that fails has reached the rounding of float32; the result is still the best seen.
	result, _ := optimize.Minimize(problem, start, settings, &optimize.LBFGS{})
	if result == nil {
		return start
	}
	return result.X
}
