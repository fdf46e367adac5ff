package eigenpair

import (
	"slices"
	"strings"

	"github.com/eigenpair/eigenpair/internal/modelfile"
	"github.com/eigenpair/eigenpair/internal/probe"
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
	var links probe.Links
	for _, link := range at.links {
		links.Items = append(links.Items, int32(on.VertexOf(link.Position)))
		links.Weights = append(links.Weights, float32(link.Weight))
	}
	if at.probed == nil {
		return p.classifier.Classify(at.vector, links)
	}
	return p.classifier.Classify(at.probed, links)
}

// spell puts an answer in the user's words.
func (p *attachedProbe) spell(answer *probe.Answer) (label string, confidence float32) {
	names := make([]string, 0, 4)
	for _, class := range answer.Classes {
		names = append(names, p.classes[class])
	}
	return strings.Join(names, labelSeparator), float32(answer.Probabilities[answer.Classes[0]])
}

func (*attachedProbe) name() string { return probeName }

func (p *attachedProbe) describe(info *Info) {
	info.Probe = &ProbeInfo{
		On:       p.side,
		Classes:  slices.Clone(p.classes),
		Smoothed: p.classifier.Smooths(),
		Layer:    p.Layer,
		Ensemble: p.Ensemble,
	}
}

// probeMetadata is what a model file says of its probe, beside the tensors.
type probeMetadata struct {
	On         Side     `json:"on"`
	Classes    []string `json:"classes"`
	Weightings int      `json:"weightings"` // the rows of probe.columns
	probe.Rule
	reading
}

func (p *attachedProbe) save(_ *Model, w *modelfile.Writer) {
	c := p.classifier
	w.JSON(probeName, probeMetadata{p.side, p.classes, c.Columns.Rows, c.Rule, p.reading})
	w.Matrix("probe.columns", c.Columns)
	w.Matrix("probe.weights", c.Weights)
	if c.Smooths() {
		w.Matrix("probe.traffic", c.Traffic)
	}
}

func loadProbe(m *Model, r *modelfile.Reader) attachment {
	var stored probeMetadata
	r.JSON(probeName, &stored)
	width := m.kind.probeWidth(m, stored.reading)
	sideFits := stored.On == SideItems || stored.On == SideGroups && m.groups != nil
	smoothingFits := m.groups == nil || !stored.Smooths()
	sizesFit := width > 0 && len(stored.Classes) > 0 && stored.Weightings > 0
	if !r.Require(sideFits && smoothingFits && sizesFit, probeName) {
		return nil
	}
	c := &probe.Classifier{Rule: stored.Rule, Columns: r.Matrix("probe.columns", stored.Weightings, width)}
	c.Weights = r.Matrix("probe.weights", len(c.Columns.Data), len(stored.Classes))
	if c.Smooths() {
		c.Traffic = r.Matrix("probe.traffic", m.items.Vertices(), len(stored.Classes))
	}
	return &attachedProbe{side: stored.On, classes: stored.Classes, classifier: c, reading: stored.reading}
}
