package eigenpair

import "github.com/eigenpair/eigenpair/internal/tensorfile"

// attachedProbe is a fitted probe as a model holds it. PLACEHOLDER: the model file
// (modelfile.go) and Apply (apply.go) reach the probe only through the three functions
// below and the field side; Info will want a summary of it (its side and classes).
type attachedProbe struct {
	side Side
}

// store adds the probe to a model file.
func (p *attachedProbe) store(_ map[string]string, tensors []tensorfile.Tensor) []tensorfile.Tensor {
	return tensors
}

// loadProbe reads and validates the file's probe, if it has one, into a model that is otherwise complete.
func (m *Model) loadProbe(*modelReader) {}

// classify labels a new member of the probe's side, given its vector (not aligned) and, for
// pairs and tables, its links to known items (positions in m.items, raw weights).
func (m *Model) classify(_ []float32, _ []link) (label string, confidence float32) {
	return "", 0
}
