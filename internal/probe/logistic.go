package probe

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
)

// Least squares punishes a score for being too right, so with many labels it falls short of
// logistic regression: by three points on Fashion-MNIST's. With few it is as good, and far cheaper.
const (
	leastPerColumn = 8 // labels, below which logistic regression is not tried
	// Penalties fall by a factor of 4 from the first, while held-out labels gain by it.
	firstPenalty, mostPenalties = 0.25, 6
)

// onVectors is the effort of each fit, which starts from the last.
var onVectors = effort{steps: 40, gain: 1e-4, patience: 3}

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
	if others == 0 {
		return nil
	}
	examples = append(examples, t.folds[held]...) // the sample begins with the first of these
	rows, labels := t.unitRows(examples, columns), t.labelsOf(examples)
	softmax := likelihood{classes: t.Classes}
	all := regression{blocks: denseBlocks(rows, labels), likelihood: softmax}
	tuning := regression{blocks: denseBlocks(rows.RowRange(0, others), labels), likelihood: softmax}
	heldOut := rows.RowRange(others, others+len(judged.labels))

	_, toBeat := judged.minimize(judged.prior.mean, 0)
	weights, least := make([]float64, len(columns)*t.Classes), math.Inf(1)
	for i := range mostPenalties {
		tuning.penalties = slices.Repeat([]float64{firstPenalty / math.Pow(4, float64(i))}, len(columns))
		trial, fitted := *judged, tuning.fit(ctx, weights, onVectors)
		trial.scores = dense.Product(heldOut, asScores(fitted, t.Classes))
		_, loss := trial.minimize(trial.prior.mean, 0)
		if loss >= least {
			break
		}
		weights, least = fitted, loss
		all.penalties = tuning.penalties
		judged = &trial
	}
	if least >= toBeat {
		return nil
	}
	classifier := &Classifier{
		Columns: dense.Wrap(1, len(columns), columns),
		Weights: asScores(all.fit(ctx, weights, onVectors), t.Classes),
	}
	classifier.Rule, classifier.unsmoothed = judged.calibrate()
	return classifier
}

// first returns the evidence of the first n examples.
func (e *evidence) first(n int) *evidence {
	some := *e
	some.scores = e.scores.RowRange(0, n)
	some.labels = e.labels[:n]
	return &some
}

// asScores brings the weights of logits to the scale that calibration expects of scores.
func asScores(weights []float64, classes int) dense.Matrix {
	scores := dense.Convert[float32](dense.Wrap(len(weights)/classes, classes, weights))
	scale(scores.Data, float32(1/vectorsFirst.mean[scoreTerm]))
	return scores
}
