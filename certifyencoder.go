package eigenpair

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/probe"
	"github.com/eigenpair/eigenpair/internal/random"
)

// leastViewed is the number of labelled samples with views below which α is left unknown.
const leastViewed = 30

var errNoQuestions = badInput("--ask and --answers prove a bound, and a model from train gets none: give labels")

// An encoderCertifier fills in the certificate of a trained model, which holds measurements
// and no bound. A gap read off a network's own spectrum would be optimistic, and the theorem
// is about the loss's minimiser, not about what an optimiser reached.
type encoderCertifier struct {
	certifier        // of the model's eigenfunctions
	trained   *Model // as it was given
	known     *labelling
	classOf   graph.Labels // by item, with the class Count for no label
	options   CertifyOptions
}

func (m *Model) certifyEncoder(ctx context.Context, labels []Label, options CertifyOptions) (*Certificate, error) {
	if options.Answers != nil {
		return nil, errNoQuestions
	}
	if _, err := m.on(options.On); err != nil {
		return nil, err
	}
	c := &encoderCertifier{certifier: certifier{Model: m.spectral(), Certificate: blankCertificate()}, trained: m, options: options}
	c.side, c.Training, c.Layer = c.items, m.Info().Training, m.encoder.layer
	c.On, c.Size, c.K, c.Teleport = SideItems, m.info.Items, c.rank(), m.info.Teleport
	c.Gap, c.Coupling, c.ByK, c.ByLeakage = noFigure, noFigure, []Truncation{}, []Guarantee{}
	for _, value := range c.info.Eigenvalues[:c.K] {
		c.Spectrum = append(c.Spectrum, 1-value)
	}
	if m.info.Pairs > 0 {
		c.note("audit proves a bound for these vectors on the graph of their pairs")
	} else if pairs := ritzSample(c.Size); pairs < 20*c.K {
		c.note("%d pairs of views are few for %d columns: chance agreement makes the spectrum look better than it is", pairs, c.K)
	}
	c.Evidence, c.Advice = NoLabels, "Give labels to measure the error of a probe, and how often a positive pair crosses classes."
	if labels != nil {
		if err := c.measure(ctx, labels); err != nil {
			return nil, err
		}
	}
	c.drawSample(c.known, options.Seed)
	return c.Certificate, ctx.Err()
}

// measure fills in all that rests on labels.
func (c *encoderCertifier) measure(ctx context.Context, labels []Label) error {
	job, err := c.trained.newProbeJob(ctx, labels, ProbeOptions{NoSmoothing: true, Seed: c.options.Seed, Progress: c.options.Progress})
	if err != nil {
		return err
	}
	c.known, c.Notes, c.Evidence = job.train, append(c.Notes, job.notes...), SomeLabels
	if len(c.known.Members) == c.Size {
		c.Evidence = AllLabels
	}
	c.classOf = graph.Labels{Class: slices.Repeat([]int32{int32(len(job.classes))}, c.Size), Count: len(job.classes)}
	for _, entry := range c.known.Members {
		c.classOf.Class[entry.Position] = entry.Class
	}
	views, err := c.drawViews(ctx)
	if err != nil {
		return err
	}
	if err := c.crossValidate(ctx, job.problem, views); err != nil {
		return err
	}
	mixing, pairs := views.mixing(c.classOf.Count), views.random
	if c.info.Pairs > 0 {
		if mixing, pairs, err = c.pairMixing(); err != nil {
			return err
		}
	}
	shares := make([]float64, mixing.Rows)
	for a := range shares {
		shares[a] = mixing.At(a, a) + certify.Leaving(mixing, a)
	}
	spread := 1.0
	for _, share := range shares {
		spread -= share * share
	}
	c.describeClasses(c.known, certify.Task{Leakage: certify.Leakage(mixing), Spread: max(0, spread)}, mixing)
	if pairs < pairsPerClass*len(c.Classes) {
		c.Mixing = nil
		for i := range c.Classes {
			c.Classes[i].Leakage, c.Classes[i].MostlyTo = noFigure, ""
		}
	}
	c.errorByK()
	c.adviseOnEncoder()
	if c.info.Pairs > 0 {
		c.adviseOnLightItems(c.known, float64(c.Error))
	}
	if c.known.differsFromRest(nil) {
		c.note(notUniform, "labelled", c.On, "")
	}
	return nil
}

// viewPairs has two views each of some items, and then a probe's guess of each view's class.
type viewPairs struct {
	items   []int32
	vectors dense.Matrix // rows 2i and 2i+1 are of items[i]
	random  int          // this many come first, and are a random sample
	guesses []int
}

// drawViews returns the views that the model holds and, if the samples are at hand, new ones
// of labelled items. A model with pairs has none.
func (c *encoderCertifier) drawViews(ctx context.Context) (*viewPairs, error) {
	m, e := c.trained, c.trained.encoder
	if m.info.Pairs > 0 {
		return &viewPairs{}, nil
	}
	items, features := slices.Clone(e.viewed), e.views
	if e.table != nil || c.options.Data != nil {
		samples, err := m.ownSamples(c.options.Data)
		if err != nil {
			return nil, err
		}
		key, held := random.NewKey(c.options.Seed, "certified views"), slices.Sorted(slices.Values(items))
		for _, i := range key.Stream().Perm(len(c.known.Members)) {
			item := c.known.Members[i].Position
			if _, isHeld := slices.BinarySearch(held, item); !isHeld && len(items) < len(held)+keptPairs {
				items = append(items, item)
			}
		}
		added, err := e.runViews(ctx, samples, items[len(held):], key, c.options.Progress)
		if err != nil {
			return nil, err
		}
		features = dense.Wrap(2*len(items), features.Cols, slices.Concat(features.Data, added.Data))
	}
	return &viewPairs{items, e.ordered(features, e.layer.part()), len(e.viewed), make([]int, 2*len(items))}, nil
}

// mixing returns how the guesses for the two views of a random item fall, either way round.
func (v *viewPairs) mixing(classes int) dense.Matrix64 {
	mixing := dense.New64(classes, classes)
	for i, guess := range v.guesses[:2*v.random] {
		mixing.Row(guess)[v.guesses[i^1]] += 1 / float64(2*v.random)
	}
	return mixing
}

// crossValidate measures the error on labelled items and on their views, and guesses the class
// of every view, always with a probe that has not seen the item's label.
func (c *encoderCertifier) crossValidate(ctx context.Context, problem probe.Problem, views *viewPairs) error {
	trainer, err := probe.NewTrainer(ctx, problem)
	if err != nil {
		return err
	}
	var scored, wrong, weight, wrongWeight, viewed, wrongViews float64
	judges := make([]*probe.Classifier, c.Size)
	var spare *probe.Classifier // for an item in no fold
	err = trainer.EachFold(ctx, func(classifier *probe.Classifier, examples []int) error {
		items, guesses := make([]int, len(examples)), make([]int, len(examples))
		for i, example := range examples {
			items[i] = problem.Examples[example].Item
		}
		spare = cmp.Or(spare, classifier)
		err := classifier.ClassifyKnown(ctx, problem.Vectors, nil, items, func(i int, answer *probe.Answer) { guesses[i] = answer.Classes[0] })
		for i, item := range items {
			if judges[item], scored, weight = classifier, scored+1, weight+c.side.weights[item]; guesses[i] != int(c.classOf.Class[item]) {
				wrong, wrongWeight = wrong+1, wrongWeight+c.side.weights[item]
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	for i := range views.guesses {
		item := views.items[i/2]
		views.guesses[i] = cmp.Or(judges[item], spare).Classify(views.vectors.Row(i), probe.Links{}).Classes[0]
		if judges[item] != nil {
			if viewed++; views.guesses[i] != int(c.classOf.Class[item]) {
				wrongViews++
			}
		}
	}
	c.Error, c.UnweightedError = Figure(wrongWeight/weight), Figure(wrong/scored)
	if viewed >= 2*min(leastViewed, scored) {
		c.Alpha = Figure(wrongViews / viewed)
	} else if c.info.Pairs == 0 {
		c.note("the model holds views of only %.0f labelled images, too few to measure alpha: give the images with --data", viewed/2)
	}
	return nil
}

// pairMixing returns the shares of the pairs that join each two classes: exactly if all items
// have a label, and otherwise from the pairs that have one at both ends. It also says roughly
// how many pairs that is.
func (c *encoderCertifier) pairMixing() (mixing dense.Matrix64, pairs int, err error) {
	g, err := c.graph()
	if err != nil {
		return mixing, 0, err
	}
	if c.Evidence == AllLabels {
		return g.Mixing(c.classOf), c.info.Pairs, nil
	}
	shares, total := make([]float64, c.classOf.Count), 0.0
	for _, entry := range c.known.Members {
		shares[entry.Class] += g.Weights()[entry.Position]
		total += g.Weights()[entry.Position]
	}
	for a := range shares {
		shares[a] /= total
	}
	mixing, sample, err := c.estimateMixing(c.classOf, shares)
	pairs = int(math.Ceil(sample.seen * float64(c.info.Pairs)))
	c.note("the leakage is estimated from the pairs with a label at both ends, of which there are about %d", pairs)
	return mixing, pairs, err
}

// errorByK finds the leave-one-out error of least squares on the leading eigenfunctions.
func (c *encoderCertifier) errorByK() {
	// Least squares needs a few labels for each column.
	heldOut := c.labelled(c.known).ByWeight(min(c.K, 1+len(c.known.Members)/2))
	for i := 1; i < len(heldOut.Ks); i++ { // leaving a label out makes the constant alone look perverse
		c.ByK = append(c.ByK, Truncation{K: heldOut.Ks[i], Gap: noFigure, Bound: noFigure, Error: Figure(heldOut.Errors[i]), BoundAtOnePercent: 1})
	}
}

func (c *encoderCertifier) adviseOnEncoder() {
	const nearChance, good = 0.9, 0.5
	errs := fmt.Sprintf("a probe errs on about %s of held-out samples, against %s for the baseline", percent(float64(c.Error)), percent(float64(c.BaselineError)))
	switch knows := c.BaselineError - c.Error; {
	case !c.Error.Known():
		c.Advice = "No class has two labels, so none can be held out. Label more."
	case c.Error <= good*c.BaselineError:
		c.Diagnosis, c.Advice = new(Fine), "The encoder is fine: "+errs+". If your probe does worse, more labels would help."
	case c.info.Pairs > 0 && c.Mixing != nil && c.Leakage >= nearChance*c.ChanceLeakage:
		c.Diagnosis = new(Leaky)
		c.Advice = fmt.Sprintf("Pairs cross classes too often: %s do, against %s by chance. More training will help little; look for pairs that follow these classes better.",
			percent(float64(c.Leakage)), percent(float64(c.ChanceLeakage)))
	case knows > (1-nearChance)*c.BaselineError && c.Alpha-c.Error > good*knows:
		c.Diagnosis = new(Leaky)
		c.Advice = fmt.Sprintf("Views lose their class too often: %s, and on %s of their views. Weaken --augment.", errs, percent(float64(c.Alpha)))
	default:
		c.Advice = "These figures do not settle a diagnosis: " + errs + ". Try more labels first, then more --epochs, then other augmentations or pairs."
	}
}
