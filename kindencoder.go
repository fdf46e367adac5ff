package eigenpair

import (
	"cmp"
	"context"

	"github.com/eigenpair/eigenpair/internal/augment"
	"github.com/eigenpair/eigenpair/internal/columns"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/encoder"
	"github.com/eigenpair/eigenpair/internal/equal"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/labels"
	"github.com/eigenpair/eigenpair/internal/modelfile"
	"github.com/eigenpair/eigenpair/internal/nn"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/spectral"
)

// defaultWalk is the ensemble of a model that was trained with pairs.
const defaultWalk = 4

// encoderKind is a trained network. The model's items are its training samples.
type encoderKind struct {
	*encoder.Encoder
	shape  *Shape // nil for a table
	paired bool   // whether a list of pairs said what goes together
	layer  Layer  // that the model's vectors are of
}

func newEncoderKind(info Info, e *encoder.Encoder) encoderKind {
	return encoderKind{Encoder: e, shape: info.Training.Shape, paired: info.Pairs > 0, layer: LayerBackbone}
}

// inputShape returns that of a sample as the network takes it.
func (k encoderKind) inputShape() encoder.Shape {
	if k.shape == nil {
		return encoder.Shape{Height: 1, Width: 1, Channels: k.Table.Width()}
	}
	return encoder.Shape(*k.shape)
}

// vectors takes the backbone's features to the model's layer.
func (k encoderKind) vectors(features dense.Matrix) dense.Matrix {
	if k.layer == LayerEigenfunctions {
		return k.Ordered(features, nn.Head)
	}
	return k.Outputs(features, k.layer.part())
}

// asEmbedding returns the model in the form that Embed gives, with ordered eigenfunctions for vectors.
func (k encoderKind) asEmbedding(m *Model) *Model {
	part := k.layer.part()
	ordered := m.withVectors(k.Ritz[part].Values, m.items.With(k.Ordered(k.Features, part), m.items.Weights), nil)
	ordered.kind = pairsKind{}
	return ordered
}

func (encoderKind) collection(m *Model, side Side) (*collection, error) { return m.side(side) }

func (k encoderKind) columns() []columns.Column {
	if k.Table == nil {
		return nil
	}
	return k.Table.Columns
}

func (k encoderKind) units(m *Model, _ *collection) dense.Matrix {
	ordered := k.asEmbedding(m)
	return ordered.spectrum().Units(ordered.items.Vectors)
}

// clusterable pairs each item with its nearest, unless the model has a graph.
func (k encoderKind) clusterable(ctx context.Context, m *Model, count int, seed uint64) (*Model, error) {
	if k.paired {
		return k.asEmbedding(m), nil
	}
	units := k.units(m, m.items)
	table := &Table{IDs: m.items.IDs, Columns: make([]Column, units.Cols), Values: units.Data}
	return Embed(ctx, table, EmbedOptions{K: min(count, spectral.MaxK), NoStandardize: true, Seed: seed})
}

// keys goes by an image's features, since the model holds no pixels.
func (k encoderKind) keys(m *Model, _ *collection) ([]uint64, error) {
	if k.Table == nil {
		return equal.Rows(k.Features), nil
	}
	return m.rowKeys(k.Table)
}

func (encoderKind) refuseLeak(m *Model, l *labelling) error { return m.refuseLeakedColumn(l) }

func (k encoderKind) learnFrom(ctx context.Context, m *Model, _ *collection, o ProbeOptions) (*probeInput, error) {
	r := reading{Layer: k.layer, Ensemble: cmp.Or(o.Ensemble, 1)}
	if k.paired && !o.NoSmoothing {
		r.Ensemble = cmp.Or(o.Ensemble, defaultWalk)
	}
	input := &probeInput{reading: r, variances: k.Variances(k.layer.part()), logistic: true}
	if k.paired {
		input.along = m.plainPairs
	}
	var samples encoder.Sampler
	var err error
	if r.Ensemble > 1 && !k.paired {
		samples, err = k.ownSamples(m, o.Data)
	}
	if err != nil {
		return nil, err
	}
	input.vectors, err = k.read(ctx, m, samples, k.Features, r, o.Progress)
	if err != nil || !k.paired {
		return input, err
	}
	pairs, err := m.newGraph(0)
	if err != nil {
		return nil, err
	}
	encoder.AddWalk(input.vectors, pairs, r.Ensemble-1)
	return input, ctx.Err()
}

func (k encoderKind) probeWidth(_ *Model, r reading) int {
	if !r.Layer.valid() || r.Ensemble < 1 || r.Ensemble > maxEnsemble {
		return 0
	}
	return k.Network.Width(r.Layer.part())
}

// ownSamples returns those that the model was trained on: its stored rows, or else the data, checked.
func (k encoderKind) ownSamples(m *Model, data Input) (encoder.Sampler, error) {
	if k.Table != nil {
		source, err := m.source()
		if err != nil {
			return nil, err
		}
		return k.Rows(source.cells), nil
	}
	images, ok := data.(*Images)
	if !ok {
		return nil, fault.Errorf("`Ensemble` draws views of the images, which the model does not hold: " +
			"give them with `Data`")
	}
	fits := images.Shape == *k.shape && len(images.IDs) == m.info.Items && images.validate() == nil
	if !fits || encoder.ImagesFingerprint(images.IDs, images.Pixels) != k.Fingerprint {
		return nil, fault.Errorf("`Data` must be the %d images that the model was trained on, and these %d differ; "+
			"new images go to `TestData`", m.info.Items, len(images.IDs))
	}
	return k.Images(k.inputShape(), images.Pixels), nil
}

// read returns what a probe reads of some samples, given their backbone's features. Without pairs that
// is a sum over Ensemble − 1 views as well; the probe ignores the scale.
func (k encoderKind) read(ctx context.Context, m *Model, samples encoder.Sampler, features dense.Matrix,
	r reading, progress Progress) (dense.Matrix, error) {
	sum := k.Ordered(features, r.Layer.part())
	if r.Ensemble == 1 || k.paired {
		return sum, nil
	}
	if rows, ok := samples.(*augment.Rows); ok && rows.Swap > 0 { // views take cells from the stored rows
		source, err := m.source()
		if err != nil {
			return sum, err
		}
		rows.Donors = k.Table.Encode(source.cells)
	}
	return sum, k.AddViews(ctx, sum, r.Layer.part(), encoder.Ensemble{
		Samples:  samples,
		Views:    r.Ensemble - 1,
		Seed:     m.info.Seed,
		Progress: progress.of("encoding views"),
	})
}

// newSamples starts a batch of images or rows, and says which of them are blank.
func (k encoderKind) newSamples(m *Model, input Input) (b *batch, s encoder.Sampler, blank func(int) bool, err error) {
	if given, ok := input.(*Table); ok && k.shape == nil {
		b, table, err := newRows(m.items, k.Table, given.plain())
		return b, k.Rows(table.Cells), table.IsBlank, err
	}
	if images, ok := input.(*Images); ok && k.shape != nil {
		b = &batch{on: m.items, ids: images.IDs}
		return b, k.Images(k.inputShape(), images.Pixels), func(int) bool { return false }, k.shape.require(images)
	}
	return nil, nil, nil, m.otherKind()
}

func (k encoderKind) place(ctx context.Context, m *Model, _ *collection, input Input, o ApplyOptions) (*batch, error) {
	b, samples, isBlank, err := k.newSamples(m, input)
	if err != nil {
		return nil, err
	}
	all := encoder.Batch{Count: len(b.ids), Fill: samples.Plain, Progress: o.Progress.of("encoding")}
	features, err := k.Run(ctx, all)
	if err != nil {
		return nil, err
	}
	if k.Table == nil {
		b.key = func(i int) uint64 { return equal.Row(features.Row(i)) }
	}
	vectors := k.vectors(features)
	probed := vectors
	if p := attached[*attachedProbe](m); p != nil {
		probed, err = k.read(ctx, m, samples, features, p.reading, o.Progress)
		if k.paired && p.Ensemble > 1 {
			b.notes.Addf("the probe learned from items averaged with their neighbours, and these have none: " +
				"expect about the accuracy of probe `Ensemble: 1`")
		}
	}
	distances := m.familiarity().ellipsoid.Distances(features)
	b.locate = func(i int) (location, bool) {
		at := location{vector: vectors.Row(i), probed: probed.Row(i)}
		at.strangeness.Distance = distances[i]
		return at, !isBlank(i)
	}
	return b, err
}

// save writes the backbone's features, whatever the model's layer.
func (k encoderKind) save(m *Model, w *modelfile.Writer, input *source) {
	w.Nodes("", m.items.With(k.Features, m.items.Weights))
	k.Save(w)
	w.Entries(input.entries)
	if k.Table != nil {
		w.Encoding(k.Table)
		w.Cells(k.Table, input.cells)
	}
}

func (k encoderKind) loadSource(m *Model, r *modelfile.Reader) *source {
	input := &source{}
	if k.paired {
		input.entries = r.Entries(m.info.Pairs, m.info.Items, m.info.Items)
	}
	if k.Table != nil {
		input.cells = r.Cells(k.Table, m.items.IDs)
	}
	return input
}

func (m *Model) loadEncoder(r *modelfile.Reader) {
	k := newEncoderKind(m.info, &encoder.Encoder{})
	if m.info.Kind == KindTable {
		k.Table = r.Encoding()
	}
	var err error
	k.Augment, err = augment.Parse(m.info.Training.Augment, k.domain())
	countsFit := m.info.Groups == 0 && m.info.Items > 0 && m.info.Pairs >= 0
	if !r.Require(err == nil && m.info.hasShape(k.shape) && countsFit, "info") {
		return
	}
	k.LoadNetwork(r, k.inputShape(), m.info.K)
	if !r.OK() {
		return
	}
	samples := spectral.NewNodes(nil)
	if m.info.ForApply {
		k.Encoder = k.WithoutSamples()
	} else {
		samples = r.Nodes("", ranks.Even(nil, m.info.Items), k.Network.Width(nn.Backbone))
		k.Features = samples.Vectors
	}
	if !k.paired && !m.info.ForApply {
		k.LoadViews(r, m.info.Items)
	}
	m.kind = k
	m.items = newCollection(SideItems, samples, labels.ByRow)
}

func (k encoderKind) domain() augment.Domain {
	if k.shape == nil {
		return augment.OfRows
	}
	return augment.OfImages
}
