package probe

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
)

const (
	// averaged is the number of settings whose scores are averaged.
	averaged = 5
	// Tuning is judged on sampleScores/classes examples of each fold, within these limits.
	sampleScores                  = 1 << 16
	smallestSample, largestSample = 128, 2048
	// Each fold that calibrates needs a fit to the features, so only as many do as have this many examples.
	enoughToCalibrate = 1000
)

// setting is one ridge regression of the grid, and how it did in cross-validation.
type setting struct {
	weighting int
	penalty   int
	scores    dense.Matrix // sample × classes, each row from a fit without its fold
	losses    [foldCount]float64
}

func (s *setting) loss() float64 { return floats.Sum(s.losses[:]) }

// sample is the examples on which tuning is judged, in the order of their folds.
type sample struct {
	examples []int
	bounds   [foldCount + 1]int // fold f has examples[bounds[f]:bounds[f+1]]
}

func (t *Trainer) sampleOf(training foldSet) sample {
	var s sample
	limit := min(max(sampleScores/t.Classes, smallestSample), largestSample)
	for fold, members := range t.folds[:foldCount] {
		if training.has(fold) {
			s.examples = append(s.examples, members[:min(len(members), limit)]...)
		}
		s.bounds[fold+1] = len(s.examples)
	}
	return s
}

// leading returns the sample of as few of the first folds as have so many examples, or of all.
func (s sample) leading(enough int) sample {
	for fold := range foldCount {
		if s.bounds[fold] >= enough {
			s.bounds[fold+1] = s.bounds[fold]
		}
	}
	s.examples = s.examples[:s.bounds[foldCount]]
	return s
}

// folds returns those that have an example.
func (s sample) folds() (set foldSet) {
	for fold := range foldCount {
		if s.bounds[fold+1] > s.bounds[fold] {
			set |= 1 << fold
		}
	}
	return set
}

// fit tunes and fits a classifier, all but its Traffic, reading only the training folds.
func (t *Trainer) fit(ctx context.Context, training foldSet) (*Classifier, error) {
	sample := t.sampleOf(training)
	if t.Uncalibrated {
		sample = sample.leading(enoughToCalibrate)
	}
	settings := best(t.tryGrid(ctx, training, sample))
	if t.featureFits != nil {
		sample = sample.leading(enoughToCalibrate)
		t.fitFeatures(ctx, training)
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if t.Uncalibrated {
		rule := Rule{Score: vectorsFirst.mean[scoreTerm]}
		classifier := &Classifier{Rule: rule, unsmoothed: rule}
		classifier.Columns, classifier.Weights = t.average(settings, training)
		return classifier, nil
	}
	evidence := t.evidence(settings, training, sample)
	var classifier *Classifier
	if t.triesLogistic() {
		classifier = t.logistic(ctx, training, sample, evidence)
	}
	if classifier == nil {
		classifier = &Classifier{}
		classifier.Rule, classifier.unsmoothed = evidence.calibrate()
		classifier.Columns, classifier.Weights = t.average(settings, training)
	}
	if t.featureFits != nil {
		classifier.Features = t.featureFits.linear(training)
	}
	return classifier, ctx.Err()
}

// tryGrid cross-validates every setting within the training folds, until ctx is done.
func (t *Trainer) tryGrid(ctx context.Context, training foldSet, sample sample) []setting {
	var settings []setting
	for weighting := range t.weightings {
		for penalty := range penalties {
			scores := dense.New(len(sample.examples), t.Classes)
			settings = append(settings, setting{weighting: weighting, penalty: penalty, scores: scores})
		}
	}
	parallel.Each(len(t.weightings)*foldCount, func(_, task int) {
		index, fold := task/foldCount, task%foldCount
		lo, hi := sample.bounds[fold], sample.bounds[fold+1]
		if lo == hi || ctx.Err() != nil {
			return
		}
		heldOut := sample.examples[lo:hi]
		rows := t.weightings[index].rows[fold]
		if rows.Rows == 0 {
			rows = t.unitRows(heldOut, t.weightings[index].columns)
		}
		rows = rows.RowRange(0, len(heldOut))
		// The penalties share one product, which zeros keep in the vector kernels.
		weights := dense.New(rows.Cols, parallel.Chunks(len(penalties)*t.Classes, kernel.Lanes)*kernel.Lanes)
		of := func(m dense.Matrix, i int) dense.Matrix { return m.ColRange(i*t.Classes, (i+1)*t.Classes) }
		for i := range penalties {
			of(weights, i).CopyFrom(t.weightings[index].solution(training.without(fold), i))
		}
		scores := dense.New(rows.Rows, weights.Cols)
		dense.Mul(scores, rows, weights)
		for i := range penalties {
			setting := &settings[index*len(penalties)+i]
			setting.scores.RowRange(lo, hi).CopyFrom(of(scores, i))
			setting.losses[fold] = t.cappedLoss(of(scores, i), heldOut)
		}
	})
	return settings
}

// cappedLoss returns Σ (clamp(1.5·score − 0.25, 0, 1) − label)² over examples and classes.
// It is steadier than the count of errors. Unlike plain squared error, it ignores
// how far a score lies on the right side, or the wrong one, once that is clear.
func (t *Trainer) cappedLoss(scores dense.Matrix, examples []int) float64 {
	capped := func(score float32) float64 { return float64(min(max(1.5*score-0.25, 0), 1)) }
	loss := 0.0
	for i, example := range examples {
		row := scores.Row(i)
		for _, score := range row {
			if score > 1.0/6 { // as few are
				loss += capped(score) * capped(score)
			}
		}
		for _, class := range t.Examples[example].Classes {
			loss += 1 - 2*capped(row[class])
		}
	}
	return loss
}

// best keeps, in their order, the settings of least loss and all that tie with them.
// So when no example can be held out, the whole grid is averaged.
func best(settings []setting) []setting {
	losses := make([]float64, len(settings))
	for i := range settings {
		losses[i] = settings[i].loss()
	}
	slices.Sort(losses)
	cutoff := losses[min(averaged, len(losses))-1]
	return slices.DeleteFunc(settings, func(s setting) bool { return s.loss() > cutoff })
}

// average fits the settings to the training folds and returns their mean, as a
// classifier's Columns and Weights. Settings of one weighting merge into one linear map.
func (t *Trainer) average(settings []setting, training foldSet) (columns, weights dense.Matrix) {
	var used []int
	for _, setting := range settings {
		used = append(used, setting.weighting)
	}
	used = slices.Compact(used)
	k := t.Vectors.Cols
	columns, weights = dense.New(len(used), k), dense.New(len(used)*k, t.Classes)
	for _, setting := range settings {
		weighting := &t.weightings[setting.weighting]
		solution := weighting.solution(training, setting.penalty)
		slot := slices.Index(used, setting.weighting)
		copy(columns.Row(slot), weighting.columns)
		addScaled(weights.Data[slot*k*t.Classes:], 1/float32(len(settings)), solution.Data)
	}
	return columns, weights
}

// evidence gives each example of the sample the settings' mean scores, its votes and its features' logits,
// all from the training folds other than its own.
func (t *Trainer) evidence(settings []setting, training foldSet, sample sample) *evidence {
	size := len(sample.examples)
	e := &evidence{
		scores:     dense.New(size, t.Classes),
		votes:      dense.New(size, t.Classes),
		features:   dense.New(size, t.Classes),
		labels:     t.labelsOf(sample.examples),
		multiLabel: t.MultiLabel,
		prior:      vectorsFirst,
	}
	if t.Features != nil && t.Features.Mixed {
		e.prior = featuresFirst
	}
	for _, setting := range settings {
		addScaled(e.scores.Data, 1/float32(len(settings)), setting.scores.Data[:len(e.scores.Data)])
	}
	for fold := range foldCount {
		lo, hi := sample.bounds[fold], sample.bounds[fold+1]
		if t.featureFits != nil {
			t.featureFits.heldOut(e.features.RowRange(lo, hi), fold, training.without(fold))
		}
		for i := lo; i < hi && t.walks != nil; i++ {
			t.walks.addVisits(e.votes.Row(i), sample.examples[i], training.without(fold))
			visitsToVotes(e.votes.Row(i))
		}
	}
	return e
}
