package eigenpair

import (
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/internal/equal"
	"github.com/eigenpair/eigenpair/internal/labels"
	"github.com/eigenpair/eigenpair/internal/probe"
	"github.com/eigenpair/eigenpair/internal/stats"
)

// ProbeResult is the result of [Model.Probe]. Its figures are about ids whose labels
// were not seen in fitting, tuning or smoothing, and are not known if there are none.
type ProbeResult struct {
	On        Side `json:"on"`
	Classes   int  `json:"classes"`    // that were learned
	TrainSize int  `json:"train_size"` // the ids that were learned from
	TestSize  int  `json:"test_size"`  // the ids that were scored, a test's unknown ones included
	// UnknownLabels and UnknownTest count the ids, of the labels and of the test, that the model lacks.
	UnknownLabels int `json:"unknown_labels"`
	UnknownTest   int `json:"unknown_test"`

	// Accuracy is the share of scored ids whose likeliest class is right or, with
	// MultiLabel, is one of theirs. An unknown id counts as an error.
	Accuracy Figure `json:"accuracy"`
	// Interval is the 95% Clopper–Pearson interval of Accuracy, in which equal things count once.
	// It is not known where the scored things plainly are no random sample.
	Interval [2]Figure `json:"interval"`
	// Approximate means that the figures come from cross-validation. Its trials are not
	// independent, as Interval assumes, and each learns from four fifths of the labels.
	Approximate bool `json:"approximate"`
	// BaselineAccuracy is that of always answering the commonest class of the scored ids.
	BaselineAccuracy Figure `json:"baseline_accuracy"`
	KnownAccuracy    Figure `json:"known_accuracy"` // without the unknown ids
	// Smoothed says whether the labels of nearby items count in the predictions.
	Smoothed bool `json:"smoothed"`
	// UnsmoothedAccuracy is Accuracy with NoSmoothing. It is known where smoothing was tried.
	UnsmoothedAccuracy Figure `json:"unsmoothed_accuracy"`
	// AveragePrecision is that of ranking the scored ids by the positive class's probability.
	AveragePrecision Figure `json:"average_precision"`
	// MicroF1 is known with MultiLabel. MicroF1KnownCounts is the usual figure of papers,
	// for which each id gets as many of its likeliest classes as it truly has.
	MicroF1            Figure `json:"micro_f1"`
	MicroF1KnownCounts Figure `json:"micro_f1_known_counts"`

	PerClass []ClassFigures `json:"per_class"` // by name
	Notes    []string       `json:"notes"`     // what the user should know about these figures

	// Predictions has every id of the side, in the model's order or else by descending Score.
	Predictions []Prediction `json:"-"`
	// Model is the model with this probe, which then labels new things and is saved with it.
	Model *Model `json:"-"`

	trials float64
}

// ClassFigures says how a probe did on one class.
type ClassFigures struct {
	Class     string `json:"class"`
	TrainSize int    `json:"train_size"`
	TestSize  int    `json:"test_size"`
	Precision Figure `json:"precision"` // not known if no scored id was given the class
	Recall    Figure `json:"recall"`    // not known if no scored id has it
}

// fraction is not known when the whole is 0.
func fraction(part, whole int) Figure {
	if whole == 0 {
		return noFigure
	}
	return Figure(part) / Figure(whole)
}

// result fills in all but what the classifier itself gives.
func (j *probeJob) result(f probe.Figures) *ProbeResult {
	unknown := labels.IDs(j.train.Unknown)
	slices.Sort(unknown)
	r := &ProbeResult{
		On: j.train.on.side, Classes: j.problem.Classes, TrainSize: len(j.problem.Examples), TestSize: f.Scored,
		UnknownLabels: len(slices.Compact(unknown)), UnknownTest: f.Scored - f.Known, Approximate: j.test == nil,
		Accuracy: fraction(f.Right, f.Scored), KnownAccuracy: fraction(f.Right, f.Known), Interval: [2]Figure{noFigure, noFigure},
		UnsmoothedAccuracy: noFigure, AveragePrecision: noFigure, MicroF1: noFigure, MicroF1KnownCounts: noFigure,
	}
	if f.Scored > 0 {
		r.trials = j.trials(f)
		r.Interval = j.interval(r.Accuracy, r.trials)
	}
	if j.problem.Graph != nil {
		r.UnsmoothedAccuracy = fraction(f.RightUnsmoothed, f.Scored)
	}
	if j.positive != probe.NoClass && f.Classes[j.positive].Actual > 0 {
		r.AveragePrecision = Figure(f.AveragePrecision)
	}
	if total := f.Total(); j.problem.MultiLabel {
		r.MicroF1, r.MicroF1KnownCounts = fraction(2*total.Right, total.Actual+total.Predicted), fraction(f.RightGivenCount, total.Actual)
	}
	commonest := 0
	for class, size := range probe.ClassCounts(j.problem.Examples, len(j.classes)) {
		tally := f.Classes[class]
		commonest = max(commonest, tally.Actual)
		r.PerClass = append(r.PerClass, ClassFigures{
			Class: j.classes[class], TrainSize: size, TestSize: tally.Actual,
			Precision: fraction(tally.Right, tally.Predicted), Recall: fraction(tally.Right, tally.Actual),
		})
	}
	slices.SortFunc(r.PerClass, func(a, b ClassFigures) int { return strings.Compare(a.Class, b.Class) })
	r.BaselineAccuracy = fraction(commonest, f.Scored)
	j.noteLimits(r)
	r.Notes = append([]string{}, j.notes...)
	return r
}

// trials returns how many independent trials the scored things are worth.
func (j *probeJob) trials(f probe.Figures) float64 {
	keys := slices.Clone(j.scoredKeys)
	for i := 0; j.problem.Keys != nil && i < len(f.Examples); i++ {
		keys = append(keys, j.problem.Keys[f.Examples[i]])
	}
	for unique := range f.Scored - len(keys) {
		keys = append(keys, uint64(unique))
	}
	if j.test == nil {
		return equal.EffectiveSize(keys) / foldDependence
	}
	return equal.EffectiveSize(keys)
}

// interval returns that of the accuracy, unless the scored things plainly differ from the rest.
func (j *probeJob) interval(accuracy Figure, trials float64) [2]Figure {
	switch {
	case j.test == nil && j.train.differsFromRest(nil):
		j.note(notUniform, "labelled", j.train.on.side, ", and no interval is claimed")
	case j.test != nil && j.test.on == j.train.on && j.test.differsFromRest(j.train):
		j.note(notUniform, "test's", j.train.on.side, ", and no interval is claimed")
	default:
		lo, hi := stats.IntervalOf(float64(accuracy), trials, 0.95)
		return [2]Figure{Figure(lo), Figure(hi)}
	}
	return [2]Figure{noFigure, noFigure}
}

// foldDependence is how much larger the variance of a cross-validated accuracy can be than that of
// independent trials. Two near things each predict the other's label, so their outcomes come in pairs.
const foldDependence = 2

// noteLimits says what the figures leave out.
func (j *probeJob) noteLimits(r *ProbeResult) {
	var single []string
	for class, size := range probe.DistinctCounts(j.problem.Examples, j.problem.Keys, j.problem.Classes) {
		if size == 1 {
			single = append(single, j.classes[class])
		}
	}
	slices.Sort(single)
	switch {
	case len(single) == 0:
	case r.Approximate && r.TestSize > 0:
		j.note("classes with one label are learned, but count as errors, since no other label could have taught them: %s", examples(single))
	case r.Approximate:
		j.note("classes with one label are learned but not scored: %s", examples(single))
	default:
		j.note("classes with one label are learned, but play no part in tuning: %s", examples(single))
	}
	if len(single) == r.Classes {
		j.note("no label can be held out, so the confidences are not calibrated")
	}
}
