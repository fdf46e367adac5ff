// Package modelfile reads and writes the sections of a model file, and migrates earlier formats.
// docs/model-file.md describes the layout.
package modelfile

import (
	"encoding/json"
	"strconv"

	"github.com/eigenpair/eigenpair/internal/columns"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/features"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/spectral"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

// Writer collects the sections of a model. It does not copy them. Under MPI each rank adds its own
// rows of the same tensors.
type Writer struct {
	world    *ranks.World
	metadata map[string]string
	tensors  []tensorfile.Tensor
}

// NewWriter starts a file of the newest format.
func NewWriter(w *ranks.World) *Writer {
	return &Writer{world: w, metadata: map[string]string{formatKey: formatName, versionKey: strconv.Itoa(Version)}}
}

// Save writes the file, whole or not at all.
func (w *Writer) Save(path string) error {
	return tensorfile.Save(w.world, path, w.metadata, w.tensors)
}

// JSON adds a key to the metadata. The value holds only text and finite numbers.
func (w *Writer) JSON(key string, value any) { w.metadata[key] = JSONText(value) }

// JSONText is for values that hold only text and finite numbers.
func JSONText(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// Add adds tensors.
func (w *Writer) Add(tensors ...tensorfile.Tensor) { w.tensors = append(w.tensors, tensors...) }

// Matrix adds a contiguous matrix.
func (w *Writer) Matrix(name string, m dense.Matrix) {
	w.Add(tensorfile.Of(name, m.Data[:m.Rows*m.Cols], m.Rows, m.Cols))
}

// Nodes adds ids, vectors and weights, under names that start with a prefix. It adds nothing for no nodes.
func (w *Writer) Nodes(prefix string, n *spectral.Nodes) {
	if n.Count() == 0 {
		return
	}
	var text []byte
	offsets := make([]int64, 1, len(n.IDs)+1)
	for _, id := range n.IDs {
		text = append(text, id...)
		offsets = append(offsets, int64(len(text)))
	}
	bytesBefore := ranks.Held(w.world, len(text))[w.world.Rank()]
	if !w.world.Leads() {
		offsets = offsets[1:] // the rank before has written this one
		for i := range offsets {
			offsets[i] += int64(bytesBefore)
		}
	}
	w.Matrix(prefix+"vectors", n.Vectors)
	w.Add(tensorfile.Of(prefix+"weights", n.Weights))
	w.Add(tensorfile.Of(prefix+"ids.bytes", text), tensorfile.Of(prefix+"ids.offsets", offsets))
}

// Entries adds the graph, if there is one.
func (w *Writer) Entries(entries graph.Entries) {
	if !ranks.Any(w.world, len(entries.Row) > 0) {
		return
	}
	w.Add(tensorfile.Of("graph.first", entries.Row), tensorfile.Of("graph.second", entries.Col))
	if entries.Weights != nil {
		w.Add(tensorfile.Of("graph.weights", entries.Weights))
	}
}

// Encoding adds how a table's cells become points.
func (w *Writer) Encoding(e *columns.Encoding) { w.JSON("table", e) }

// Cells adds a table's rows, if there are any.
func (w *Writer) Cells(e *columns.Encoding, cells []float32) {
	if cells == nil {
		return
	}
	w.Add(tensorfile.Of("table.cells", cells, len(cells)/len(e.Columns), len(e.Columns)))
}

// Scaling adds how features are scaled, under names that start with a prefix.
func (w *Writer) Scaling(prefix string, s features.Scaling) {
	w.Add(tensorfile.Of(prefix+"scale", s.Scale))
	if !s.OfCounts() {
		w.Add(tensorfile.Of(prefix+"center", s.Center))
	}
}
