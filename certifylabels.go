package eigenpair

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/diagnose"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

// plottedSteps is the longest walk whose leakage is reported for the labels as given. It is also at most
// half as long as those of the bound, which keeps its cost down.
const plottedSteps = 16

// prove fills in the certificate from a label for every thing.
func (c *certifier) prove() {
	g, labelled := c.span.Graph, c.labelled()
	// Equal rows of a table have one vector, so a row that disagrees with its equals may
	// be wrong whatever the probe does.
	y, dissent := labelled.OnVertices(g)
	if dissent > 0 {
		c.notes().Addf("equal rows with different labels hold %.2g of the weight, which is added to each bound and "+
			"error; leakage is that of their majority's label", dissent)
	}
	mixing := g.Mixing(y)
	task := certify.NewTask(certify.Leakage(mixing), g.ClassWeights(y))
	tally := g.NewTally(y) // nil if it would be too large
	if tally != nil {
		task = certify.Measure(g, tally)
	}
	classes := labelled.Describe(mixing)
	c.Evidence = AllLabels
	c.Certified = true
	c.Confidence = Figure(1 - c.span.Doubt)
	c.setClasses(task, classes)
	c.proveTextbookBound(y, task, dissent)
	heldOutError := c.provePlainBounds(y, task, dissent)
	c.proveBestBound(y, task, dissent, classes.Heaviest)

	symptoms := certify.Symptoms{Task: task, Embedding: heldOutError, Pairs: task.Leakage + dissent}
	if tally != nil {
		symptoms.Pairs = certify.NeighborError(g, tally) + dissent
		c.listSuspects(tally)
	}
	c.setAdvice(c.newCase(symptoms, classes).Advise())
}

func (c *certifier) proveTextbookBound(y graph.Labels, task certify.Task, dissent float64) {
	if c.On == SideItems {
		c.TextbookBound = Figure(c.span.TextbookBound(task.Leakage, 0) + dissent)
		return
	}
	g := c.span.Graph
	guesses, alpha := g.BestGuess(y)
	c.Alpha = Figure(alpha + dissent)
	c.TextbookBound = Figure(c.span.TextbookBound(certify.Leakage(g.Dual().Mixing(guesses)), alpha) + dissent)
}

// provePlainBounds fills in the figures for the labels as given. It returns the least held-out error
// on leading columns.
func (c *certifier) provePlainBounds(y graph.Labels, task certify.Task, dissent float64) (heldOutError float64) {
	labelled := c.labelled()
	witnesses := certify.Witnesses(c.span.Basis, y, certify.Ladder(c.K))
	for i, witness := range witnesses {
		byWeight, _ := labelled.ErrorOf(witness.Predictions)
		c.ByK[i].Bound = Figure(c.leading[i].Bound(task) + dissent)
		c.ByK[i].Error = Figure(byWeight)
	}
	c.PlainBound = Figure(c.span.PlainBound(task) + dissent)
	c.PlainError = c.ByK[len(c.ByK)-1].Error
	if c.side.Repeats == nil && labelled.HasRepeats() { // equal messages are vertices of their own
		return labelled.ByWeight(c.model.info.K).Least()
	}
	return slices.Min(certify.HeldOutErrors(witnesses)) + dissent
}

// proveBestBound takes the lesser of the bounds from one step and from longer walks. Each relabels where
// that lowers it, so the error is measured on the probe for the winner's labels.
func (c *certifier) proveBestBound(y graph.Labels, task certify.Task, dissent float64, heaviest int32) {
	relabelled, bound := c.span.Relabel(y, task)
	if steps := c.span.AffordableSteps(y.Count); steps > 0 {
		c.WalkLeakage = c.span.Walk(y, min(steps/4*2, plottedSteps)).Leakages()
		z, changed := c.span.RelabelForWalks(y)
		walkBound := changed + c.span.WalkBound(c.span.Walk(z, steps))
		c.WalkBound = Figure(walkBound + dissent)
		c.WalkSteps = steps
		if walkBound < bound {
			relabelled, bound = z, walkBound
		}
	}
	c.setBound(bound + dissent)
	if *c.Vacuous { // the best labelling is then a constant, whose witness is that constant
		relabelled.Class = slices.Repeat([]int32{heaviest}, c.span.Graph.Size())
	}
	witness := certify.Witnesses(c.span.Basis, relabelled, []int{c.K})[0]
	byWeight, byCount := c.labelled().ErrorOf(witness.Predictions)
	c.Error = Figure(byWeight)
	c.UnweightedError = Figure(byCount)
	if *c.Vacuous { // the constant's error and the baseline differ only by rounding
		c.BaselineError = c.Error
		c.Bound = c.Error
	}
}

// setBound records a bound, or the baseline if that is as good to within rounding.
func (c *certifier) setBound(bound float64) {
	c.Bound = Figure(bound)
	c.Vacuous = new(bound > float64(c.BaselineError)-1e-9)
	if *c.Vacuous {
		c.Bound = c.BaselineError
	}
}

func (c *certifier) listSuspects(tally *graph.Tally) {
	for _, s := range certify.Suspects(c.span.Graph, tally, 20) {
		c.Suspects = append(c.Suspects, Suspect{
			ID:             c.side.IDsAt([]int{c.side.FirstAt(s.Vertex)})[0],
			Label:          c.known.Classes[s.Own],
			Suggested:      c.known.Classes[s.Suggested],
			LabelShare:     s.OwnFraction,
			SuggestedShare: s.SuggestedFraction,
		})
	}
}

// newCase adds the symptoms that do not depend on how many labels there are.
func (c *certifier) newCase(symptoms certify.Symptoms, classes diagnose.Classes) diagnose.Case {
	mostK := min(c.side.Vertices(), spectral.MaxK)
	symptoms.Baseline = float64(c.BaselineError)
	symptoms.Exhausted = c.model.spectrum().Rank() < c.model.info.K || c.K >= mostK
	return diagnose.Case{
		Symptoms: symptoms,
		Labelled: c.labelled(),
		Classes:  classes,
		On:       string(c.On),
		K:        c.K,
		MostK:    mostK,
	}
}

// samplePairs estimates how the pairs mix the classes, from those that have two labelled ends.
func (c *certifier) samplePairs() (sample diagnose.PairSample, err error) {
	g, err := c.model.graphOn(c.side)
	if err != nil {
		return sample, err
	}
	plain, err := c.model.newGraph(0)
	if err != nil {
		return sample, err
	}
	return c.labelled().SamplePairs(g, c.side.sideOf(plain), c.Teleport), nil
}

// noteIfBiased compares the labelled things with the others. Ranks, which each hold a part, do not.
func (c *certifier) noteIfBiased() {
	if c.model.world() == nil && c.known.DiffersFromRest(c.known.on.Vectors, nil) {
		noteBias(c.notes(), "labelled", c.On, "")
	}
}

// estimate fills in the certificate from labels for some things. Nothing in it is proved.
func (c *certifier) estimate() error {
	labelled := c.labelled()
	sample, err := c.samplePairs()
	if err != nil {
		return err
	}
	// The pairs with two labelled ends are no independent sample, so this count is rough.
	pairs := min(labelled.Count(), sample.Size(c.model.info.Pairs))
	task := certify.NewTask(certify.Leakage(sample.Mixing), sample.ClassWeights)
	classes := labelled.Describe(sample.Mixing)
	c.Evidence = SomeLabels
	c.setClasses(task, classes.FromSample(pairs))
	c.notes().Addf("only %d of %d %s have a label, so these figures are estimates, from pairs that hold %.2g%% of "+
		"the weight; `Ask` gives a proof from a sample of pairs", c.Labelled, c.Size, c.On, 100*sample.Seen)
	c.noteIfBiased()

	heldOut := labelled.ByWeight(c.model.info.K)
	c.Error = Figure(heldOut.Least())
	c.PlainError = c.Error
	if pairs == 0 {
		c.setAdvice(diagnose.WithoutLabelledPairs)
		return nil
	}
	low, high := sample.LikelyLeakage(pairs)
	if diagnose.BoundIsStable(c.span.Spectrum, task, low, high, float64(c.BaselineError)) {
		c.estimateBounds(task)
	}
	last := len(heldOut.Ks) - 1
	symptoms := certify.Symptoms{
		Task:      task,
		Embedding: heldOut.Least(),
		Pairs:     task.Leakage,
		FewLabels: heldOut.Errors[last] > heldOut.Least() || heldOut.Ks[last] < c.K,
	}
	c.setAdvice(c.newCase(symptoms, classes).AdviseFromSample(low, high))
	return nil
}

// estimateBounds says what all labels would prove.
func (c *certifier) estimateBounds(task certify.Task) {
	c.PlainBound = max(Figure(c.span.PlainBound(task)), c.Error)
	if c.On == SideItems { // on groups it needs α, and α needs every label
		c.TextbookBound = Figure(c.span.TextbookBound(task.Leakage, 0))
	}
	c.setBound(max(c.span.Bound(task), float64(c.Error)))
	for i, spectrum := range c.leading {
		c.ByK[i].Bound = max(Figure(spectrum.Bound(task)), c.Error)
	}
}
