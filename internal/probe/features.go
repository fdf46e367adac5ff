package probe

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/features"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
)

const (
	// The prior variances of the weights of numbers and of counts are the usual C of 1 and 30. They
	// are not tuned, since a few labels choose worse.
	numberVariance, countVariance = 1, 30
	// mostFeatureWeights bounds features × classes. Beyond it the rarest features are left out.
	mostFeatureWeights = 1 << 21
)

// A fit stops at a duality gap of this part of its loss. One that only calibrates the rule may be rougher than
// one that answers. Both stop far nearer to the optimum than another sample of labels would move it.
const answeringGap, calibratingGap = 0.005, 0.1

// Linear is logistic regression on things' own features.
type Linear struct {
	features.Scaling
	RowOf   []int32      // of each feature in Weights, or −1 if it has none
	Weights dense.Matrix // (rows + 1) × classes; the last row is the intercept
	// Private lists the features that only one example has, equal ones aside.
	Private []int32
}

// logits overwrites dst. Scaled is scratch memory.
func (l *Linear) logits(dst []float32, raw features.Row, scaled *features.Row) {
	copy(dst, l.Weights.Row(l.Weights.Rows-1))
	l.Apply(scaled, raw)
	for i, feature := range scaled.Index {
		if row := l.RowOf[feature]; row >= 0 {
			addScaled(dst, scaled.Values[i], l.Weights.Row(int(row)))
		}
	}
}

// Shareable returns the regression on some of the features, which are numbered anew, or on all if kept is nil.
// It has no weights for private features: those of one example are all alike, and so would spell it out.
func (l *Linear) Shareable(kept []int32) *Linear {
	if kept == nil {
		for feature := range l.Width() {
			kept = append(kept, int32(feature))
		}
	}
	other := &Linear{Scaling: l.Select(kept), RowOf: slices.Repeat([]int32{-1}, len(kept))}
	var rows []int32
	for i, feature := range kept {
		if _, isPrivate := slices.BinarySearch(l.Private, feature); !isPrivate && l.RowOf[feature] >= 0 {
			other.RowOf[i] = int32(len(rows))
			rows = append(rows, l.RowOf[feature])
		}
	}
	other.Weights = l.Weights.SelectRows(append(rows, int32(l.Weights.Rows-1)))
	return other
}

// featureFits fits logistic regression on the features to sets of folds, each set once.
type featureFits struct {
	Linear     // but for its Weights
	dual       // with a row for each example
	folds      [foldCount + 1][]int
	key        random.Key
	flattening *flattening                // of the rows; may be nil
	fits       [allFolds + 1]dense.Matrix // the weights; empty until they are needed
}

func (t *Trainer) newFeatureFits() *featureFits {
	f := &featureFits{folds: t.folds, key: random.NewKey(t.Seed, "probe features")}
	f.Scaling = t.Features.Scaling
	f.likelihood = likelihood{t.Classes, t.MultiLabel}
	f.variance = numberVariance
	if f.OfCounts() {
		f.variance = countVariance
	}
	if t.Classes == 2 && !t.MultiLabel {
		f.variance /= 2 // each of the two columns carries half of the usual single weight
	}
	f.rows = make([]dualRow, len(t.Examples))
	var raw, scaled features.Row
	for i, example := range t.Examples {
		f.Apply(&scaled, t.Features.Raw(example.Item, &raw))
		f.rows[i].Picked = kernel.Picked{Starts: slices.Clone(scaled.Index), Values: slices.Clone(scaled.Values)}
		f.rows[i].labels = example.Classes
	}
	columns, width := f.chooseFeatures(t.Keys), int32(f.width())
	for i, row := range f.rows {
		kept := 0
		for at, feature := range row.Starts {
			if column := f.RowOf[feature]; column >= 0 {
				row.Starts[kept], row.Values[kept] = column*width, row.Values[at]
				kept++
			}
		}
		f.rows[i].Picked = kernel.Picked{Starts: row.Starts[:kept], Values: row.Values[:kept]}
	}
	if !f.OfCounts() {
		f.flattening = f.flatten(columns, f.key.Stream())
	}
	f.center(columns)
	return f
}

// chooseFeatures gives a column to each feature that an example has, and counts them.
func (f *featureFits) chooseFeatures(keys []uint64) (columns int) {
	holders := make([]int, f.Width()) // the distinct examples that have each feature
	for _, set := range equalSets(len(f.rows), keys) {
		for _, feature := range f.rows[set[0]].Starts {
			holders[feature]++
		}
	}
	var used []int32
	for feature, count := range holders {
		if count > 0 {
			used = append(used, int32(feature))
		}
		if count == 1 {
			f.Private = append(f.Private, int32(feature))
		}
	}
	if most := mostFeatureWeights / f.classes; len(used) > most {
		slices.SortStableFunc(used, func(a, b int32) int { return cmp.Compare(holders[b], holders[a]) })
		used = used[:most]
		slices.Sort(used)
	}
	f.RowOf = slices.Repeat([]int32{-1}, f.Width())
	for column, feature := range used {
		f.RowOf[feature] = int32(column)
	}
	return len(used)
}

// fitFeatures makes the fits that the classifiers of some sets of training folds need: each one's own, and one
// without each fold that calibrates it. A fit is the same whichever others have been made.
func (t *Trainer) fitFeatures(ctx context.Context, trainings ...foldSet) {
	f := t.featureFits
	if f == nil {
		return
	}
	missing := slices.Clone(trainings)
	for _, training := range trainings {
		calibrating := t.sampleOf(training).leading(enoughToCalibrate).folds()
		for fold := range foldCount {
			if calibrating.has(fold) {
				missing = append(missing, training.without(fold))
			}
		}
	}
	slices.Sort(missing)
	missing = slices.DeleteFunc(slices.Compact(missing), func(folds foldSet) bool { return f.fits[folds].Rows > 0 })
	parallel.Each(len(missing), func(_, i int) { f.fit(ctx, missing[i]) })
}

// fit reads the labels of some folds alone.
func (f *featureFits) fit(ctx context.Context, folds foldSet) {
	gap := answeringGap
	if leftOut := bits.OnesCount(uint(allFolds &^ folds)); leftOut > 1 {
		gap = calibratingGap
	}
	var examples []int
	for fold, members := range f.folds {
		if folds.has(fold) {
			examples = append(examples, members...)
		}
	}
	f.fits[folds] = f.dual.fit(ctx, examples, gap, f.key.At(uint64(folds)).Stream())
}

// heldOut fills the logits of a fold's first examples, by the fit to some other folds.
func (f *featureFits) heldOut(logits dense.Matrix, fold int, others foldSet) {
	weights, sum := f.fits[others], make([]float32, f.width())
	for i, example := range f.folds[fold][:logits.Rows] {
		f.rows[example].Sum(sum, weights.Data)
		addScaled(sum, 1, weights.Row(weights.Rows-1))
		copy(logits.Row(i), sum)
	}
}

// linear returns the fit to some folds.
func (f *featureFits) linear(folds foldSet) *Linear {
	l := f.Linear
	l.Weights = f.fits[folds].ColRange(0, f.classes).Clone()
	if f.flattening != nil {
		f.flattening.restore(l.Weights.RowRange(0, l.Weights.Rows-1))
	}
	return &l
}
