package eigenpair

import (
	"io"

	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/nn"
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

func (l Layer) part() nn.Part {
	if l == LayerBackbone {
		return nn.Backbone
	}
	return nn.Head
}

func (l Layer) valid() bool { return l == LayerBackbone || l == LayerHead || l == LayerEigenfunctions }

// A network is a kind that has layers.
type network interface {
	withLayer(m *Model, layer Layer) *Model
	// views returns two views each of some items, in rows 2i and 2i+1. It may have none.
	views() (items []int32, vectors dense.Matrix)
	writeONNX(w io.Writer) error
}

// WithLayer returns a trained model whose methods all use the vectors of another layer.
// [Train] and [Load] give the backbone's. A probe keeps the layer that it was fitted on.
func (m *Model) WithLayer(layer Layer) (_ *Model, err error) {
	defer publish(&err)
	if !layer.valid() {
		return nil, fault.Errorf("`Layer` takes backbone, head or eigenfunctions, not %q", layer)
	}
	net, ok := m.kind.(network)
	if !ok {
		return nil, fault.Errorf("only a model from train has layers: leave out `Layer`")
	}
	return net.withLayer(m, layer), nil
}

func (k encoderKind) withLayer(m *Model, layer Layer) *Model {
	k.layer = layer
	other := *m
	other.kind = k
	other.items = m.items.with(m.items.With(k.vectors(k.Features), m.items.Weights))
	return &other
}

// Views returns the vectors of two views each of up to 4,096 random items, as
// [AuditViews] takes them. Only a model that was trained without pairs has them.
func (m *Model) Views() (first, second *Vectors, err error) {
	defer publish(&err)
	var items []int32
	var vectors dense.Matrix
	if net, ok := m.kind.(network); ok {
		items, vectors = net.views()
	}
	if items == nil {
		return nil, nil, fault.Errorf("only a model that was trained without `Pairs` holds views; " +
			"name the pairs to audit this one on")
	}
	first, second = &Vectors{K: vectors.Cols}, &Vectors{K: vectors.Cols}
	for i, item := range items {
		for j, view := range []*Vectors{first, second} {
			view.IDs = append(view.IDs, m.items.IDs[item])
			view.Values = append(view.Values, vectors.Row(2*i+j)...)
		}
	}
	return first, second, nil
}

func (k encoderKind) views() (items []int32, vectors dense.Matrix) {
	if k.Viewed == nil {
		return nil, vectors
	}
	return k.Viewed, k.vectors(k.Views)
}

// WriteONNX writes a trained model's encoder, up to its layer and without any probe.
//
// The graph maps "input" to "features", which are the vectors that [Model.Apply] gives.
// It takes any number of float32 samples: images as N × channels × height × width, from 0
// to 1, or rows as [Table.Values] holds them but with each column's Offset added, in the order of
// [Model.Columns]. The metadata's "columns" lists those.
func (m *Model) WriteONNX(w io.Writer) (err error) {
	defer publish(&err)
	net, ok := m.kind.(network)
	if !ok {
		return fault.Errorf("ONNX holds an encoder, which only train makes; " +
			"export this model's vectors as .csv, .npy or .parquet")
	}
	return net.writeONNX(w)
}

func (k encoderKind) writeONNX(w io.Writer) error {
	return k.WriteONNX(w, k.layer.part(), k.layer == LayerEigenfunctions)
}
