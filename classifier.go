package eigenpair

import (
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/internal/modelfile"
	"github.com/eigenpair/eigenpair/internal/probe"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

const (
	probeName = "probe"
	// labelSeparator joins the classes of a multi-label answer.
	labelSeparator = "|"
	maxEnsemble    = 1000
)

// attachedProbe is a fitted probe as a model holds it.
type attachedProbe struct {
	side       Side
	classes    []string
	classifier *probe.Classifier // its items are the graph's vertices
	reading
	unreached []int32  // the vertices that no path joins to a label, in order
	promise   *Promise // nil without a guarantee
}

// A reading says how a probe sees a trained model's samples: as a layer's ordered
// features, averaged over an ensemble. It is zero for a model from Embed.
type reading struct {
	Layer    Layer `json:"layer,omitempty"`
	Ensemble int   `json:"ensemble,omitempty"`
}

// labels reports whether there is a probe, and it is for this side.
func (p *attachedProbe) labels(on *collection) bool { return p != nil && p.side == on.side }

// answer classifies a new thing.
func (p *attachedProbe) answer(on *collection, at location) *probe.Answer {
	thing := probe.Thing{Vector: at.vector, Features: at.features}
	if at.probed != nil {
		thing.Vector = at.probed
	}
	for _, link := range at.links {
		thing.Links.Items = append(thing.Links.Items, int32(on.VertexOf(link.Position)))
		thing.Links.Weights = append(thing.Links.Weights, float32(link.Weight))
	}
	return p.classifier.Classify(thing)
}

// shareProbe cuts any probe down to the weights that spell out no one example, on some of its features
// or, if kept is nil, on all.
func (m *Model) shareProbe(kept []int32) {
	p := attached[*attachedProbe](m)
	if p == nil {
		return
	}
	shared := *p
	if p.promise != nil { // which was checked on other predictions
		shared.promise = new(*p.promise)
		shared.promise.NewData = false
	}
	if p.classifier.Features != nil {
		shared.classifier = new(*p.classifier)
		shared.classifier.Features = p.classifier.Features.Shareable(kept)
	}
	m.attach(&shared)
}

// spell puts an answer in the user's words.
func (p *attachedProbe) spell(answer *probe.Answer) (label string, confidence float32) {
	names := make([]string, 0, 4)
	for _, class := range answer.Classes {
		names = append(names, p.classes[class])
	}
	return strings.Join(names, labelSeparator), float32(answer.Probabilities[answer.Classes[0]])
}

// predict answers for a new thing. The positive class may be empty.
func (p *attachedProbe) predict(on *collection, at location, positive string) Prediction {
	answer := p.answer(on, at)
	prediction := Prediction{Score: noFigure}
	prediction.Label, prediction.Confidence = p.spell(answer)
	if positive != "" {
		prediction.Score = Figure(answer.Probabilities[slices.Index(p.classes, positive)])
	}
	return prediction
}

func (*attachedProbe) name() string { return probeName }

func (p *attachedProbe) describe(info *Info) {
	info.Probe = &ProbeInfo{
		On:       p.side,
		Classes:  slices.Clone(p.classes),
		Smoothed: p.classifier.Smooths(),
		Features: p.classifier.Feature > 0,
		Layer:    p.Layer,
		Ensemble: p.Ensemble,

		MultiLabel: p.classifier.MultiLabel,
	}
	if p.promise != nil {
		info.Probe.Guarantee = new(*p.promise)
	}
}

// probeMetadata is what a model file says of its probe, beside the tensors.
type probeMetadata struct {
	On         Side     `json:"on"`
	Classes    []string `json:"classes"`
	Weightings int      `json:"weightings"` // the rows of probe.columns
	probe.Rule
	reading
	Unreached int      `json:"unreached,omitempty"` // the length of probe.unreached
	Guarantee *Promise `json:"guarantee,omitempty"`
}

func (p *attachedProbe) save(_ *Model, w *modelfile.Writer) {
	c := p.classifier
	w.JSON(probeName, probeMetadata{p.side, p.classes, c.Columns.Rows, c.Rule, p.reading, len(p.unreached), p.promise})
	if len(p.unreached) > 0 {
		w.Add(tensorfile.Of("probe.unreached", p.unreached))
	}
	w.Matrix("probe.columns", c.Columns)
	w.Matrix("probe.weights", c.Weights)
	if c.Smooths() {
		w.Matrix("probe.traffic", c.Traffic)
	}
	if c.Feature > 0 {
		w.Scaling("probe.features.", c.Features.Scaling)
		w.Matrix("probe.features.weights", c.Features.Weights)
		w.Add(tensorfile.Of("probe.features.rows", c.Features.RowOf))
		w.Add(tensorfile.Of("probe.features.private", c.Features.Private))
	}
}

func loadProbe(m *Model, r *modelfile.Reader) attachment {
	var stored probeMetadata
	r.JSON(probeName, &stored)
	width := m.kind.probeWidth(m, stored.reading)
	sideFits := stored.On == SideItems || stored.On == SideGroups && m.groups != nil
	smoothingFits := m.groups == nil || !stored.Smooths()
	sizesFit := width > 0 && len(stored.Classes) > 0 && stored.Weightings > 0
	if !r.Require(sideFits && smoothingFits && sizesFit && stored.Guarantee.fits(stored.Classes), probeName) {
		return nil
	}
	c := &probe.Classifier{Rule: stored.Rule, Columns: r.Matrix("probe.columns", stored.Weightings, width)}
	c.Weights = r.Matrix("probe.weights", len(c.Columns.Data), len(stored.Classes))
	if c.Smooths() {
		c.Traffic = r.Matrix("probe.traffic", m.items.Vertices(), len(stored.Classes))
	}
	if c.Feature > 0 {
		c.Features = loadLinear(m, r, stored)
	}
	p := &attachedProbe{side: stored.On, classes: stored.Classes, classifier: c, reading: stored.reading}
	p.promise = stored.Guarantee
	if stored.Unreached > 0 {
		p.unreached = modelfile.Tensor[int32](r, "probe.unreached", stored.Unreached)
	}
	return p
}

// loadLinear reads a probe's regression on the features.
func loadLinear(m *Model, r *modelfile.Reader, stored probeMetadata) *probe.Linear {
	const name = "probe.features."
	k, ok := m.kind.(featured)
	if !r.Require(ok && k.featureWidth(m, stored.On) > 0, probeName) {
		return nil
	}
	l := &probe.Linear{Scaling: r.Scaling(name, k.featureWidth(m, stored.On))}
	l.RowOf = modelfile.Tensor[int32](r, name+"rows", l.Width())
	l.Private = modelfile.Tensor[int32](r, name+"private", modelfile.AnyLength)
	if !r.OK() {
		return nil
	}
	l.Weights = r.Matrix(name+"weights", max(0, int(slices.Max(l.RowOf))+1)+1, len(stored.Classes))
	return l
}
