package eigenpair

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/diagnose"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// CertifyOptions are the settings of [Model.Certify].
type CertifyOptions struct {
	// On says what the labels name. By default it is the side that their ids fit.
	On Side
	// Answers are the questions of [Model.Ask], answered. They stand in for labels.
	Answers []Question
	// Data is the images that a trained model was trained on, for more views of the labelled ones.
	Data     Input
	Seed     uint64
	Progress Progress
}

// Certify bounds the error of the best linear probe on the model's vectors. With a label
// for every item, or every group, the bound is proved; with some labels it is estimated;
// with answers it holds at 95% confidence. With neither, the certificate still says what
// any labelling of a given leakage would get.
//
// A trained model gets no bound: its error, α and leakage are measured on held-out labels.
func (m *Model) Certify(ctx context.Context, labels []Label, options CertifyOptions) (*Certificate, error) {
	if m.encoder != nil {
		return m.certifyEncoder(ctx, labels, options)
	}
	c := &certifier{Model: m, Certificate: blankCertificate()}
	var known *labelling
	var answers *tallyOfAnswers
	var err error
	switch {
	case options.Data != nil:
		return nil, badInput("--data is for a model from train")
	case labels != nil && options.Answers != nil:
		return nil, badInput("give labels or --answers, not both")
	case labels != nil:
		if known, err = m.match(labels, options.On, false); err == nil {
			c.side, c.Notes = known.on, append(c.Notes, known.UnknownNote()...)
		}
	case options.Answers != nil:
		if answers, err = m.countAnswers(options.Answers, options.On); err == nil {
			c.side = answers.on
		}
	default:
		c.side, err = m.on(options.On)
	}
	if err != nil {
		return nil, err
	}
	if err := c.measureSpan(ctx, options); err != nil {
		return nil, err
	}
	// Each of the two is mostly a local search on one thread.
	var errs [2]error
	m.world.Each(2, func(_, task int) {
		switch {
		case task == 1:
			errs[1] = c.bracketRho(options.Seed)
		case answers != nil:
			c.proveFromAnswers(answers)
		case known == nil:
			c.Evidence, c.Advice = NoLabels, adviceWithoutLabels
		case ranks.Total(m.world, len(known.Members)) == c.Size:
			c.prove(known)
		default:
			errs[0] = c.estimate(known)
		}
	})
	if err := cmp.Or(errs[0], errs[1], ctx.Err()); err != nil {
		return nil, err
	}
	c.ratePaper()
	c.drawSample(known, options.Seed)
	if m.info.Noise != nil {
		if err := c.drawAgain(ctx, known, options); err != nil {
			return nil, err
		}
	}
	return c.Certificate, nil
}

// A certifier fills in a certificate.
type certifier struct {
	*Model
	*Certificate
	side    *collection
	span    *certify.Span
	ks      []int              // the numbers of leading columns in ByK
	leading []certify.Spectrum // and their spectra
}

func blankCertificate() *Certificate {
	c := &Certificate{Clusters: []ClusterCount{}, Classes: []ClassLeakage{}, Suspects: []Suspect{}, Notes: []string{}}
	for _, figure := range []*Figure{
		&c.Confidence, &c.Leakage, &c.ChanceLeakage, &c.LeakageLimit, &c.Alpha, &c.TextbookBound,
		&c.PlainBound, &c.PlainError, &c.Bound, &c.Error, &c.UnweightedError, &c.BaselineError,
	} {
		*figure = noFigure
	}
	return c
}

func (c *certifier) note(format string, args ...any) {
	c.Notes = append(c.Notes, fmt.Sprintf(format, args...))
}

func (m *Model) checkMemoryToCertify(members int) error {
	return m.checkShareOfMemory("certifying this", 24*float64(m.info.Pairs)+float64(members)*float64(20*m.info.K+400), 0)
}

// measureSpan fills in what needs no labels.
func (c *certifier) measureSpan(ctx context.Context, options CertifyOptions) error {
	n := c.ownersOf(c.side).Total()
	if err := c.checkMemoryToCertify(n); err != nil {
		return err
	}
	g, err := c.graphOn(c.side)
	if err != nil {
		return err
	}
	c.span = certify.NewSpan(g, c.vertexVectors(c.side).ColRange(1, c.info.K))
	if float64(n)*float64(c.info.K) > 1<<24 {
		runtime.GC() // NewSpan's scratch is as large as the basis; what follows can use it again
	}
	if err := c.span.BoundGap(ctx, options.Seed, options.Progress.of("bounding the gap")); err != nil {
		return err
	}
	c.On, c.Size, c.K, c.Teleport = c.side.side, n, c.span.Basis.Cols, c.info.Teleport
	c.Gap, c.Coupling, c.Spectrum = Figure(c.span.Gap), Figure(c.span.Coupling), c.span.Ritz
	c.ks = certify.Ladder(c.K)
	teleported := g.TeleportShare()
	// A pair that involves no teleport has at most 1 − ε times its weight in the input.
	onePercent := certify.AnyTask(teleported + 0.01*(1-c.info.Teleport))
	for _, k := range c.ks {
		spectrum := c.span.Leading(k)
		c.leading = append(c.leading, spectrum)
		c.ByK = append(c.ByK, Truncation{
			K: k, Gap: Figure(spectrum.Gap), Bound: noFigure, Error: noFigure,
			BoundAtOnePercent: min(1, spectrum.PlainBound(onePercent)),
		})
	}
	for _, leakage := range []float64{0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5} {
		if leakage >= 0.499*teleported {
			c.ByLeakage = append(c.ByLeakage, Guarantee{leakage, min(1, c.span.PlainBound(certify.AnyTask(leakage)))})
		}
	}
	for _, m := range c.span.ClusterCounts(3) {
		c.Clusters = append(c.Clusters, ClusterCount{M: m, Step: c.span.Step(m), RhoLower: c.span.Conductance(m + 1)})
	}
	return nil
}

// prove fills in the certificate from a label for every member.
func (c *certifier) prove(known *labelling) {
	g := c.span.Graph
	// Equal rows of a table have one vector, so a row that disagrees with its equals may
	// be wrong whatever the probe does.
	y, dissent := c.vertexLabels(known)
	if dissent > 0 {
		c.note("equal rows with different labels hold %.2g of the weight, which is added to each bound and error; leakage is that of their majority's label", dissent)
	}
	mixing := g.Mixing(y)
	task, tally := certify.NewTask(certify.Leakage(mixing), g.ClassWeights(y)), g.NewTally(y)
	if tally != nil {
		task = certify.Measure(g, tally)
	}
	c.Evidence, c.Certified, c.Confidence = AllLabels, true, Figure(1-c.span.Doubt)
	heaviest := c.describeClasses(known, task, mixing)
	c.TextbookBound = Figure(c.span.TextbookBound(task.Leakage, 0) + dissent)
	if c.side == c.groups {
		guess, alpha := g.BestGuess(y)
		c.Alpha, c.TextbookBound = Figure(alpha+dissent), Figure(c.span.TextbookBound(certify.Leakage(g.Dual().Mixing(guess)), alpha)+dissent)
	}

	witnesses := certify.Witnesses(c.span.Basis, y, c.ks)
	for i, witness := range witnesses {
		c.ByK[i].Bound = Figure(c.leading[i].Bound(task) + dissent)
		c.ByK[i].Error, _ = c.errorOf(witness.Predictions, known)
	}
	c.PlainBound, c.PlainError = Figure(c.span.PlainBound(task)+dissent), c.ByK[len(c.ks)-1].Error

	z, bound := c.span.Relabel(y, task)
	c.setBound(bound + dissent)
	if *c.Vacuous { // then the best z is a constant, whose witness is that constant
		z.Class = slices.Repeat([]int32{heaviest}, g.Size())
	}
	c.Error, c.UnweightedError = c.errorOf(certify.Witnesses(c.span.Basis, z, []int{c.K})[0].Predictions, known)

	if *c.Vacuous { // the same figure, but for rounding
		c.BaselineError, c.Bound = c.Error, c.Error
	}

	symptoms := certify.Symptoms{Task: task, Embedding: slices.Min(certify.HeldOutErrors(witnesses)) + dissent, Pairs: task.Leakage + dissent}
	if labelled := c.labelled(known); c.table == nil && labelled.HasRepeats() {
		symptoms.Embedding = labelled.ByWeight(c.info.K).Least()
	}
	if tally != nil {
		symptoms.Pairs = certify.NeighborError(g, tally) + dissent
		for _, s := range certify.Suspects(g, tally, 20) {
			id, own := c.idsAt(c.side, []int{c.memberAt(s.Vertex)})[0], known.Classes[s.Own]
			c.Suspects = append(c.Suspects, Suspect{id, own, known.Classes[s.Suggested], s.OwnShare, s.SuggestedShare})
		}
	}
	c.advise(c.complete(symptoms))
	c.adviseOnLightItems(known, symptoms.Embedding)
}

func (c *certifier) labelled(known *labelling) diagnose.Labelled {
	return diagnose.Labelled{Set: known.Set, World: c.world, Vectors: c.side.vectors, Weights: c.side.weights, Keys: known.keys}
}

// adviseOnLightItems withdraws a verdict of fine that only the heavy items earn.
func (c *certifier) adviseOnLightItems(known *labelling, byWeight float64) {
	if c.Diagnosis == nil || *c.Diagnosis != Fine || byWeight > float64(c.BaselineError)/2 {
		return
	}
	byCount := c.labelled(known).ByCount()
	if byCount.Least() > byCount.Baseline/2 && byCount.Least() > 1.5*byWeight {
		c.Diagnosis = new(Leaky)
		c.Advice = fmt.Sprintf("The light %s fail. A probe on these labels errs on about %s of held-out %[1]s by weight, but on %[3]s when each counts once, "+
			"against %s for the baseline. The bound and the leakage are mostly about the heavy ones. Look for pairs that tell the light ones' classes.",
			c.On, percent(byWeight), percent(byCount.Least()), percent(byCount.Baseline))
	}
}

// setBound records a bound, or the baseline if that is as good to within rounding.
func (c *certifier) setBound(bound float64) {
	c.Bound, c.Vacuous = Figure(bound), new(bound > float64(c.BaselineError)-1e-9)
	if *c.Vacuous {
		c.Bound = c.BaselineError
	}
}

// vertexLabels gives each vertex the label that most of its members have, or else the
// class Count, and returns the weight of the members that have another.
func (c *certifier) vertexLabels(known *labelling) (y graph.Labels, dissent float64) {
	n := c.span.Graph.Size()
	y, lead := c.span.Graph.Labels(slices.Repeat([]int32{int32(len(known.Classes))}, n), len(known.Classes)), make([]int32, n)
	for _, entry := range known.Members { // Boyer–Moore majority vote
		x := c.vertexOf(int(entry.Position))
		if lead[x] == 0 {
			y.Class[x] = entry.Class
		}
		if lead[x]--; y.Class[x] == entry.Class {
			lead[x] += 2
		}
	}
	wrong, _ := c.errorOf(y.Class, known)
	return y, float64(wrong)
}

// errorOf scores a class for each vertex against the members' labels.
func (c *certifier) errorOf(predictions []int32, known *labelling) (weighted, unweighted Figure) {
	for _, entry := range known.Members {
		if predictions[c.vertexOf(int(entry.Position))] != entry.Class {
			weighted += Figure(c.side.weights[entry.Position])
			unweighted++
		}
	}
	sums := ranks.Sum(c.world, []Figure{weighted, unweighted, Figure(len(known.Members))})
	return sums[0], sums[1] / sums[2]
}

// bracketRho puts ρ between the spectrum's bound and the worst conductance of a partition.
// The paper's ρ is that of the items even when the labels are on groups, whose graph has
// the same leading eigenvalues.
func (c *certifier) bracketRho(seed uint64) error {
	parts := c.K / 2
	g, err := c.graph()
	if err != nil || parts < 2 {
		return err
	}
	partition := certify.Split(g, c.vertexVectors(c.items), parts, seed)
	c.Rho = &Rho{Parts: parts, Lower: c.span.Conductance(parts), Upper: partition.Worst()}
	return nil
}

// ratePaper divides α, or φ for labels on items, by both ends of the bracket squared.
func (c *certifier) ratePaper() {
	if c.Rho == nil {
		return
	}
	noise := c.Leakage
	if c.side == c.groups {
		noise = c.Alpha
	}
	c.Rho.RateLower, c.Rho.RateUpper = noise/Figure(c.Rho.Upper*c.Rho.Upper), noise/Figure(c.Rho.Lower*c.Rho.Lower)
}

func (c *certifier) drawSample(known *labelling, seed uint64) {
	const size = 2000
	owners, stream, drawn := c.ownersOf(c.side), random.NewKey(seed, "sample").Stream(), map[int]bool{}
	for len(drawn) < min(size, owners.Total()) {
		drawn[stream.IntN(owners.Total())] = true
	}
	positions := slices.Sorted(maps.Keys(drawn))
	var rows []int32 // this rank's
	for _, position := range positions {
		if lo, hi := owners.Own(c.world); lo <= position && position < hi {
			rows = append(rows, int32(position-lo))
		}
	}
	vectors := selectRows(c.side.vectors, rows).Clone()
	c.makeUnit(vectors)
	c.Sample = &Vectors{IDs: c.idsAt(c.side, positions), K: vectors.Cols, Values: ranks.Join(c.world, vectors.Data)}
	if known == nil {
		return
	}
	labels := make([]string, len(rows))
	for _, entry := range known.Members {
		if i, sampled := slices.BinarySearch(rows, entry.Position); sampled {
			labels[i] = known.Classes[entry.Class]
		}
	}
	c.Sample.Labels = slices.Concat(ranks.Collect(c.world, labels)...)
}
