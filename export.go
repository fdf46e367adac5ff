package eigenpair

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
)

// ExportOptions are the settings of [Model.Export].
type ExportOptions struct {
	// On is by default the messages of a model of text, the rows under noise, and otherwise the items.
	On Side
	// Unit asks for the vectors that [Model.Similar] compares, in place of the minimiser.
	Unit bool
}

// Export returns a copy of the model's vectors, in order of first appearance. Words are in alphabetical order.
func (m *Model) Export(options ExportOptions) (_ *Vectors, err error) {
	defer publish(&err)
	on, err := m.kind.collection(m, options.On)
	if err != nil {
		return nil, err
	}
	if on.Count() == 0 || options.Unit && m.info.ForApply {
		return nil, errForApply
	}
	var vectors dense.Matrix
	if options.Unit {
		vectors = m.kind.units(m, on)
	} else {
		vectors = on.Vectors.Clone()
	}
	vectors = m.aligned(vectors)
	return &Vectors{IDs: slices.Clone(on.IDs), K: vectors.Cols, Values: vectors.Data}, nil
}
