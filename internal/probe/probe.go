// Package probe fits a classifier to a few labelled vectors, and measures it honestly.
//
// An item's logits are a·scores + b·votes + d·featureLogits + c.
//
//   - The scores are linear in the item's vector. They are the mean of the few ridge
//     regressions, out of a grid of column weightings and penalties, that do best in
//     cross-validation (ridge.go, tune.go), or else logistic regression (logistic.go).
//   - The votes smooth along the pairs. Every labelled item sends out a short random
//     walk, and a class's vote is its fraction of the visits that the item gets (votes.go).
//   - The features' logits are those of logistic regression on an item's own columns or
//     words, if it has any (features.go, dual.go).
//   - a, b, c and d maximise the likelihood of held-out labels, so the logits give
//     calibrated probabilities, and b is 0 unless the votes help (calibrate.go).
//
// Both the normal equations and the walks are linear in the labels. They are computed
// once for each fold, and a fit to any set of folds adds up its own folds' parts and
// reads no others. The features are fitted once to each set of folds. So nested
// cross-validation is cheap, and held-out labels cannot leak.
//
// Items and classes are indices. Results have the same bits at any thread count.
package probe

import (
	"context"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/features"
	"github.com/eigenpair/eigenpair/internal/kernel"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
)

// Example is a labelled item.
type Example struct {
	Item    int   // a row of the vectors; several examples may share one
	Classes []int // distinct; exactly one, unless the problem is multi-label
}

// Problem is what a probe learns from.
type Problem struct {
	Vectors dense.Matrix // items × k
	// Eigenvalues belong to the leading columns, in descending order; any other column is
	// zero. If nil, all columns weigh the same.
	Eigenvalues []float64
	Graph       Graph         // nil for no smoothing; see also CanSmooth
	Features    *features.Set // of each item; nil for none
	Examples    []Example
	Keys        []uint64 // one for each example, which equal things share; nil if all are distinct
	Classes     int
	MultiLabel  bool
	Logistic    bool // logistic regression may replace the ridge regressions, if labels are many
	// Uncalibrated spares the calibration, where only the likeliest class of the ridge regressions is wanted.
	// Tuning is then judged on only as many folds as would have calibrated.
	Uncalibrated bool
	Seed         uint64
	Progress     func(task string, done, total int64) // may be nil
}

func (p *Problem) report(task string, done, total int) {
	if p.Progress != nil {
		p.Progress(task, int64(done), int64(total))
	}
}

// Bytes estimates the memory that training needs, beside the graph's own.
func (p *Problem) Bytes() float64 {
	k, folds := float64(p.Vectors.Cols), float64(foldCount+1)
	moments := 8 * float64(len(halvings)) * folds * k * (k + float64(p.Classes))
	moments += 4 * float64(len(halvings)) * min(k*float64(len(p.Examples)), mostKeptRows)
	if p.triesLogistic() {
		moments += 4 * k * float64(len(p.Examples))
	}
	if p.Features != nil {
		const fits = 16 // to the sets of folds. One under way also has two rows for each example.
		rows := fits*min(mostFeatureWeights/p.Classes, p.Features.Width()) + 2*parallel.Workers(fits)*len(p.Examples)
		moments += 4 * float64(rows) * float64(p.Classes+kernel.NarrowLanes)
	}
	if p.Graph == nil {
		return moments
	}
	return moments + 4*walkFloats(p.Vectors.Rows, len(p.Examples), p.Classes)
}

// Trainer holds the work that all fits to one problem share.
type Trainer struct {
	Problem
	folds       [foldCount + 1][]int // the examples of each fold, in random order
	weightings  []weighting
	walks       *walks       // nil without a graph
	featureFits *featureFits // nil without features
}

// NewTrainer cuts the examples into folds and does the work that is linear in each.
func NewTrainer(ctx context.Context, problem Problem) (*Trainer, error) {
	t := &Trainer{Problem: problem}
	t.folds = stratifiedFolds(t.Examples, t.Keys, t.Classes, random.NewKey(t.Seed, "probe folds"))
	for _, columns := range columnWeights(t.Eigenvalues, t.Vectors.Cols) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		t.weightings = append(t.weightings, t.newWeighting(columns))
	}
	if t.Features != nil {
		t.featureFits = t.newFeatureFits()
	}
	if t.Graph == nil {
		return t, nil
	}
	var err error
	t.walks, err = t.walk(ctx)
	return t, err
}

// Fit returns the classifier that is tuned on, and fitted to, all the examples.
func (t *Trainer) Fit(ctx context.Context) (*Classifier, error) {
	classifier, err := t.fit(ctx, allFolds)
	if err == nil && classifier.Smooths() {
		classifier.Traffic = t.walks.outflow
	}
	return classifier, err
}

// CrossValidate scores each fold with a classifier that was tuned on, and fitted to,
// the other folds alone. An example that is the only one of its class, equal ones aside, is
// in no fold. It counts as an error, since no classifier could have learned its class without it.
// The class positive may be NoClass.
func (t *Trainer) CrossValidate(ctx context.Context, positive int) (Figures, error) {
	var outcomes []outcome
	var examples []int
	var trainings []foldSet
	for fold := range foldCount {
		trainings = append(trainings, allFolds.without(fold))
	}
	t.fitFeatures(ctx, trainings...) // all at once, since each runs on one thread
	for fold, training := range trainings {
		members := t.folds[fold]
		classifier, err := t.fit(ctx, training)
		if err != nil {
			return Figures{}, err
		}
		scored := make([]outcome, len(members))
		heldOut := batch{
			size:   len(members),
			vector: func(i int) []float32 { return t.vector(members[i]) },
			visits: func(i int, sum []float32) { t.walks.addVisits(sum, members[i], training) },
			features: func(i int, scratch *features.Row) features.Row {
				return t.Features.Raw(t.Examples[members[i]].Item, scratch)
			},
		}
		err = classifier.answerAll(ctx, heldOut, func(i int, answer *Answer) {
			scored[i] = judge(answer, t.Examples[members[i]].Classes, positive)
		})
		if err != nil {
			return Figures{}, err
		}
		outcomes = append(outcomes, scored...)
		examples = append(examples, members...)
		t.report("cross-validating", fold+1, foldCount)
	}
	if len(outcomes) > 0 {
		sizes := DistinctCounts(t.Examples, t.Keys, t.Classes)
		for _, example := range t.folds[anchorFold] {
			classes := t.Examples[example].Classes
			if !slices.ContainsFunc(classes, func(class int) bool { return sizes[class] > 1 }) {
				outcomes = append(outcomes, outcome{truth: classes, unlearnable: true})
				examples = append(examples, example)
			}
		}
	}
	figures := summarize(outcomes, t.Classes, positive)
	figures.Examples = examples
	for _, o := range outcomes {
		figures.Disputes = append(figures.Disputes, o.dispute)
	}
	return figures, nil
}

// vector returns the vector of an example's item.
func (t *Trainer) vector(example int) []float32 {
	return t.Vectors.Row(t.Examples[example].Item)
}

// labelsOf returns the classes of each of some examples.
func (t *Trainer) labelsOf(examples []int) [][]int {
	labels := make([][]int, len(examples))
	for i, example := range examples {
		labels[i] = t.Examples[example].Classes
	}
	return labels
}
