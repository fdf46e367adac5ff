package eigenpair

import (
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/internal/equal"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/labels"
	"github.com/eigenpair/eigenpair/internal/probe"
	"github.com/eigenpair/eigenpair/internal/stats"
	"github.com/eigenpair/eigenpair/internal/words"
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

	// Accuracy is the fraction of scored ids whose likeliest class is right or, with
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
	// FeaturesAccuracy is that of logistic regression on the things' own features alone, if they have any.
	FeaturesAccuracy Figure `json:"features_accuracy"`
	// AUC is known with two classes: the probability that a scored id of one ranks above one of the
	// other. FeaturesAUC is that of the features alone. Both leave out unknown ids.
	AUC         Figure `json:"auc"`
	FeaturesAUC Figure `json:"features_auc"`
	// AveragePrecision is that of ranking the scored ids by the positive class's probability.
	AveragePrecision Figure `json:"average_precision"`
	// MicroF1 is known with MultiLabel. MicroF1KnownCounts is the usual figure of papers,
	// for which each id gets as many of its likeliest classes as it truly has.
	MicroF1            Figure `json:"micro_f1"`
	MicroF1KnownCounts Figure `json:"micro_f1_known_counts"`

	// Guarantee is nil without MaxError or MinRecall.
	Guarantee *Acceptance `json:"guarantee,omitempty"`
	// Suspects are the labels that look wrong, the worst first. See [ProbeOptions.Suspects].
	Suspects []LabelSuspect `json:"suspects,omitzero"`

	PerClass []ClassFigures `json:"per_class"` // by name
	Reasons  []Reason       `json:"reasons"`   // by class; empty unless things have features
	Notes    []string       `json:"notes"`     // what the user should know about these figures

	// Predictions has every id of the side, in the model's order or else by descending Score.
	Predictions []Prediction `json:"-"`
	// Model is the model with this probe, which then labels new things and is saved with it.
	Model *Model `json:"-"`
}

// ClassFigures says how a probe did on one class.
type ClassFigures struct {
	Class     string `json:"class"`
	TrainSize int    `json:"train_size"`
	TestSize  int    `json:"test_size"`
	Precision Figure `json:"precision"` // not known if no scored id was given the class
	Recall    Figure `json:"recall"`    // not known if no scored id has it
}

// Reason lists the words, items or columns that mark a class among the labels, the most telling first.
type Reason struct {
	Class string   `json:"class"`
	Marks []string `json:"marks"` // such as "prize", "high age" or "job = clerk"
}

func (j *probeJob) reasons(classifier *probe.Classifier) []Reason {
	const mostMarks = 8
	reasons := []Reason{}
	if classifier.Features == nil {
		return reasons
	}
	for class, marks := range j.problem.Marks(classifier.Features, mostMarks) {
		reasons = append(reasons, Reason{j.task.Classes[class], marks})
	}
	slices.SortFunc(reasons, func(a, b Reason) int { return strings.Compare(a.Class, b.Class) })
	return reasons
}

// result fills in all but what the classifier itself gives.
func (j *probeJob) result(f probe.Figures) *ProbeResult {
	unknown := labels.IDs(j.train.Unknown)
	slices.Sort(unknown)
	r := &ProbeResult{
		On:                 j.train.on.side,
		Classes:            j.task.Learned,
		TrainSize:          len(j.task.Train.List),
		TestSize:           f.Scored,
		UnknownLabels:      len(slices.Compact(unknown)),
		UnknownTest:        f.Scored - f.Known,
		Accuracy:           fraction(f.Right, f.Scored),
		Interval:           j.interval(f),
		Approximate:        j.test == nil,
		KnownAccuracy:      fraction(f.Right, f.Known),
		UnsmoothedAccuracy: noFigure,
		FeaturesAccuracy:   noFigure,
		AUC:                noFigure,
		FeaturesAUC:        noFigure,
		Reasons:            []Reason{},
		AveragePrecision:   noFigure,
		MicroF1:            noFigure,
		MicroF1KnownCounts: noFigure,
		PerClass:           j.perClass(f),
	}
	if j.problem.Graph != nil {
		r.UnsmoothedAccuracy = fraction(f.RightUnsmoothed, f.Scored)
	}
	hasTwoClasses := j.task.Learned == 2 && !j.options.MultiLabel
	if hasTwoClasses {
		r.AUC = Figure(f.AUC)
	}
	if j.problem.Features != nil {
		r.FeaturesAccuracy = fraction(f.RightByFeatures, f.Scored)
		if hasTwoClasses {
			r.FeaturesAUC = Figure(f.FeaturesAUC)
		}
	}
	if j.positive != probe.NoClass && f.Classes[j.positive].Actual > 0 {
		r.AveragePrecision = Figure(f.AveragePrecision)
	}
	if j.options.MultiLabel {
		total := f.Total()
		r.MicroF1 = fraction(2*total.Right, total.Actual+total.Predicted)
		r.MicroF1KnownCounts = fraction(f.RightGivenCount, total.Actual)
	}
	commonest := slices.MaxFunc(f.Classes, func(a, b probe.Tally) int { return a.Actual - b.Actual })
	r.BaselineAccuracy = fraction(commonest.Actual, f.Scored)
	j.noteSingleClasses(r)
	r.Notes = append([]string{}, j.notes...)
	return r
}

func (j *probeJob) perClass(f probe.Figures) (figures []ClassFigures) {
	for class, size := range probe.ClassCounts(j.task.Train.List, len(j.task.Classes)) {
		tally := f.Classes[class]
		figures = append(figures, ClassFigures{
			Class:     j.task.Classes[class],
			TrainSize: size,
			TestSize:  tally.Actual,
			Precision: fraction(tally.Right, tally.Predicted),
			Recall:    fraction(tally.Right, tally.Actual),
		})
	}
	slices.SortFunc(figures, func(a, b ClassFigures) int { return strings.Compare(a.Class, b.Class) })
	return figures
}

// interval returns that of the accuracy, unless the scored things plainly differ from the rest.
func (j *probeJob) interval(f probe.Figures) [2]Figure {
	const consequence = ", and no interval is claimed"
	switch on := j.train.on; {
	case f.Scored == 0:
	case j.suggested:
		j.notes.Addf("the scored labels are those of hard cases that suggest chose, so these figures say little of "+
			"the other %s%s: draw a check sample with suggest `Random`, and give it to probe as `Test`",
			on.side, consequence)
	case j.test == nil && j.train.DiffersFromRest(on.Vectors, nil):
		noteBias(&j.notes, "labelled", on.side, consequence)
	case j.testsKnown() && j.test.DiffersFromRest(on.Vectors, j.train.Set):
		noteBias(&j.notes, "test's", on.side, consequence)
	default:
		j.noteRepeats(f)
		lo, hi := stats.IntervalOf(float64(f.Right)/float64(f.Scored), j.trials(f), 0.95)
		return [2]Figure{Figure(lo), Figure(hi)}
	}
	return [2]Figure{noFigure, noFigure}
}

// noteRepeats explains an interval that is wide because most of the cross-validated things are repeats.
func (j *probeJob) noteRepeats(f probe.Figures) {
	if j.test != nil || j.train.Keys == nil {
		return
	}
	_, distinct := equal.Number(j.task.KeysOf(f.Examples))
	if 2*distinct < len(f.Examples) {
		j.notes.Addf("only %s of the %s scored %s are distinct; each is held out with its equals, so the figures "+
			"are for ones that were never seen, and the interval is wide",
			words.Count(distinct), words.Count(len(f.Examples)), j.train.on.side)
	}
}

// trials returns how many independent trials the scored things are worth.
func (j *probeJob) trials(f probe.Figures) float64 {
	if j.test == nil {
		return j.task.FoldTrials(f.Examples)
	}
	return j.task.TestTrials()
}

// noteSingleClasses says what becomes of the classes that have one label.
func (j *probeJob) noteSingleClasses(r *ProbeResult) {
	single := j.task.SingleClasses()
	switch names := fault.Examples(single); {
	case len(single) == 0:
	case !r.Approximate:
		j.notes.Addf("classes with one label are learned, but play no part in tuning: %s", names)
	case r.TestSize == 0:
		j.notes.Addf("classes with one label are learned but not scored: %s", names)
	default:
		j.notes.Addf("classes with one label are learned, but count as errors, "+
			"since no other label could have taught them: %s", names)
	}
	if len(single) == r.Classes {
		j.notes.Addf("no label can be held out, so the confidences are not calibrated")
	}
}

// findUnreached finds the things that no path joins to a label, and counts them in a note.
func (j *probeJob) findUnreached() error {
	on := j.train.on
	g, err := j.model.graphOn(on)
	if err != nil {
		return err
	}
	labelled := make([]int, len(j.task.Train.List))
	for i, example := range j.task.Train.List {
		labelled[i] = example.Item
	}
	j.reached = g.Reached(labelled)
	var unreached []string
	for i, id := range on.IDs {
		if !j.reached[on.VertexOf(i)] {
			unreached = append(unreached, id)
		}
	}
	if len(unreached) > 0 {
		j.notes.Addf("no path joins %d of the %s to any label, so their predictions are guesses, with a low "+
			"confidence; label some of them: %s", len(unreached), on.side, fault.Examples(unreached))
	}
	return nil
}

// doubtUnreached gives the things that no label reaches no more confidence than their class's share of the labels.
func (j *probeJob) doubtUnreached(predictions []Prediction) {
	if j.reached == nil {
		return
	}
	shares := map[string]float32{}
	for class, count := range probe.ClassCounts(j.task.Train.List, j.task.Learned) {
		shares[j.task.Classes[class]] = float32(count) / float32(len(j.task.Train.List))
	}
	for i := range predictions {
		if j.reached[j.train.on.VertexOf(i)] {
			continue
		}
		p := &predictions[i]
		likeliest := p.Label
		if j.options.MultiLabel {
			likeliest, _, _ = strings.Cut(p.Label, labelSeparator)
		}
		p.Confidence = min(p.Confidence, shares[likeliest])
		if j.positive != probe.NoClass {
			p.Score = Figure(shares[j.task.Classes[j.positive]])
		}
	}
}
