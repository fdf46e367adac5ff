package encoder

import (
	"io"
	"slices"

	"github.com/eigenpair/eigenpair/internal/certify"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/modelfile"
	"github.com/eigenpair/eigenpair/internal/nn"
	"github.com/eigenpair/eigenpair/internal/onnx"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

// metadata is what a model file says of its encoder, beside the tensors.
type metadata struct {
	nn.Spec
	Fingerprint uint64 `json:"data_fingerprint,string"`
}

var ritzPrefixes = [len(parts)]string{nn.Backbone: "ritz.backbone.", nn.Head: "ritz.head."}

// Save adds the encoder to a model file, all but its Features and its Table.
func (e *Encoder) Save(w *modelfile.Writer) {
	w.JSON("encoder", metadata{e.Network.Spec, e.Fingerprint})
	w.Add(e.Network.Tensors()...)
	for part, ritz := range e.Ritz {
		prefix := ritzPrefixes[part]
		w.Add(tensorfile.Of(prefix+"values", ritz.Values), tensorfile.Of(prefix+"mean", ritz.Mean))
		w.Matrix(prefix+"mixing", ritz.Mixing)
	}
	if e.Viewed != nil {
		w.Add(tensorfile.Of("views.items", e.Viewed))
		w.Matrix("views.vectors", e.Views)
	}
}

// LoadNetwork reads the network and its Ritz steps. It must take samples of a shape to so many outputs.
func (e *Encoder) LoadNetwork(r *modelfile.Reader, shape Shape, outputs int) {
	var stored metadata
	r.JSON("encoder", &stored)
	storedShape := Shape{stored.Height, stored.Width, stored.Channels}
	if !r.Require(storedShape == shape && stored.Outputs == outputs, "encoder") {
		return
	}
	network, err := nn.Load(stored.Spec, r.File)
	if err != nil {
		r.Keep(err)
		return
	}
	e.Network = network
	e.Fingerprint = stored.Fingerprint
	e.prepare()
	for _, part := range parts {
		prefix, k := ritzPrefixes[part], network.Width(part)
		ritz := certify.RitzMap{
			Values: modelfile.Tensor[float64](r, prefix+"values", k),
			Mean:   modelfile.Tensor[float32](r, prefix+"mean", k),
			Mixing: r.Matrix(prefix+"mixing", k, k),
		}
		outOfRange := slices.ContainsFunc(ritz.Values, func(value float64) bool { return !(value >= 0 && value <= 1) })
		r.Require(!outOfRange && dense.FirstNotFinite(ritz.Mean) < 0, prefix+"values")
		e.Ritz[part] = ritz
	}
}

// LoadViews reads the views of an encoder that was trained, without pairs, on so many samples.
func (e *Encoder) LoadViews(r *modelfile.Reader, samples int) {
	e.Viewed = modelfile.Tensor[int32](r, "views.items", modelfile.AnyLength)
	inRange := len(e.Viewed) > 0 && slices.Min(e.Viewed) >= 0 && int(slices.Max(e.Viewed)) < samples
	if r.Require(inRange, "views.items") {
		e.Views = r.Matrix("views.vectors", 2*len(e.Viewed), e.Network.Width(nn.Backbone))
	}
}

// WriteONNX writes the network up to a part. If ordered is set, the head's Ritz step follows.
func (e *Encoder) WriteONNX(w io.Writer, part nn.Part, ordered bool) error {
	options := onnx.Options{Part: part, Image: e.Table == nil}
	if e.Table != nil {
		options.Columns = e.onnxColumns()
		options.Cells = len(e.Table.Columns)
		plain := slices.Clone(e.Table.Columns)
		for j := range plain {
			plain[j].Offset = 0
		}
		options.Metadata = map[string]string{"columns": modelfile.JSONText(plain)}
	}
	if ordered {
		options.Mean = e.Ritz[nn.Head].Mean
		options.Map = e.Ritz[nn.Head].Mixing
		options.Offset = make([]float32, e.Network.Width(nn.Head))
		options.Offset[0] = 1
	}
	return onnx.Write(w, e.Network, options)
}

// onnxColumns describes the table's encoding, one coordinate at a time.
func (e *Encoder) onnxColumns() (coordinates []onnx.Column) {
	t := e.Table
	for j, column := range t.Columns {
		if column.Categories == nil {
			number := onnx.Column{Source: j, Center: t.Center[j], Scale: t.Scale[j], Fill: t.Mean[j]}
			number.Center += column.Offset // the graph takes the numbers themselves
			number.Fill += column.Offset
			coordinates = append(coordinates, number)
		}
		for category := range column.Categories {
			coordinates = append(coordinates, onnx.Column{Source: j, OneHot: true, Category: category})
		}
	}
	return coordinates
}
