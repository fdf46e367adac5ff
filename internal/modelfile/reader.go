package modelfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"sync"
	"unsafe"

	"github.com/eigenpair/eigenpair/internal/budget"
	"github.com/eigenpair/eigenpair/internal/columns"
	"github.com/eigenpair/eigenpair/internal/dense"
	"github.com/eigenpair/eigenpair/internal/equal"
	"github.com/eigenpair/eigenpair/internal/fault"
	"github.com/eigenpair/eigenpair/internal/features"
	"github.com/eigenpair/eigenpair/internal/graph"
	"github.com/eigenpair/eigenpair/internal/ranks"
	"github.com/eigenpair/eigenpair/internal/spectral"
	"github.com/eigenpair/eigenpair/internal/tensorfile"
)

// AnyLength in a shape matches every length.
const AnyLength = -1

// Reader takes sections from a file until the first fault, which it keeps. After that its methods
// return zero values. The checksums rule out accidents, but another program may have made the file.
type Reader struct {
	*tensorfile.File
	// Close releases the file. It may be called more than once.
	Close func() error

	world *ranks.World
	path  string
	err   error
	bytes float64 // of the tensors read so far
}

// Open verifies a file's checksums and its format. Unless that fails, the caller closes the reader.
func Open(w *ranks.World, path string) (*Reader, error) {
	r := &Reader{world: w, path: path}
	file, closeFile, err := tensorfile.OpenPath(w, path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok && failure.Op == "open" {
		return nil, &fault.Error{File: path, Reason: failure.Err.Error(), Err: err}
	}
	if err != nil {
		r.Keep(err)
		return nil, r.Err()
	}
	r.File = file
	r.Close = sync.OnceValue(closeFile)
	r.migrate()
	if !r.OK() {
		return nil, errors.Join(r.Err(), r.Close())
	}
	return r, nil
}

// OK reports whether there has been no fault.
func (r *Reader) OK() bool { return r.err == nil }

// Err returns the first fault. One in the file's content is a *fault.Error.
func (r *Reader) Err() error {
	if format, ok := errors.AsType[*tensorfile.FormatError](r.err); ok {
		return &fault.Error{File: r.path, Reason: format.Message, Err: r.err}
	}
	return r.err
}

// Keep records an error, which may be nil, unless there has been one.
func (r *Reader) Keep(err error) {
	if r.OK() {
		r.err = err
	}
}

// Fail records a fault in the file's content.
func (r *Reader) Fail(format string, args ...any) {
	r.Keep(&tensorfile.FormatError{Message: fmt.Sprintf(format, args...)})
}

// Require records a fault in the named section unless it is valid, and returns OK.
func (r *Reader) Require(valid bool, section string) bool {
	if !valid {
		r.Fail("not a valid model: %s is malformed", section)
	}
	return r.OK()
}

// JSON reads one key of the metadata, and returns OK.
func (r *Reader) JSON(key string, into any) bool {
	return r.Require(json.Unmarshal([]byte(r.Metadata[key]), into) == nil, key)
}

// Tensor reads a tensor of the given shape.
func Tensor[T tensorfile.Element](r *Reader, name string, shape ...int) []T {
	if !r.OK() {
		return nil
	}
	found, err := tensorfile.Shape[T](r.File, name)
	r.Keep(err)
	matches := func(got, want int) bool { return got == want || want == AnyLength }
	if !r.Require(slices.EqualFunc(found, shape, matches), name) {
		return nil
	}
	return rows[T](r, name, 0, found[0], found...)
}

// rows reads rows lo up to hi of a tensor of the given shape.
func rows[T tensorfile.Element](r *Reader, name string, lo, hi int, shape ...int) []T {
	if !r.OK() {
		return nil
	}
	found, err := tensorfile.Shape[T](r.File, name)
	r.Keep(err)
	if !r.Require(slices.Equal(found, shape), name) {
		return nil
	}
	width := 1
	for _, length := range shape[1:] {
		width *= length
	}
	r.bytes += float64((hi-lo)*width) * float64(unsafe.Sizeof(*new(T)))
	r.Keep(budget.Check("loading this model", r.bytes))
	if !r.OK() {
		return nil
	}
	data := make([]T, (hi-lo)*width)
	r.Keep(tensorfile.ReadPart(r.File, name, data, lo*width))
	return data
}

// Matrix reads finite numbers in a positive number of rows. Cols may be AnyLength.
func (r *Reader) Matrix(name string, rows, cols int) dense.Matrix {
	data := Tensor[float32](r, name, rows, cols)
	if !r.Require(dense.FirstNotFinite(data) < 0, name) {
		return dense.Matrix{}
	}
	return dense.Wrap(rows, len(data)/rows, data)
}

// Nodes reads the nodes that this process owns, with vectors of k columns. After a fault it returns no nodes.
func (r *Reader) Nodes(prefix string, owners ranks.Split, k int) *spectral.Nodes {
	n := owners.Total()
	lo, hi := owners.Own(r.world)
	vectors := rows[float32](r, prefix+"vectors", lo, hi, n, k)
	weights := rows[float64](r, prefix+"weights", lo, hi, n)
	r.Require(hi > lo && dense.FirstNotFinite(vectors) < 0, prefix+"vectors")
	ids := r.ids(prefix, lo, hi, n)
	if !r.OK() || !r.Require(slices.Min(weights) > 0 && !math.IsInf(slices.Max(weights), 0), prefix+"weights") {
		return spectral.NewNodes(nil)
	}
	return spectral.NewShard(r.world, owners, ids).With(dense.Wrap(hi-lo, k, vectors), weights)
}

// ids reads those from lo up to hi, of n.
func (r *Reader) ids(prefix string, lo, hi, n int) []string {
	name := prefix + "ids.offsets"
	offsets := rows[int64](r, name, lo, hi+1, n+1)
	total := rows[int64](r, name, n, n+1, n+1)
	if !r.OK() {
		return nil
	}
	first, end := offsets[0], offsets[hi-lo]
	startFits := first == 0 || first > 0 && lo > 0
	if !r.Require(slices.IsSorted(offsets) && startFits && end <= total[0], name) {
		return nil
	}
	text := string(rows[uint8](r, prefix+"ids.bytes", int(first), int(end), int(total[0])))
	if !r.OK() {
		return nil
	}
	ids := make([]string, hi-lo)
	for i := range ids {
		ids[i] = text[offsets[i]-first : offsets[i+1]-first]
	}
	return ids
}

// Entries reads this process's part of a graph of so many entries, which index so many rows and columns.
func (r *Reader) Entries(count, rowCount, colCount int) (entries graph.Entries) {
	lo, hi := ranks.Even(r.world, count).Own(r.world)
	entries.Row = rows[int32](r, "graph.first", lo, hi, count)
	entries.Col = rows[int32](r, "graph.second", lo, hi, count)
	if r.Has("graph.weights") {
		entries.Weights = rows[float32](r, "graph.weights", lo, hi, count)
	}
	r.Require(lo == hi || spectral.ValidateEntries(entries, rowCount, colCount) == nil, "the graph")
	return entries
}

// Encoding reads how a table's cells become points.
func (r *Reader) Encoding() *columns.Encoding {
	e := &columns.Encoding{}
	r.JSON("table", e)
	r.Require(e.Valid(), "table")
	return e
}

// Repeats reads which of so many rows are equal.
func (r *Reader) Repeats(rowCount int) *equal.Repeats {
	vertex := Tensor[int32](r, "table.vertex", rowCount)
	distinct := int32(0)
	for _, x := range vertex {
		r.Require(x >= 0 && x <= distinct, "table.vertex")
		distinct = max(distinct, x+1)
	}
	return equal.NewRepeats(vertex)
}

// Cells reads the rows of a table.
func (r *Reader) Cells(e *columns.Encoding, ids []string) []float32 {
	table := columns.Table{IDs: ids, Columns: e.Columns}
	table.Cells = Tensor[float32](r, "table.cells", len(ids), len(e.Columns))
	r.Require(table.Validate() == nil && spectral.ValidateIDs(ids) == nil, "table.cells")
	return table.Cells
}

// Scaling reads how so many features are scaled.
func (r *Reader) Scaling(prefix string, width int) (s features.Scaling) {
	s.Scale = Tensor[float32](r, prefix+"scale", width)
	if r.Has(prefix + "center") {
		s.Center = Tensor[float32](r, prefix+"center", width)
	}
	r.Require(dense.FirstNotFinite(s.Scale) < 0 && dense.FirstNotFinite(s.Center) < 0, prefix+"scale")
	return s
}
