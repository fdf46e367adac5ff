package eigenpair

import (
	"io"

	"github.com/eigenpair/eigenpair/internal/nn"
	"github.com/eigenpair/eigenpair/internal/onnx"
)

// WriteONNX writes a trained model's encoder, up to its layer and without any probe.
//
// The graph maps "input" to "features", which are the vectors that [Model.Apply] gives.
// It takes any number of float32 samples: images as N × channels × height × width, from 0
// to 1, or rows as [Table.Values] holds them, in the order of [Model.Columns]. The
// metadata's "columns" lists those.
func (m *Model) WriteONNX(w io.Writer) error {
	e := m.encoder
	if e == nil {
		return badInput("ONNX holds an encoder, which only train makes; export this model's vectors as .csv, .npy or .parquet")
	}
	options := onnx.Options{Part: e.layer.part(), Image: e.table == nil}
	if e.table != nil {
		options.Columns, options.Cells = e.table.onnxColumns(), len(e.table.Columns)
		options.Metadata = map[string]string{"columns": jsonText(e.table.Columns)}
	}
	if ritz := e.ritz[nn.Head]; e.layer == LayerEigenfunctions {
		options.Mean, options.Map, options.Offset = ritz.Mean, ritz.Mixing, make([]float32, m.info.K)
		options.Offset[0] = 1
	}
	return onnx.Write(w, e.network, options)
}

// onnxColumns describes encode, one coordinate at a time.
func (e encoding) onnxColumns() (columns []onnx.Column) {
	for j, column := range e.Columns {
		if column.Categories == nil {
			columns = append(columns, onnx.Column{Source: j, Center: e.Center[j], Scale: e.Scale[j], Fill: e.Mean[j]})
		}
		for category := range column.Categories {
			columns = append(columns, onnx.Column{Source: j, OneHot: true, Category: category})
		}
	}
	return columns
}
