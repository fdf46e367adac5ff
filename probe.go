package eigenpair

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/internal/budget"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/features"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/ident"
	"github.com/eigenpair/eigenpair/internal/labels"
	"github.com/eigenpair/eigenpair/internal/probe"
)

// ProbeOptions are the settings of [Model.Probe]. The zero value is the defaults.
type ProbeOptions struct {
	// Test holds labels that are scored and never learned from. If it is nil, the figures
	// come from nested stratified cross-validation.
	Test []Label
	// TestData, if not nil, is new input as [Model.Apply] takes it, and Test names its ids.
	TestData Input
	// On says whether the labels name items or groups. It is needed only when the ids fit both.
	On Side
	// Positive names a class to rank by: predictions are sorted by its probability, and its
	// average precision is measured.
	Positive string
	// MaxError asks for a guarantee: accept as many predictions as can be, while at most this share of
	// them is wrong. With Positive, only predictions of that class are accepted. Test must be a check
	// sample, drawn uniformly from the unlabelled things as [Model.Suggest] does, and answered in full.
	MaxError float64
	// MinRecall asks for another guarantee: accept as few things as can be, while they hold at least
	// this share of the positive class.
	MinRecall float64
	// Confidence is that of the guarantee. The default is 0.95.
	Confidence float64
	// Suspects asks for all the labels that look wrong. Without it there are at most 10, and none with a test.
	Suspects bool
	// MultiLabel lets an id have several classes, in the labels and in the predictions.
	MultiLabel bool
	// TrustLabels accepts labels that a column or a word all but equals, and numbers that look like a quantity.
	TrustLabels bool
	// NoSmoothing keeps the probe linear. By default, for pairs and tables, the labels of
	// nearby items also count where cross-validation finds that they help.
	NoSmoothing bool
	// NoFeatures keeps the probe to the vectors. By default it also learns from a thing's own
	// features: a row's columns, a message's words, a group's items or a node's features.
	NoFeatures bool
	// Ensemble averages a trained model's vectors over a sample and Ensemble − 1 views of it
	// or, with pairs, over a random walk of Ensemble − 1 steps. The default is 1, and with
	// pairs 4 unless NoSmoothing is set.
	Ensemble int
	// Data is the images that the model was trained on, which an ensemble of views needs.
	Data     Input
	Seed     uint64 // deals the folds
	Progress Progress
}

// Prediction is a probe's answer for one item or group of its model. A label that was learned from
// is kept, with a confidence of 1.
type Prediction struct {
	ID string
	// Label is the likeliest class or, with MultiLabel, all the predicted ones, likeliest
	// first and joined by "|".
	Label      string
	Confidence float32 // the probability of the likeliest class
	Labelled   bool    // whether the labels or the test already name this id
	Score      Figure  // the probability of the positive class, if there is one
	// Accepted says whether a guarantee accepts the prediction. A label that was learned from is accepted
	// too, unless nothing is promised or it is not of the positive class.
	Accepted bool
}

// Probe fits a classifier to the labels, measures it on labels that it has not seen, and
// predicts a class for every item, or every group. It tunes itself by cross-validation
// on the labels alone. The same labels, in the same order, and the same options give the
// same result at any thread count. docs/probe.md describes the method.
func (m *Model) Probe(ctx context.Context, labels []Label, options ProbeOptions) (_ *ProbeResult, err error) {
	defer publish(&err)
	job, err := m.newProbeJob(ctx, labels, options)
	if err != nil {
		return nil, err
	}
	trainer, err := probe.NewTrainer(ctx, job.problem)
	if err != nil {
		return nil, err
	}
	classifier, err := trainer.Fit(ctx)
	if err != nil {
		return nil, err
	}
	p := &attachedProbe{
		side:       job.train.on.side,
		classes:    job.train.Classes,
		classifier: classifier,
		reading:    job.reading,
		unreached:  job.unreachedItems(),
	}
	var figures probe.Figures
	switch {
	case options.TestData != nil:
		figures, err = job.testOnNewData(ctx, p)
	case options.Test != nil:
		figures, err = job.testOnKnown(ctx, classifier)
	default:
		figures, err = trainer.CrossValidate(ctx, job.positive)
	}
	if err != nil {
		return nil, err
	}
	if err := job.findSuggested(ctx); err != nil {
		return nil, err
	}
	result := job.result(figures)
	result.Model = m.with(p)
	result.Smoothed = classifier.Smooths()
	result.Reasons = job.reasons(classifier)
	if result.Suspects, err = job.suspects(ctx, trainer, figures); err != nil {
		return nil, err
	}
	result.Predictions, err = job.predict(ctx, p, result)
	if err != nil {
		return nil, err
	}
	return result, nil
}

// A probeInput is what a kind gives a probe to learn from.
type probeInput struct {
	vectors   dense.Matrix // one for each vertex
	variances []float64    // of the columns that are not zero
	reading   reading
	along     func() (*graph.Graph, error) // the pairs along which labels may spread; nil for none
	logistic  bool                         // whether logistic regression is worth trying
	// islands means that the graph has several components, and the vectors say nothing of how alike those are.
	islands bool
}

// plainPairs returns the graph without teleport, which would bring every item the same news of the labels.
func (m *Model) plainPairs() (*graph.Graph, error) { return m.newGraph(0) }

// A probeJob is one call of Probe, with ids and classes turned into indices.
type probeJob struct {
	model       *Model
	options     ProbeOptions
	train, test *labelling // test is nil for cross-validation
	task        *labels.Task
	problem     probe.Problem
	reading     reading
	positive    int
	reached     []bool // for each vertex, whether a path joins it to a label; nil if all are
	suggested   bool   // whether Suggest chose the things that are scored
	notes       fault.Notes

	// Of test data: all its ids, and the locations of the things that could be placed.
	testIDs       []string
	testLocations []location
}

func (m *Model) newProbeJob(ctx context.Context, list []Label, options ProbeOptions) (*probeJob, error) {
	switch {
	case options.TestData != nil && len(options.Test) == 0:
		return nil, fault.Errorf("`TestData` needs its labels: give them with `Test`")
	case options.Ensemble < 0 || options.Ensemble > maxEnsemble:
		return nil, fault.Errorf("`Ensemble` is %d; it must be from 1 to %d", options.Ensemble, maxEnsemble)
	}
	if err := options.checkGuarantee(); err != nil {
		return nil, err
	}
	match := m.match
	if options.TrustLabels {
		match = m.matchIDs
	}
	train, err := match(list, options.On, options.MultiLabel)
	if err != nil {
		return nil, err
	}
	j := &probeJob{model: m, options: options, train: train, notes: train.UnknownNote()}
	j.task = labels.NewTask(train.Set, train.on.VertexOf, options.MultiLabel)
	j.positive, err = checkClasses(train.Classes, options)
	if err != nil {
		return nil, err
	}
	if options.Test != nil && options.TestData == nil {
		if err := j.addTest(); err != nil {
			return nil, err
		}
	}
	return j, j.pose(ctx)
}

// checkClasses refuses classes that cannot be learned as asked, and finds the positive one.
func checkClasses(classes []string, options ProbeOptions) (positive int, err error) {
	if len(classes) < 2 {
		return 0, fault.Errorf("every labelled id that the model knows is of the class %q; "+
			"a probe needs at least two classes", classes[0])
	}
	for _, class := range classes {
		if options.MultiLabel && strings.Contains(class, labelSeparator) {
			return 0, fault.Errorf("the class %q holds %q, which separates classes in predictions: "+
				"give each label a row of its own", class, labelSeparator)
		}
	}
	if options.Positive == "" {
		return probe.NoClass, nil
	}
	for _, spelling := range []string{options.Positive, ident.Clean(options.Positive)} {
		if positive := slices.Index(classes, spelling); positive >= 0 {
			return positive, nil
		}
	}
	return 0, fault.Errorf("the positive class %q is not among those of the labelled ids: %s",
		options.Positive, fault.Examples(classes))
}

// pose sets the job's problem.
func (j *probeJob) pose(ctx context.Context) error {
	m := j.model
	input, err := m.kind.learnFrom(ctx, m, j.train.on, j.options)
	if err != nil {
		return err
	}
	j.reading = input.reading
	own, err := j.ownFeatures()
	if err != nil {
		return err
	}
	if input.islands && own == nil {
		if err := j.findUnreached(); err != nil {
			return err
		}
	}
	j.problem = probe.Problem{
		Vectors:     input.vectors,
		Eigenvalues: input.variances,
		Features:    own,
		Examples:    j.task.Train.List,
		Keys:        j.task.Train.Keys,
		Classes:     j.task.Learned,
		MultiLabel:  j.options.MultiLabel,
		Logistic:    input.logistic,
		Seed:        j.options.Seed,
		Progress:    j.options.Progress,
	}
	switch {
	case input.along == nil || j.options.NoSmoothing:
	case !probe.CanSmooth(input.vectors.Rows, len(j.problem.Examples), j.problem.Classes):
		j.notes.Addf("smoothing is off, since for this many items, labels and classes it would need over 1 GiB")
	default:
		if j.problem.Graph, err = input.along(); err != nil {
			return err
		}
	}
	return budget.Check("this probe", j.problem.Bytes())
}

// A featured kind is one whose things may have features of their own.
type featured interface {
	// features returns those of a side's vertices, or nil if it has none.
	features(m *Model, on *collection) (*features.Set, error)
	// featureWidth returns their number, or 0.
	featureWidth(m *Model, side Side) int
}

// ownFeatures returns the features that the probe learns from, or nil.
func (j *probeJob) ownFeatures() (*features.Set, error) {
	k, ok := j.model.kind.(featured)
	if !ok || j.options.NoFeatures {
		return nil, nil
	}
	return k.features(j.model, j.train.on)
}

// predict answers for every thing of the probe's side, and gives the result any guarantee.
func (j *probeJob) predict(ctx context.Context, p *attachedProbe, result *ProbeResult) ([]Prediction, error) {
	on := j.train.on
	vertices := make([]int, len(on.IDs))
	for i := range vertices {
		vertices[i] = on.VertexOf(i)
	}
	predictions := make([]Prediction, len(on.IDs))
	keep := func(i int, answer *probe.Answer) {
		predictions[i] = Prediction{ID: on.IDs[i], Score: noFigure}
		predictions[i].Label, predictions[i].Confidence = p.spell(answer)
		if j.positive != probe.NoClass {
			predictions[i].Score = Figure(answer.Probabilities[j.positive])
		}
	}
	if err := p.classifier.ClassifyKnown(ctx, &j.problem, vertices, keep); err != nil {
		return nil, err
	}
	j.doubtUnreached(predictions)
	if j.options.wantsGuarantee() {
		if err := j.promise(ctx, p, result, predictions); err != nil {
			return nil, err
		}
	}
	j.markLabelled(predictions)
	if j.positive != probe.NoClass {
		slices.SortFunc(predictions, func(a, b Prediction) int {
			if a.Score == b.Score {
				return strings.Compare(a.ID, b.ID)
			}
			return cmp.Compare(b.Score, a.Score)
		})
	}
	return predictions, nil
}

// markLabelled puts the labels that were learned from in place of their predictions, and marks those
// and the test's.
func (j *probeJob) markLabelled(predictions []Prediction) {
	for _, member := range j.train.Members {
		p := &predictions[member.Position]
		label := j.train.Classes[member.Class]
		if p.Labelled {
			label = p.Label + labelSeparator + label
		}
		p.Label = label
		p.Confidence = 1
		p.Labelled = true
	}
	if j.testsKnown() {
		for _, member := range j.test.Members {
			predictions[member.Position].Labelled = true
		}
	}
}
