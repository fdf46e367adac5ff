package eigenpair

import (
	"cmp"
	"math"
	"slices"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/modelfile"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/spectral"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

// inherit gives each option that is not set the value that it had for the model From, and aligns with that model.
func (o EmbedOptions) inherit(input Input) (EmbedOptions, error) {
	old := o.From
	if old == nil {
		return o, nil
	}
	_, isEmbedded := old.kind.(solver)
	_, hasFeatures := input.(*PairsWithFeatures)
	switch {
	case !isEmbedded:
		return o, fault.Errorf("`From` takes a model from embed, not one from train")
	case old.info.ForApply:
		return o, errForApply
	case o.Job.World() != nil:
		return o, fault.Errorf("`From` does not go with `Job`")
	case old.info.Features != nil && !hasFeatures:
		return o, fault.Errorf("the model of `From` was made with `Features`: give them again, " +
			"or use `Align` for a model without them")
	}
	o.Align = cmp.Or(o.Align, old)
	o.K = cmp.Or(o.K, old.info.K)
	o.Teleport = cmp.Or(o.Teleport, new(old.info.Teleport))
	o.Tolerance = cmp.Or(o.Tolerance, old.info.Tolerance)
	o.Seed = cmp.Or(o.Seed, old.info.Seed)
	if _, isTable := input.(*Table); isTable || hasFeatures {
		if o.Noise == 0 {
			o.Neighbors = cmp.Or(o.Neighbors, old.info.Neighbors)
		}
		featureColumns, _ := old.FeatureLayout()
		if !o.Standardize && !o.NoStandardize && (isTable || featureColumns != nil) {
			o.Standardize, o.NoStandardize = old.info.Standardize, !old.info.Standardize
		}
	}
	if noise := old.info.Noise; noise != nil && o.Neighbors == 0 {
		o.Noise, o.Views = cmp.Or(o.Noise, noise.Sigma), cmp.Or(o.Views, noise.Views)
	}
	return o, nil
}

// startFrom lets an unsolved model start from the vectors of an earlier one.
func (m *Model) startFrom(old *Model) error {
	if m.info.Kind != old.info.Kind {
		return fault.Errorf("the model of `From` was made from %s, and the input is read as %s",
			old.info.Kind.phrase(), m.info.Kind.phrase())
	}
	if old.info.Timed && !m.info.Timed {
		m.notes().Addf("the earlier model had a time for each entry, and this one has none: give `Time` again")
	}
	if old.info.Probe != nil {
		m.notes().Addf("the earlier model's classifier is not carried over: run probe on the new model")
	}
	m.earlier = &spectral.Earlier{Nodes: old.alignedSide().Nodes, Spectrum: old.spectrum()}
	m.earlier.Spares = (*spectral.Spares)(attached[*spares](old))
	return nil
}

const sparesName = "spares"

// spares are kept so that a refresh is quick.
type spares spectral.Spares

func (*spares) name() string { return sparesName }

func (*spares) describe(*Info) {}

func (s *spares) save(_ *Model, w *modelfile.Writer) {
	w.Add(
		tensorfile.Of("spares.values", s.Values),
		tensorfile.Of("spares.scales", s.Scales),
		tensorfile.Of("spares.codes", s.Codes, len(s.Scales), len(s.Values)),
	)
}

func loadSpares(m *Model, r *modelfile.Reader) attachment {
	if !r.Require(m.info.Training == nil && !m.info.ForApply && m.spectrum().Rank() == m.info.K, sparesName) {
		return &spares{}
	}
	vertices := m.alignedSide().Vertices()
	s := &spares{
		Values: modelfile.Tensor[float64](r, "spares.values", modelfile.AnyLength),
		Scales: modelfile.Tensor[float32](r, "spares.scales", vertices),
	}
	s.Codes = modelfile.Tensor[uint8](r, "spares.codes", vertices, len(s.Values))
	isWild := func(value float64) bool { return !(math.Abs(value) <= 2) }
	r.Require(!slices.ContainsFunc(s.Values, isWild) && dense.FirstNotFinite(s.Scales) < 0, sparesName)
	return s
}

const alignmentName = "alignment"

// An alignment turns a model's exported vectors to lie near an earlier model's.
type alignment struct {
	rotation dense.Matrix // k × the wider of the two models' columns
}

// alignedWith returns the model with the alignment that best fits the ids which both have.
func (m *Model) alignedWith(earlier *Model) (*Model, error) {
	ours, theirs := m.alignedSide(), earlier.alignedSide()
	overlap, shared := spectral.Overlap(ours.Nodes, theirs.Nodes)
	if shared == 0 {
		return nil, fault.Errorf("`Align` needs shared ids, but the input has %s and the earlier model has %s",
			fault.Examples(ours.IDs), fault.Examples(theirs.IDs))
	}
	if a := attached[*alignment](earlier); a != nil {
		overlap = dense.Product(overlap, dense.Convert[float64](a.rotation))
	}
	rotation, err := spectral.Align(overlap)
	if err != nil {
		return nil, err
	}
	m.info.AlignedOn = shared
	if shared < 2*rotation.Cols {
		m.notes().Addf("only %d ids are shared with the earlier model, too few to fix a rotation of %d columns well",
			shared, rotation.Cols)
	}
	switch k := m.info.K; {
	case k < overlap.Cols:
		m.notes().Addf("exports have %d columns, like the earlier model's, though k is %d", overlap.Cols, k)
	case k > overlap.Cols:
		m.notes().Addf("of the %d columns, only the first %d are comparable with the earlier model's", k, overlap.Cols)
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
