package eigenpair

import (
	"context"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/diagnose"
	"github.com/eigenpair/eigenpair/internal/encoder"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/random"
)

var errNoQuestions = fault.Errorf("`Ask` and `Answers` prove a bound, and a model from train gets none: give labels")

// certify gives measurements and no bound. A gap read off a network's own spectrum would be
// optimistic, and the theorem is about the loss's minimiser, not about what an optimiser reached.
func (k encoderKind) certify(ctx context.Context, m *Model, list []Label, o CertifyOptions) (*Certificate, error) {
	if o.Answers != nil {
		return nil, errNoQuestions
	}
	if _, err := m.on(o.On); err != nil {
		return nil, err
	}
	c := newCertifier(k.asEmbedding(m))
	c.side = c.model.items
	c.On = SideItems
	c.Size = m.info.Items
	c.Training = m.info.Training.clone()
	c.Layer = k.layer
	c.ByLeakage = []Guarantee{}
	for _, value := range c.model.spectrum().NonZero() {
		c.Spectrum = append(c.Spectrum, 1-value)
	}
	c.K = len(c.Spectrum)
	switch pairs := encoder.RitzSample(c.Size); {
	case k.paired:
		c.notes().Addf("audit proves a bound for these vectors on the graph of their pairs")
	case pairs < 20*c.K:
		c.notes().Addf("%d pairs of views are few for %d columns: "+
			"chance agreement makes the spectrum look better than it is", pairs, c.K)
	}
	if list == nil {
		c.Evidence = NoLabels
		c.Advice = "Give labels to measure the error of a probe, and how often a positive pair crosses classes."
	} else if err := k.measure(ctx, m, c, list, o); err != nil {
		return nil, err
	}
	c.drawSample(o.Seed)
	return c.Certificate, ctx.Err()
}

// measure fills in all that rests on labels.
func (k encoderKind) measure(ctx context.Context, m *Model, c *certifier, list []Label, o CertifyOptions) error {
	job, err := m.newProbeJob(ctx, list, ProbeOptions{NoSmoothing: true, Seed: o.Seed, Progress: o.Progress})
	if err != nil {
		return err
	}
	c.known = job.train
	c.Notes = append(c.Notes, job.notes...)
	labelled := c.labelled()
	c.Evidence = SomeLabels
	if labelled.IsComplete() {
		c.Evidence = AllLabels
	}
	views, err := k.viewsFor(ctx, m, c.known, o)
	if err != nil {
		return err
	}
	measured, err := labelled.CrossValidate(ctx, job.problem, views)
	if err != nil {
		return err
	}
	c.Error = Figure(measured.ByWeight)
	c.UnweightedError = Figure(measured.ByCount)
	c.Alpha = Figure(measured.OnViews)

	mixing, pairs := measured.Mixing, views.Random
	switch {
	case k.paired:
		mixing, pairs, err = c.pairMixing()
	case !c.Alpha.Known() && c.Error.Known():
		c.notes().Addf("the model holds views of only %d labelled images, too few to measure alpha: "+
			"give the images with `Data`", measured.Viewed)
	}
	if err != nil {
		return err
	}
	task := diagnose.TaskOf(mixing)
	classes := labelled.Describe(mixing).FromSample(pairs)
	c.setClasses(task, classes)
	c.measureByK()
	c.setAdvice(diagnose.EncoderCase{
		Task:          task,
		EncoderErrors: measured,
		Labelled:      labelled,
		Classes:       classes,
		Baseline:      float64(c.BaselineError),
		Paired:        k.paired,
	}.Advise())
	c.noteIfBiased()
	return nil
}

// viewsFor returns the views that the model holds and, if the samples are at hand, new ones
// of labelled items. A model with pairs has none.
func (k encoderKind) viewsFor(ctx context.Context, m *Model, l *labelling, o CertifyOptions) (diagnose.Views, error) {
	if k.paired {
		return diagnose.Views{}, nil
	}
	views := diagnose.Views{Items: k.Viewed, Random: len(k.Viewed)}
	features := k.Views
	if k.Table != nil || o.Data != nil {
		samples, err := k.ownSamples(m, o.Data)
		if err != nil {
			return views, err
		}
		key := random.NewKey(o.Seed, "certified views")
		items := k.withoutViews(l, key)
		added, err := k.Run(ctx, encoder.TwoViews(samples, items, key, o.Progress.of("encoding views")))
		if err != nil {
			return views, err
		}
		views.Items = slices.Concat(k.Viewed, items)
		features = dense.Wrap(2*len(views.Items), features.Cols, slices.Concat(features.Data, added.Data))
	}
	views.Vectors = k.Ordered(features, k.layer.part())
	return views, nil
}

// withoutViews draws labelled items of which the model holds no views.
func (k encoderKind) withoutViews(known *labelling, key random.Key) (items []int32) {
	viewed := slices.Sorted(slices.Values(k.Viewed))
	for _, i := range key.Stream().Perm(len(known.Members)) {
		item := known.Members[i].Position
		if _, isViewed := slices.BinarySearch(viewed, item); !isViewed && len(items) < encoder.KeptPairs {
			items = append(items, item)
		}
	}
	return items
}

// pairMixing returns the fractions of the pairs that join each two classes: exactly if all items have a
// label, and otherwise from the pairs that have one at both ends. It also says roughly how many pairs that is.
func (c *certifier) pairMixing() (mixing dense.Matrix64, pairs int, err error) {
	pairs = c.model.info.Pairs
	if c.Evidence == AllLabels {
		g, err := c.model.graph()
		if err != nil {
			return mixing, 0, err
		}
		y, _ := c.labelled().OnVertices(g)
		return g.Mixing(y), pairs, nil
	}
	sample, err := c.samplePairs()
	pairs = sample.Size(pairs)
	c.notes().Addf("the leakage is estimated from the pairs with a label at both ends, "+
		"of which there are about %d", pairs)
	return sample.Mixing, pairs, err
}

// measureByK finds the leave-one-out error of least squares on the leading eigenfunctions.
func (c *certifier) measureByK() {
	// Least squares needs a few labels for each column.
	heldOut := c.labelled().ByWeight(min(c.K, 1+c.Labelled/2))
	for i := 1; i < len(heldOut.Ks); i++ { // leaving a label out makes the constant alone look perverse
		c.ByK = append(c.ByK, Truncation{
			K:                 heldOut.Ks[i],
			Gap:               noFigure,
			Bound:             noFigure,
			Error:             Figure(heldOut.Errors[i]),
			BoundAtOnePercent: 1,
		})
	}
}
