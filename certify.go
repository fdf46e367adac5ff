package eigenpair

import (
	"cmp"
	"context"
	"maps"
	"runtime"
	"slices"

	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/diagnose"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/spectral"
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
func (m *Model) Certify(ctx context.Context, labels []Label, options CertifyOptions) (_ *Certificate, err error) {
	defer publish(&err)
	return m.kind.certify(ctx, m, labels, options)
}

// A certifier fills in a certificate.
type certifier struct {
	*Certificate
	model   *Model
	side    *collection
	known   *labelling // nil without labels
	span    *certify.Span
	leading []certify.Spectrum // of the leading columns, for each of ByK
}

func newCertifier(m *Model) *certifier {
	return &certifier{model: m, Certificate: &Certificate{
		Confidence:      noFigure,
		Teleport:        m.info.Teleport,
		Leakage:         noFigure,
		ChanceLeakage:   noFigure,
		LeakageLimit:    noFigure,
		Alpha:           noFigure,
		Gap:             noFigure,
		Coupling:        noFigure,
		TextbookBound:   noFigure,
		PlainBound:      noFigure,
		PlainError:      noFigure,
		WalkBound:       noFigure,
		Bound:           noFigure,
		Error:           noFigure,
		UnweightedError: noFigure,
		BaselineError:   noFigure,
		Clusters:        []ClusterCount{},
		ByK:             []Truncation{},
		Classes:         []ClassLeakage{},
		Suspects:        []Suspect{},
		Notes:           []string{},
	}}
}

func (c *certifier) notes() *fault.Notes { return (*fault.Notes)(&c.Notes) }

func (c *certifier) labelled() diagnose.Labelled {
	return diagnose.Labelled{Set: c.known.Set, Nodes: c.side.Nodes}
}

// certifyGraph certifies a model whose vectors stand on its own graph.
func certifyGraph(ctx context.Context, m *Model, list []Label, options CertifyOptions) (*certifier, error) {
	c := newCertifier(m)
	answers, err := c.readEvidence(list, options)
	if err != nil {
		return nil, err
	}
	if err := c.measureSpan(ctx, options); err != nil {
		return nil, err
	}
	// Each of the two tasks is mostly a local search on one thread.
	var errs [2]error
	m.world().Each(2, func(_, task int) {
		switch {
		case task == 1:
			errs[1] = c.bracketRho(options.Seed)
		case answers != nil:
			c.proveFromAnswers(answers)
		case c.known == nil:
			c.Evidence = NoLabels
			c.setAdvice(diagnose.WithoutLabels)
		case c.labelled().IsComplete():
			c.prove()
		default:
			errs[0] = c.estimate()
		}
	})
	if err := cmp.Or(errs[0], errs[1], ctx.Err()); err != nil {
		return nil, err
	}
	c.setPapersRate()
	c.drawSample(options.Seed)
	return c, nil
}

// readEvidence settles the side, and matches any labels. It returns the answers, or nil if there are none.
func (c *certifier) readEvidence(list []Label, options CertifyOptions) (answers *answerCounts, err error) {
	switch {
	case options.Data != nil:
		return nil, fault.Errorf("`Data` is for a model from train")
	case list != nil && options.Answers != nil:
		return nil, fault.Errorf("give labels or `Answers`, not both")
	case options.Answers != nil:
		c.side, answers, err = c.model.countAnswers(options.Answers, options.On)
		return answers, err
	case list == nil:
		c.side, err = c.model.on(options.On)
		return nil, err
	}
	c.known, err = c.model.match(list, options.On, false)
	if err != nil {
		return nil, err
	}
	c.side = c.known.on
	c.Notes = append(c.Notes, c.known.UnknownNote()...)
	return nil, nil
}

func (m *Model) checkMemoryToCertify(things int) error {
	bytes := 24*float64(m.info.Pairs) + float64(things)*float64(20*m.info.K+700)
	return spectral.CheckMemory(m.world(), "certifying this", bytes, 0)
}

// measureSpan fills in what needs no labels.
func (c *certifier) measureSpan(ctx context.Context, options CertifyOptions) error {
	m := c.model
	c.On = c.side.side
	c.Size = c.side.Count()
	if err := m.checkMemoryToCertify(c.Size); err != nil {
		return err
	}
	g, err := m.graphOn(c.side)
	if err != nil {
		return err
	}
	c.span = certify.NewSpan(g, c.side.VertexVectors().ColRange(1, m.info.K))
	if float64(c.Size)*float64(m.info.K) > 1<<24 {
		runtime.GC() // NewSpan's scratch is as large as the basis; what follows can use it again
	}
	if err := c.span.BoundGap(ctx, options.Seed, options.Progress.of("bounding the gap")); err != nil {
		return err
	}
	c.K = c.span.Basis.Cols
	c.Gap = Figure(c.span.Gap)
	c.Coupling = Figure(c.span.Coupling)
	c.Spectrum = c.span.Ritz
	c.boundAnyLabelling(g.TeleportFraction())
	for _, count := range c.span.ClusterCounts(3) {
		suggested := ClusterCount{M: count, Step: c.span.Step(count), RhoLower: c.span.Conductance(count + 1)}
		c.Clusters = append(c.Clusters, suggested)
	}
	return nil
}

// boundAnyLabelling fills in ByK and ByLeakage, given the fraction of pairs that involve a teleport.
func (c *certifier) boundAnyLabelling(teleported float64) {
	// A pair that involves no teleport has at most 1 − ε times its weight in the input.
	onePercent := certify.AnyTask(teleported + 0.01*(1-c.Teleport))
	for _, k := range certify.Ladder(c.K) {
		spectrum := c.span.Leading(k)
		c.leading = append(c.leading, spectrum)
		c.ByK = append(c.ByK, Truncation{
			K:                 k,
			Gap:               Figure(spectrum.Gap),
			Bound:             noFigure,
			Error:             noFigure,
			BoundAtOnePercent: min(1, spectrum.PlainBound(onePercent)),
		})
	}
	for _, leakage := range []float64{0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.5} {
		if leakage >= 0.499*teleported { // teleport alone makes two equal classes leak this much
			c.ByLeakage = append(c.ByLeakage, Guarantee{leakage, min(1, c.span.PlainBound(certify.AnyTask(leakage)))})
		}
	}
}

// setClasses fills in the leakage, in all and by class.
func (c *certifier) setClasses(task certify.Task, classes diagnose.Classes) {
	c.Labelled = c.labelled().Count()
	c.Leakage = Figure(task.Leakage)
	c.ChanceLeakage = Figure(task.Spread)
	c.BaselineError = Figure(1 - classes.List[0].Weight)
	c.Mixing = classes.Mixing
	for _, class := range classes.List {
		c.Classes = append(c.Classes, ClassLeakage{
			Class:         class.Name,
			Count:         class.Count,
			Weight:        class.Weight,
			Leakage:       Figure(class.Leakage),
			ChanceLeakage: 1 - class.Weight,
			MostlyTo:      class.MostlyTo,
		})
	}
	if c.K < 2*len(c.Classes) {
		c.notes().Addf("k is %d, less than twice the %d classes, so the paper's theorem and its rate do not apply; "+
			"nothing else here needs them", c.K, len(c.Classes))
	}
}

var diagnoses = map[certify.Verdict]Diagnosis{certify.Leaky: Leaky, certify.RaiseK: RaiseK, certify.Fine: Fine}

func (c *certifier) setAdvice(advice diagnose.Advice) {
	c.Advice = advice.Text
	if advice.Verdict != nil {
		c.Diagnosis = new(diagnoses[*advice.Verdict])
	}
}

// bracketRho puts ρ between the spectrum's bound and the worst conductance of a partition.
// The paper's ρ is that of the items even when the labels are on groups, whose graph has
// the same leading eigenvalues.
func (c *certifier) bracketRho(seed uint64) error {
	parts := c.K / 2
	g, err := c.model.graph()
	if err != nil || parts < 2 {
		return err
	}
	partition := certify.Split(g, c.model.items.VertexVectors(), parts, seed)
	c.Rho = &Rho{Parts: parts, Lower: c.span.Conductance(parts), Upper: partition.Worst()}
	return nil
}

// setPapersRate divides α, or φ for labels on items, by both ends of the bracket squared.
func (c *certifier) setPapersRate() {
	if c.Rho == nil {
		return
	}
	noise := c.Leakage
	if c.On == SideGroups {
		noise = c.Alpha
	}
	c.Rho.RateLower = noise / Figure(c.Rho.Upper*c.Rho.Upper)
	c.Rho.RateUpper = noise / Figure(c.Rho.Lower*c.Rho.Lower)
}

// drawSample draws the things that a map shows.
func (c *certifier) drawSample(seed uint64) {
	const size = 2000
	w, stream := c.model.world(), random.NewKey(seed, "sample").Stream()
	drawn := map[int]bool{}
	for len(drawn) < min(size, c.Size) {
		drawn[stream.IntN(c.Size)] = true
	}
	positions := slices.Sorted(maps.Keys(drawn))
	lo, hi := c.side.Owners().Own(w)
	var own []int32
	for _, position := range positions {
		if lo <= position && position < hi {
			own = append(own, int32(position-lo))
		}
	}
	units := c.model.spectrum().Units(c.side.Vectors.SelectRows(own))
	c.Sample = &Vectors{IDs: c.side.IDsAt(positions), K: units.Cols, Values: ranks.AllGather(w, units.Data)}
	if c.known == nil {
		return
	}
	classes := make([]string, len(own))
	for _, member := range c.known.Members {
		if i, sampled := slices.BinarySearch(own, member.Position); sampled {
			classes[i] = c.known.Classes[member.Class]
		}
	}
	c.Sample.Labels = slices.Concat(ranks.Collect(w, classes)...)
}
