package eigenpair

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/eigenpair/eigenpair/internal/augment"
	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/equal"
	"github.com/eigenpair/eigenpair/internal/nn"
	"github.com/eigenpair/eigenpair/internal/parallel"
	"github.com/eigenpair/eigenpair/internal/random"
	"github.com/eigenpair/eigenpair/internal/ranks"
)

// Layer chooses the vectors of a trained model.
type Layer string

// The layers.
const (
	LayerBackbone Layer = "backbone" // the features before the head, which usually classify best
	LayerHead     Layer = "head"     // the K outputs that the loss saw, before any clipping
	// LayerEigenfunctions is the head after the Ritz step, in the form that [Embed] gives:
	// the constant, then uncorrelated columns in order of their agreement across a pair.
	LayerEigenfunctions Layer = "eigenfunctions"
)

// parts are those of a network that have a Ritz step.
var parts = [...]nn.Part{nn.Backbone, nn.Head}

// leastVariance is that of a column after the Ritz step. The head's columns are those of the
// theory. In the backbone, what two views disagree on may still tell classes apart.
var leastVariance = [len(parts)]float64{nn.Backbone: 0.05}

func (l Layer) part() nn.Part {
	if l == LayerBackbone {
		return nn.Backbone
	}
	return nn.Head
}

func (l Layer) valid() bool { return l == LayerBackbone || l == LayerHead || l == LayerEigenfunctions }

// An encoder is what a trained model has beyond its items. Of any sample it keeps only the
// backbone's features, from which the other layers follow.
type encoder struct {
	network        *nn.Network
	backbone, head func() *nn.Encoder
	table          *encoding // nil for images
	augment        augment.Spec
	fingerprint    uint64 // of the data
	ritz           [len(parts)]certify.RitzMap

	features dense.Matrix // of the items
	// Rows 2i and 2i+1 of views are of two views of the item viewed[i]. A model with pairs has none.
	viewed []int32
	views  dense.Matrix

	world *ranks.World // shares the encoding while training ends; nil afterwards
	layer Layer        // that the model's vectors are of
}

// prepare follows the last change to the network.
func (e *encoder) prepare() {
	net := e.network
	e.backbone = sync.OnceValue(func() *nn.Encoder { return net.Encoder(nn.Backbone) })
	e.head = sync.OnceValue(func() *nn.Encoder { return net.Encoder(nn.HeadAlone) })
}

// run returns the backbone's features of the samples that fill writes.
func (e *encoder) run(ctx context.Context, count int, fill func(dst []float32, sample int), progress func(done, total int64)) (dense.Matrix, error) {
	w, features := e.world, dense.New(count, e.network.Width(nn.Backbone))
	owners := ranks.Even(w, count)
	lo, hi := owners.Own(w)
	err := w.Agree(e.runInto(ctx, features.RowRange(lo, hi), func(dst []float32, i int) { fill(dst, lo+i) }, progress))
	if err != nil {
		return features, err
	}
	if ranks.Complete(w, features.Data, owners, features.Cols); slices.ContainsFunc(features.Data, notFinite) {
		return features, badInput("the encoder's output is not finite: the data holds values far beyond those that it was trained on")
	}
	return features, nil
}

func (e *encoder) runInto(ctx context.Context, features dense.Matrix, fill func(dst []float32, sample int), progress func(done, total int64)) error {
	const batchValues, leastBatch = 1 << 21, 64
	count, size := features.Rows, e.network.Spec.Inputs()
	inputs := dense.New(min(count, max(leastBatch, batchValues/size)), size)
	for done := 0; done < count; done += inputs.Rows {
		if err := ctx.Err(); err != nil {
			return err
		}
		inputs = inputs.RowRange(0, min(inputs.Rows, count-done))
		parallel.For(inputs.Rows, 16, func(lo, hi int) {
			for i := lo; i < hi; i++ {
				fill(inputs.Row(i), done+i)
			}
		})
		e.backbone().Apply(features.Data[done*features.Cols:], inputs.Data[:inputs.Rows*size])
		progress(int64(done+inputs.Rows), int64(count))
	}
	return nil
}

// runViews returns the backbone's features of two views of each item, in rows 2i and 2i+1.
func (e *encoder) runViews(ctx context.Context, samples sampler, items []int32, key random.Key, progress Progress) (dense.Matrix, error) {
	return e.run(ctx, 2*len(items), func(dst []float32, i int) { samples.View(dst, int(items[i/2]), key.At(uint64(i))) }, progress.of("encoding views"))
}

// part takes the backbone's features to those of a part.
func (e *encoder) part(features dense.Matrix, part nn.Part) dense.Matrix {
	if part == nn.Backbone {
		return features
	}
	outputs := dense.New(features.Rows, e.network.Width(nn.Head))
	e.head().Apply(outputs.Data, features.Data)
	return outputs
}

// ordered is part, followed by its Ritz step.
func (e *encoder) ordered(features dense.Matrix, part nn.Part) dense.Matrix {
	return e.ritz[part].Apply(e.part(features, part))
}

// vectors takes the backbone's features to the model's layer.
func (e *encoder) vectors(features dense.Matrix) dense.Matrix {
	if e.layer == LayerEigenfunctions {
		return e.ordered(features, nn.Head)
	}
	return e.part(features, e.layer.part())
}

// WithLayer returns a trained model whose methods all use the vectors of another layer.
// [Train] and [Load] give the backbone's. A probe keeps the layer that it was fitted on.
func (m *Model) WithLayer(layer Layer) (*Model, error) {
	switch {
	case !layer.valid():
		return nil, badInput("--layer takes backbone, head or eigenfunctions, not %q", layer)
	case m.encoder == nil:
		return nil, badInput("only a model from train has layers: leave out --layer")
	}
	other := *m
	other.encoder = new(*m.encoder)
	other.encoder.layer = layer
	other.items = newCollection(SideItems, m.items.ids, other.encoder.vectors(m.encoder.features), m.items.weights)
	return &other, nil
}

// spectral returns the model in the form that Embed gives, with ordered eigenfunctions for
// vectors and no encoder. What compares, clusters or classifies vectors starts from it.
func (m *Model) spectral() *Model {
	if m.encoder == nil {
		return m
	}
	part := m.encoder.layer.part()
	ordered := m.withVectors(m.encoder.ordered(m.encoder.features, part), m.encoder.ritz[part].Values)
	ordered.encoder = nil
	return ordered
}

// Views returns the vectors of two views each of up to 4,096 random items, as
// [AuditViews] takes them. Only a model that was trained without pairs has them.
func (m *Model) Views() (first, second *Vectors, err error) {
	if m.encoder == nil || m.encoder.viewed == nil {
		return nil, nil, badInput("only a model that was trained without --pairs holds views; name the pairs to audit this one on")
	}
	vectors := m.encoder.vectors(m.encoder.views)
	first, second = &Vectors{K: vectors.Cols}, &Vectors{K: vectors.Cols}
	for i := range vectors.Rows {
		view := [2]*Vectors{first, second}[i%2]
		view.IDs, view.Values = append(view.IDs, m.items.ids[m.encoder.viewed[i/2]]), append(view.Values, vectors.Row(i)...)
	}
	return first, second, nil
}

// inputShape returns that of a sample as the network takes it.
func (m *Model) inputShape() Shape {
	if table := m.encoder.table; table != nil {
		return Shape{1, 1, table.width()}
	}
	return *m.info.Training.Shape
}

// newSamples encodes all the images, or all the rows, of an input.
func (m *Model) newSamples(ctx context.Context, input Input, progress Progress) (*batch, error) {
	e, b := m.encoder, &batch{on: m.items}
	var samples sampler
	isEmpty := func(int) bool { return false }
	images, _ := input.(*Images)
	switch table, _ := input.(*Table); {
	case table != nil && e.table != nil:
		cells, err := b.conform(*e.table, table)
		if err != nil {
			return nil, err
		}
		width := len(e.table.Columns)
		b.ids, samples, isEmpty = table.IDs, e.rowsOf(cells), func(i int) bool { return allMissing(cells[i*width:][:width]) }
	case images == nil || e.table != nil:
		return nil, m.otherKind()
	case images.Shape != m.inputShape():
		return nil, badInput("the model takes images of %v, and these are of %v", m.inputShape(), images.Shape)
	default:
		b.ids, samples = images.IDs, e.samplerOf(images)
	}
	features, err := e.run(ctx, len(b.ids), samples.Plain, progress.of("encoding"))
	if err != nil {
		return nil, err
	}
	if e.table == nil {
		b.keys = equal.Rows(features)
	}
	vectors := e.vectors(features)
	probed := vectors
	if p := m.probe; p != nil {
		if probed, err = m.sumOfViews(ctx, samples, features, p.reading, progress); err != nil {
			return nil, err
		}
		if m.info.Pairs > 0 && p.Ensemble > 1 {
			b.note("the probe learned from items averaged with their neighbours, and these have none: expect about the accuracy of probe --ensemble 1")
		}
	}
	b.locate = func(i int) (location, bool) {
		return location{vector: vectors.Row(i), probed: probed.Row(i)}, !isEmpty(i)
	}
	return b, nil
}

func (s Shape) String() string {
	if s.Channels == 1 {
		return fmt.Sprintf("%d × %d in grey", s.Width, s.Height)
	}
	return fmt.Sprintf("%d × %d in colour", s.Width, s.Height)
}
