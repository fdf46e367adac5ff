package eigenpair

import (
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/modelfile"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

const alignmentName = "alignment"

// An alignment turns a model's exported vectors to lie near an earlier model's.
type alignment struct {
	rotation dense.Matrix // k × the wider of the two models' columns
}

// alignedWith returns the model with the alignment that best fits the ids which both have.
func (m *Model) alignedWith(earlier *Model) (*Model, error) {
	ours, theirs := m.alignedSide(), earlier.alignedSide()
	inOurs, inTheirs := spectral.Shared(ours.Nodes, theirs.Nodes)
	if len(inOurs) == 0 {
		return nil, fault.Errorf("`Align` needs shared ids, but the input has %s and the earlier model has %s",
			fault.Examples(ours.IDs), fault.Examples(theirs.IDs))
	}
	target := earlier.aligned(theirs.Vectors.SelectRows(inTheirs))
	rotation, err := spectral.Align(ours.Vectors.SelectRows(inOurs), target)
	if err != nil {
		return nil, err
	}
	m.info.AlignedOn = len(inOurs)
	if len(inOurs) < 2*rotation.Cols {
		m.notes().Addf("only %d ids are shared with the earlier model, too few to fix a rotation of %d columns well",
			len(inOurs), rotation.Cols)
	}
	switch k := m.info.K; {
	case k < target.Cols:
		m.notes().Addf("exports have %d columns, like the earlier model's, though k is %d", target.Cols, k)
	case k > target.Cols:
		m.notes().Addf("of the %d columns, only the first %d are comparable with the earlier model's", k, target.Cols)
	}
	return m.with(&alignment{rotation}), nil
}

// alignedSide returns the side whose ids mean the same from one model to the next.
func (m *Model) alignedSide() *collection {
	if sides := m.sides(); len(sides) > 0 {
		return sides[0]
	}
	return m.items
}

// aligned returns vectors as they are exported.
func (m *Model) aligned(vectors dense.Matrix) dense.Matrix {
	if a := attached[*alignment](m); a != nil {
		return dense.Product(vectors, a.rotation)
	}
	return vectors
}

func (*alignment) name() string { return alignmentName }

func (*alignment) describe(*Info) {} // the model's own info has AlignedOn

func (a *alignment) save(m *Model, w *modelfile.Writer) {
	lo, hi := ranks.Even(m.world(), a.rotation.Rows).Own(m.world())
	w.Matrix(alignmentName, a.rotation.RowRange(lo, hi))
}

func loadAlignment(m *Model, r *modelfile.Reader) attachment {
	rotation := r.Matrix(alignmentName, m.info.K, modelfile.AnyLength)
	r.Require(rotation.Cols >= m.info.K && m.info.Training == nil, alignmentName)
	return &alignment{rotation}
}
