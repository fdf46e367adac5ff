package eigenpair

import (
	"slices"

	"github.com/eigenpair/eigenpair/internal/augment"
	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/nn"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

// encoderMetadata is what a model file says of its encoder, beside the tensors and Info.
type encoderMetadata struct {
	nn.Spec
	Fingerprint uint64 `json:"data_fingerprint,string"`
}

var ritzPrefixes = [len(parts)]string{nn.Backbone: "ritz.backbone.", nn.Head: "ritz.head."}

// store adds the encoder to a model file.
func (e *encoder) store(metadata map[string]string, tensors []tensorfile.Tensor) []tensorfile.Tensor {
	metadata["encoder"] = jsonText(encoderMetadata{e.network.Spec, e.fingerprint})
	tensors = append(tensors, e.network.Tensors()...)
	for part, r := range e.ritz {
		prefix := ritzPrefixes[part]
		tensors = append(tensors, tensorfile.Of(prefix+"values", r.Values), tensorfile.Of(prefix+"mean", r.Mean), matrixTensor(prefix+"mixing", r.Mixing))
	}
	if e.viewed != nil {
		tensors = append(tensors, tensorfile.Of("views.items", e.viewed), matrixTensor("views.vectors", e.views))
	}
	return tensors
}

// readEncoder reads all of a trained model but its probe and its source.
func (r *modelReader) readEncoder(m *Model) {
	e, stored, info := &encoder{layer: LayerBackbone}, encoderMetadata{}, m.info.Training
	if m.encoder = e; m.info.Kind == KindTable {
		e.table = new(r.encoding())
	}
	var err error
	e.augment, err = augment.Parse(info.Augment, m.info.domain())
	shapeFits := info.Shape == nil && m.info.Kind == KindTable || info.Shape != nil && info.Shape.valid() && m.info.Kind == KindImages
	if !r.require(err == nil && shapeFits && m.info.Groups == 0 && m.info.Items > 0 && m.info.Pairs >= 0, "info") || !r.decode("encoder", &stored) ||
		!r.require(Shape{stored.Height, stored.Width, stored.Channels} == m.inputShape() && stored.Outputs == m.info.K, "encoder") {
		return
	}
	if e.network, r.err = nn.Load(stored.Spec, r.File); r.err != nil {
		return
	}
	e.prepare()
	for _, part := range parts {
		prefix, k := ritzPrefixes[part], e.network.Width(part)
		ritz := certify.RitzMap{Values: readTensor[float64](r, prefix+"values", k), Mean: readTensor[float32](r, prefix+"mean", k), Mixing: r.matrix(prefix+"mixing", k, k)}
		outside := func(value float64) bool { return !(value >= 0 && value <= 1) }
		e.ritz[part] = ritz
		r.require(!slices.ContainsFunc(ritz.Values, outside) && !slices.ContainsFunc(ritz.Mean, notFinite), prefix+"values")
	}
	width := e.network.Width(nn.Backbone)
	if m.items = r.collection(SideItems, "", ranks.Even(nil, m.info.Items), width); r.err != nil {
		return
	}
	if e.features, e.fingerprint = m.items.vectors, stored.Fingerprint; m.info.Pairs > 0 {
		return
	}
	e.viewed = readTensor[int32](r, "views.items", -1)
	if r.require(len(e.viewed) > 0 && slices.Min(e.viewed) >= 0 && int(slices.Max(e.viewed)) < m.info.Items, "views.items") {
		e.views = r.matrix("views.vectors", 2*len(e.viewed), width)
	}
}
