package eigenpair

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/internal/ident"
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
	// MultiLabel lets an id have several classes, in the labels and in the predictions.
	MultiLabel bool
	// NoSmoothing keeps the probe linear. By default, for pairs and tables, the labels of
	// nearby items also count where cross-validation finds that they help.
	NoSmoothing bool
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
}

// Probe fits a classifier to the labels, measures it on labels that it has not seen, and
// predicts a class for every item, or every group. It tunes itself by cross-validation
// on the labels alone. The same labels, in the same order, and the same options give the
// same result at any thread count. docs/probe.md describes the method.
func (m *Model) Probe(ctx context.Context, labels []Label, options ProbeOptions) (*ProbeResult, error) {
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
	withProbe := *m
	withProbe.probe = &attachedProbe{side: job.train.on.side, classes: job.train.Classes, classifier: classifier, reading: job.reading}
	var figures probe.Figures
	switch {
	case options.TestData != nil:
		figures, err = job.testOnNewData(ctx, &withProbe, options)
	case options.Test != nil:
		if figures, err = classifier.Test(ctx, job.problem.Vectors, job.problem.Graph, job.repeated, len(job.classes), job.positive); err != nil {
			return nil, err
		}
		job.noteRepeats(figures)
		figures, err = classifier.Test(ctx, job.problem.Vectors, job.problem.Graph, job.scored, len(job.classes), job.positive)
	default:
		figures, err = trainer.CrossValidate(ctx, job.positive)
	}
	if err != nil {
		return nil, err
	}
	result := job.result(figures)
	result.Model, result.Smoothed = &withProbe, classifier.Smooths()
	if result.Predictions, err = job.predict(ctx, withProbe.probe); err != nil {
		return nil, err
	}
	return result, nil
}

// A probeJob is one call of Probe, with ids and classes turned into indices.
type probeJob struct {
	model       *Model
	train, test *labelling // test is nil for cross-validation
	reading     reading
	problem     probe.Problem
	scored      []probe.Example // the test
	scoredKeys  []uint64        // of those that have a vector; nil if all are distinct
	repeated    []probe.Example // those of the test that equal a learned one
	classes     []string        // the learned ones, then those that only the test has
	positive    int
	notes       []string
}

func (m *Model) newProbeJob(ctx context.Context, labels []Label, options ProbeOptions) (*probeJob, error) {
	if options.TestData != nil && len(options.Test) == 0 {
		return nil, badInput("--test-data needs its labels: give them with --test")
	}
	train, err := m.match(labels, options.On, options.MultiLabel)
	if err != nil {
		return nil, err
	}
	job := &probeJob{model: m, train: train, classes: slices.Clone(train.Classes), notes: train.UnknownNote()}
	if job.positive, err = checkClasses(train.Classes, options); err != nil {
		return nil, err
	}
	if job.reading, err = m.readingFor(options); err != nil {
		return nil, err
	}
	job.problem = probe.Problem{
		Classes: len(train.Classes), MultiLabel: options.MultiLabel,
		Logistic: m.encoder != nil, Seed: options.Seed, Progress: options.Progress,
	}
	job.problem.Examples, job.problem.Keys = job.examplesOf(train, m.vertexOf)
	if options.Test != nil && options.TestData == nil {
		if err := job.addTest(options.Test); err != nil {
			return nil, err
		}
	}
	if job.problem.Vectors, job.problem.Eigenvalues, err = m.probed(ctx, train.on, job.reading, options); err != nil {
		return nil, err
	}
	if m.groups == nil && m.info.Pairs > 0 && !options.NoSmoothing {
		if err := job.addGraph(); err != nil {
			return nil, err
		}
	}
	return job, checkMemory("this probe", job.problem.Bytes())
}

// checkClasses refuses classes that cannot be learned as asked, and finds the positive one.
func checkClasses(classes []string, options ProbeOptions) (positive int, err error) {
	if len(classes) < 2 {
		return 0, badInput("every labelled id that the model knows is of the class %q; a probe needs at least two classes", classes[0])
	}
	for _, class := range classes {
		if options.MultiLabel && strings.Contains(class, labelSeparator) {
			return 0, badInput("the class %q holds %q, which separates classes in predictions: give each label a row of its own", class, labelSeparator)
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
	return 0, badInput("the positive class %q is not among those of the labelled ids: %s", options.Positive, examples(classes))
}

func (j *probeJob) note(format string, args ...any) {
	j.notes = append(j.notes, fmt.Sprintf(format, args...))
}

// classIndex numbers a class, as a new one if need be.
func (j *probeJob) classIndex(class string) int {
	if index := slices.Index(j.classes, class); index >= 0 {
		return index
	}
	j.classes = append(j.classes, class)
	return len(j.classes) - 1
}

// examplesOf returns one example for each known id, and their keys if the labelling has any.
func (j *probeJob) examplesOf(l *labelling, itemAt func(position int) int) (list []probe.Example, keys []uint64) {
	classes := make([]int, len(l.Classes))
	for c, class := range l.Classes {
		classes[c] = j.classIndex(class)
	}
	ordinal := make([]int32, len(l.on.ids)) // in the list, from 1
	for _, entry := range l.Members {
		if ordinal[entry.Position] == 0 {
			list = append(list, probe.Example{Item: itemAt(int(entry.Position))})
			ordinal[entry.Position] = int32(len(list))
			if l.keys != nil {
				keys = append(keys, l.keys[entry.Position])
			}
		}
		example := &list[ordinal[entry.Position]-1]
		example.Classes = append(example.Classes, classes[entry.Class])
	}
	return list, keys
}

func (j *probeJob) addTest(test []Label) error {
	matched, err := j.model.matchIDs(test, j.train.on.side, j.problem.MultiLabel)
	if err != nil {
		return inTest(err)
	}
	if shared := sharedIDs(j.train, matched); len(shared) > 0 {
		return badInput("the labels and the test share %d of their ids, %s: a test must hold only ids that are not learned from, or else name those of --test-data", len(shared), examples(shared))
	}
	return inTest(j.score(matched, j.model.vertexOf))
}

// score makes a labelling the test. Things that equal a learned one are set apart.
func (j *probeJob) score(test *labelling, itemAt func(position int) int) error {
	all, keys := j.examplesOf(test, itemAt)
	learned := map[uint64]bool{}
	for _, key := range j.problem.Keys {
		learned[key] = true
	}
	j.test = test
	for i, example := range all {
		switch {
		case keys == nil:
			j.scored = append(j.scored, example)
		case learned[keys[i]]:
			j.repeated = append(j.repeated, example)
		default:
			j.scored, j.scoredKeys = append(j.scored, example), append(j.scoredKeys, keys[i])
		}
	}
	if err := j.addUnknown(); err != nil {
		return err
	}
	if unseen := j.classes[j.problem.Classes:]; len(unseen) > 0 {
		j.note("classes that only the test has cannot be predicted, and count as errors: %s", examples(unseen))
	}
	return nil
}

// noteRepeats reports on the test's things that equal a learned one.
func (j *probeJob) noteRepeats(f probe.Figures) {
	if f.Scored > 0 {
		j.note("%d of the test's %s equal one that was learned from, and are left out of the figures; the probe gets %d of them right",
			f.Scored, j.train.on.side, f.Right)
	}
}

// inTest says which of the two sets of labels is at fault.
func inTest(err error) error {
	if input, ok := err.(*InputError); ok && input.File == "" { //nolint:errorlint // a wrapped one is about the model's file
		return badInput("in the test, %s", input.Reason)
	}
	return err
}

// sharedIDs returns the ids that are in both labellings, once each.
func sharedIDs(first, second *labelling) (shared []string) {
	inFirst := make([]bool, len(first.on.ids))
	for _, entry := range first.Members {
		inFirst[entry.Position] = true
	}
	for _, entry := range second.Members {
		if inFirst[entry.Position] {
			shared = append(shared, first.on.ids[entry.Position])
			inFirst[entry.Position] = false
		}
	}
	return shared
}

// keepGiven puts the labels that were learned from in place of their predictions.
func (j *probeJob) keepGiven(predictions []Prediction) {
	kept := make([]bool, len(predictions))
	for _, entry := range j.train.Members {
		p, class := &predictions[entry.Position], j.train.Classes[entry.Class]
		if kept[entry.Position] {
			class = p.Label + labelSeparator + class
		}
		p.Label, p.Confidence, kept[entry.Position] = class, 1, true
	}
}

// addUnknown adds an example without a vector for each id of the test that the model lacks.
func (j *probeJob) addUnknown() error {
	var ids []string
	index := map[string]int{}
	for _, label := range j.test.Unknown {
		if _, seen := index[label.ID]; !seen {
			ids, index[label.ID] = append(ids, label.ID), len(j.scored)
			j.scored = append(j.scored, probe.Example{Item: probe.NoItem})
		}
		example, class := &j.scored[index[label.ID]], j.classIndex(label.Class)
		switch {
		case len(j.classes) > 2*maxClasses:
			return badInput("the labels have more than the limit of %d classes", maxClasses)
		case slices.Contains(example.Classes, class):
		case len(example.Classes) > 0 && !j.problem.MultiLabel:
			return badInput("%q has two labels; only probe --multi-label takes that", label.ID)
		default:
			example.Classes = append(example.Classes, class)
		}
	}
	if len(ids) > 0 {
		j.note("the model lacks %d of the test's ids, which count as errors: %s", len(ids), examples(ids))
	}
	return nil
}

// addGraph lets the probe smooth along the listed pairs. Teleport is left out, since
// it brings every item the same news.
func (j *probeJob) addGraph() error {
	if !probe.CanSmooth(j.model.vertices(), len(j.problem.Examples), j.problem.Classes) {
		j.note("smoothing is off, since for this many items, labels and classes it would need over 1 GiB")
		return nil
	}
	source, err := j.model.source()
	if err == nil {
		j.problem.Graph = j.model.newGraph(source.entries, 0)
	}
	return err
}

// predict answers for every member of the probe's side.
func (j *probeJob) predict(ctx context.Context, p *attachedProbe) ([]Prediction, error) {
	ids := j.train.on.ids
	predictions, vertices := make([]Prediction, len(ids)), make([]int, len(ids))
	for i := range vertices {
		vertices[i] = j.model.vertexOf(i)
	}
	err := p.classifier.ClassifyKnown(ctx, j.problem.Vectors, j.problem.Graph, vertices, func(i int, answer *probe.Answer) {
		prediction := Prediction{ID: ids[i], Score: noFigure}
		prediction.Label, prediction.Confidence = p.spell(answer)
		if j.positive != probe.NoClass {
			prediction.Score = Figure(answer.Probabilities[j.positive])
		}
		predictions[i] = prediction
	})
	if err != nil {
		return nil, err
	}
	j.keepGiven(predictions)
	for _, l := range []*labelling{j.train, j.test} {
		if l == nil || l.on != j.train.on {
			continue
		}
		for _, entry := range l.Members {
			predictions[entry.Position].Labelled = true
		}
	}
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
