package eigenpair

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/guarantee"
	"github.com/eigenpair/eigenpair/internal/labels"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/probe"
)

const defaultGuaranteeConfidence = 0.95

// Promise is a rule for accepting predictions, and what holds of the accepted ones.
//
// It is proved for the model's things that are not among the labels, the check sample included. With NewData it
// is proved instead for further things from the source of that data. docs/guarantee.md has the conditions.
type Promise struct {
	MaxError   float64 `json:"max_error,omitempty"`  // the most that the wrong share of the accepted can be
	MinRecall  float64 `json:"min_recall,omitempty"` // the least share of the positive class that is accepted
	Positive   string  `json:"positive,omitempty"`
	Confidence float64 `json:"confidence"` // at least this share of check samples lead to no false promise
	// Threshold is the least confidence of an accepted prediction or, with Positive, its least score.
	// If it is not known, nothing is promised and nothing is accepted.
	Threshold Figure `json:"threshold"`
	NewData   bool   `json:"new_data"` // whether the check sample was TestData
}

// Acceptance is a promise, with what it accepts and what the check sample showed.
type Acceptance struct {
	Promise
	Accepted  int     `json:"accepted"`
	Total     int     `json:"total"`    // the things that are not among the labels, or those of TestData
	Coverage  float64 `json:"coverage"` // Accepted over Total
	CheckSize int     `json:"check_size"`
	// Classes has the check sample's true classes, by name.
	Classes []CheckedClass `json:"classes"`
	// Unfamiliar has the ids that are never accepted, being unlike the rest or out of every label's reach.
	Unfamiliar []string `json:"unfamiliar"`
	Notes      []string `json:"notes"`  // the classes that the promise does little for
	Advice     string   `json:"advice"` // why nothing is accepted, or what a larger check sample would give
}

// CheckedClass counts the check things of one true class: all, the accepted ones, and the wrong ones among those.
type CheckedClass struct {
	Class    string `json:"class"`
	Checked  int    `json:"checked"`
	Accepted int    `json:"accepted"`
	Wrong    int    `json:"wrong"`
}

func (o ProbeOptions) wantsGuarantee() bool { return o.MaxError != 0 || o.MinRecall != 0 }

// checkGuarantee refuses a guarantee that cannot be given as asked.
func (o ProbeOptions) checkGuarantee() error {
	names := []string{"MaxError", "MinRecall", "Confidence"}
	for i, value := range []float64{o.MaxError, o.MinRecall, o.Confidence} {
		if !(value >= 0 && value < 1) {
			return fault.Errorf("`%s` is %g; it must be a fraction above 0 and below 1", names[i], value)
		}
	}
	blank := slices.DeleteFunc(slices.Clone(o.Test), func(l Label) bool { return l.ID == "" || l.Class != "" })
	switch {
	case !o.wantsGuarantee() && o.Confidence != 0:
		return fault.Errorf("`Confidence` is that of a guarantee: add `MaxError` or `MinRecall`")
	case !o.wantsGuarantee():
	case o.Confidence != 0 && o.Confidence < 0.5:
		return fault.Errorf("`Confidence` is %g, so the promise could fail more often than not; 0.95 is usual",
			o.Confidence)
	case o.MaxError != 0 && o.MinRecall != 0:
		return fault.Errorf("`MaxError` and `MinRecall` accept different things: choose one")
	case o.MinRecall != 0 && o.Positive == "":
		return fault.Errorf("`MinRecall` is about one class: name it with `Positive`")
	case o.MultiLabel && o.Positive == "":
		return fault.Errorf("with `MultiLabel` a guarantee is about one class: name it with `Positive`")
	case len(o.Test) == 0:
		return fault.Errorf("a guarantee needs a check sample: draw one with suggest `Random`, label all of it, " +
			"and give it as `Test`")
	case len(blank) > 0:
		return fault.Errorf("the check sample has no answer for %d of its ids, %s: answer every one and delete none, "+
			"since leaving out the hard ones would make the promise false; where you cannot tell, write %s",
			len(blank), fault.Examples(labels.IDs(plainLabels(blank))), o.safeAnswer())
	}
	return nil
}

// safeAnswer names the answer that cannot flatter the guarantee.
func (o ProbeOptions) safeAnswer() string {
	if o.MinRecall != 0 {
		return "your best guess"
	}
	return `a class of its own such as "unsure", which counts as an error`
}

// score returns what the threshold is compared with.
func (p *Promise) score(prediction Prediction, unfamiliar, multiLabel bool) float32 {
	switch {
	case unfamiliar:
		return guarantee.Never
	case p.Positive == "":
		return prediction.Confidence
	case p.MinRecall != 0 || hasClass(prediction.Label, p.Positive, multiLabel):
		return float32(prediction.Score)
	}
	return guarantee.Never
}

// accepts is false for every score if the threshold is not known.
func (p *Promise) accepts(score float32) bool { return score >= float32(p.Threshold) }

// fits reports whether a stored promise, which may be nil, can be that of a probe with these classes.
func (p *Promise) fits(classes []string) bool {
	return p == nil || (p.Positive == "" || slices.Contains(classes, p.Positive)) && !(p.Threshold < 0)
}

func hasClass(label, class string, multiLabel bool) bool {
	return label == class || multiLabel && slices.Contains(strings.Split(label, labelSeparator), class)
}

// promise gives the result its guarantee, and the probe its promise. The predictions are in the model's
// order, and do not yet hold the given labels.
func (j *probeJob) promise(
	ctx context.Context, p *attachedProbe, r *ProbeResult, predictions []Prediction,
) (err error) {
	if err := r.Model.attachFamiliarity(false); err != nil {
		return err
	}
	unfamiliar, err := r.Model.strangeThings(ctx, j.train.on)
	if err != nil {
		return err
	}
	for i := range unfamiliar {
		unfamiliar[i] = unfamiliar[i] || j.reached != nil && !j.reached[j.train.on.VertexOf(i)]
	}
	promise := Promise{
		MaxError:   j.options.MaxError,
		MinRecall:  j.options.MinRecall,
		Confidence: cmp.Or(j.options.Confidence, defaultGuaranteeConfidence),
		Threshold:  noFigure,
		NewData:    !j.testsKnown(),
	}
	if j.positive != probe.NoClass {
		promise.Positive = j.train.Classes[j.positive]
	}
	stored := j.newPool(&promise, predictions, unfamiliar)
	if r.Guarantee, err = j.guarantee(r.Model, promise, stored); err != nil {
		return err
	}
	p.promise = new(r.Guarantee.Promise)
	for i, score := range stored.scores {
		predictions[i].Accepted = p.promise.accepts(score)
	}
	j.acceptGiven(p.promise, predictions)
	return nil
}

// acceptGiven accepts the labels that were learned from or, with a positive class, those of that class.
func (j *probeJob) acceptGiven(promise *Promise, predictions []Prediction) {
	for _, member := range j.train.Members {
		predictions[member.Position].Accepted = false
	}
	for _, member := range j.train.Members {
		if promise.Threshold.Known() && (j.positive == probe.NoClass || j.positive == int(member.Class)) {
			predictions[member.Position].Accepted = true
		}
	}
}

// A pool is the things of a side, or of new data, with the positions of those that a guarantee counts.
type pool struct {
	predictions []Prediction
	unfamiliar  []bool
	scores      []float32
	counted     []int32
}

func (j *probeJob) newPool(promise *Promise, predictions []Prediction, unfamiliar []bool) *pool {
	p := &pool{predictions: predictions, unfamiliar: unfamiliar}
	for i, prediction := range predictions {
		p.scores = append(p.scores, promise.score(prediction, unfamiliar[i], j.options.MultiLabel))
		p.counted = append(p.counted, int32(i))
	}
	return p
}

// newDataPool predicts the test data as Apply would. What could not be placed comes last.
func (j *probeJob) newDataPool(m *Model, promise *Promise) (_ *pool, vectors dense.Matrix) {
	p, placed := attached[*attachedProbe](m), j.test.on
	predictions := make([]Prediction, len(placed.IDs))
	unfamiliar := make([]bool, len(placed.IDs))
	vectors = dense.New(len(placed.IDs), len(j.testLocations[0].vector))
	parallel.Each(len(placed.IDs), func(_, i int) {
		at := j.testLocations[i]
		predictions[i] = p.predict(j.train.on, at, promise.Positive)
		predictions[i].ID = placed.IDs[i]
		unfamiliar[i] = m.isUnfamiliar(j.train.on, at)
		copy(vectors.Row(i), at.vector)
	})
	for _, id := range j.testIDs {
		if _, isPlaced := placed.Find(id); !isPlaced {
			predictions = append(predictions, Prediction{ID: id})
			unfamiliar = append(unfamiliar, true)
		}
	}
	return j.newPool(promise, predictions, unfamiliar), vectors
}

// guarantee finds the threshold. Those that it tries come from the stored things' scores, and never from the check's.
func (j *probeJob) guarantee(m *Model, promise Promise, stored *pool) (*Acceptance, error) {
	things, vectors, learned := stored, j.train.on.Vectors, j.train.Set
	if promise.NewData {
		things, vectors = j.newDataPool(m, &promise)
		learned = nil
	} else {
		stored.counted = j.train.Others(len(stored.scores))
	}
	sample, err := j.checkSample(things, promise.Positive)
	if err != nil {
		return nil, err
	}
	g := &Acceptance{Promise: promise, Total: len(things.counted), CheckSize: len(sample), Unfamiliar: []string{}}
	job := guarantee.Job{
		Goal:   guarantee.Goal{MaxError: promise.MaxError, MinRecall: promise.MinRecall, Risk: 1 - promise.Confidence},
		Class:  promise.Positive,
		Stored: stored.countedScores(),
		Pool:   things.countedScores(),
		Check:  sample,
	}
	job.Differs = j.suggested || j.test.DiffersFromRest(vectors, learned)
	outcome := job.Run()
	if outcome.Found {
		// These are the digits that a table of predictions has, so its rows compare with the threshold as ours do.
		threshold, _ := strconv.ParseFloat(strconv.FormatFloat(float64(outcome.Threshold), 'g', -1, 32), 64)
		g.Threshold = Figure(threshold)
	}
	g.Accepted = outcome.Accepted
	g.Coverage = float64(g.Accepted) / float64(g.Total)
	g.Advice = outcome.Advice
	tallies, notes := job.Classes(outcome, j.train.Classes)
	g.Notes = notes
	for _, tally := range tallies {
		g.Classes = append(g.Classes, CheckedClass(tally))
	}
	for _, i := range things.counted {
		if things.unfamiliar[i] {
			g.Unfamiliar = append(g.Unfamiliar, things.predictions[i].ID)
		}
	}
	return g, nil
}

func (p *pool) countedScores() []float32 {
	scores := make([]float32, len(p.counted))
	for i, position := range p.counted {
		scores[i] = p.scores[position]
	}
	return scores
}

// checkSample returns every thing of the test. One that equals a learned thing counts here, as it does in the pool.
func (j *probeJob) checkSample(things *pool, positive string) ([]guarantee.Trial, error) {
	truth := map[int][]string{}
	for _, member := range j.test.Members {
		truth[int(member.Position)] = append(truth[int(member.Position)], j.test.Classes[member.Class])
	}
	unplaced := map[string]int{}
	for position := len(j.test.on.IDs); position < len(things.predictions); position++ {
		unplaced[things.predictions[position].ID] = position
	}
	var foreign []string
	for _, label := range j.test.Unknown {
		if position, ok := unplaced[label.ID]; ok {
			truth[position] = append(truth[position], label.Class)
		} else {
			foreign = append(foreign, label.ID)
		}
	}
	if len(foreign) > 0 {
		return nil, fault.Errorf("%d of the check sample's ids, %s, are not among the %s that it must be drawn from: "+
			"draw one with suggest `Random`", len(foreign), fault.Examples(foreign), j.train.on.side)
	}
	var sample []guarantee.Trial
	for position, prediction := range things.predictions {
		if classes := truth[position]; classes != nil {
			given := cmp.Or(positive, prediction.Label)
			sample = append(sample, guarantee.Trial{Score: things.scores[position], Given: given, Truth: classes})
		}
	}
	return sample, nil
}
