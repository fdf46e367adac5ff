package eigenpair

import (
	"strings"

	"github.com/eigenpair/eigenpair/internal/probe"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

// labelSeparator joins the classes of a multi-label answer.
const labelSeparator = "|"

// attachedProbe is a fitted probe as a model holds it.
type attachedProbe struct {
	side       Side
	classes    []string
	classifier *probe.Classifier // its items are the graph's vertices
	reading
}

// probeMetadata is what a model file says of its probe, beside the tensors.
type probeMetadata struct {
	On         Side     `json:"on"`
	Classes    []string `json:"classes"`
	Weightings int      `json:"weightings"` // the rows of probe.columns
	probe.Rule
	reading
}

// store adds the probe to a model file.
func (p *attachedProbe) store(metadata map[string]string, tensors []tensorfile.Tensor) []tensorfile.Tensor {
	c := p.classifier
	metadata["probe"] = jsonText(probeMetadata{p.side, p.classes, c.Columns.Rows, c.Rule, p.reading})
	tensors = append(tensors, matrixTensor("probe.columns", c.Columns), matrixTensor("probe.weights", c.Weights))
	if c.Smooths() {
		tensors = append(tensors, matrixTensor("probe.traffic", c.Traffic))
	}
	return tensors
}

// loadProbe reads and validates the file's probe, if it has one, into a model that is otherwise complete.
func (m *Model) loadProbe(r *modelReader) {
	var stored probeMetadata
	if _, has := r.Metadata["probe"]; !has || !r.decode("probe", &stored) {
		return
	}
	sideFits := stored.On == SideItems || stored.On == SideGroups && m.groups != nil
	width, readingFits := m.info.K, stored.reading == reading{}
	if m.encoder != nil {
		width, readingFits = m.encoder.network.Width(stored.Layer.part()), stored.Layer.valid() && stored.Ensemble >= 1 && stored.Ensemble <= maxEnsemble
	}
	if !r.require(sideFits && readingFits && len(stored.Classes) > 0 && stored.Weightings > 0 && (m.groups == nil || !stored.Smooths()), "probe") {
		return
	}
	c := &probe.Classifier{Rule: stored.Rule, Columns: r.matrix("probe.columns", stored.Weightings, width)}
	c.Weights = r.matrix("probe.weights", len(c.Columns.Data), len(stored.Classes))
	if c.Smooths() {
		c.Traffic = r.matrix("probe.traffic", m.vertices(), len(stored.Classes))
	}
	m.probe = &attachedProbe{side: stored.On, classes: stored.Classes, classifier: c, reading: stored.reading}
}

// answer classifies a new member of the probe's side.
func (m *Model) answer(at location) *probe.Answer {
	var toVertices probe.Links
	if m.groups == nil { // or else the links lead to the other side
		for _, l := range at.links {
			toVertices.Items = append(toVertices.Items, int32(m.vertexOf(l.position)))
			toVertices.Weights = append(toVertices.Weights, float32(l.weight))
		}
	}
	if at.probed == nil {
		at.probed = at.vector
	}
	return m.probe.classifier.Classify(at.probed, toVertices)
}

// spell puts an answer in the user's words.
func (p *attachedProbe) spell(answer *probe.Answer) (label string, confidence float32) {
	names := make([]string, 0, 4)
	for _, class := range answer.Classes {
		names = append(names, p.classes[class])
	}
	return strings.Join(names, labelSeparator), float32(answer.Probabilities[answer.Classes[0]])
}
